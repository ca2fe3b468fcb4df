"""The calls that are particular to Linux and macOS. `windows` has the same ones."""

# A hook loads this, so each function imports what only it needs.
from __future__ import annotations

import sys

assert sys.platform != "win32"

import _socket  # `socket` only wraps this, and takes a tenth of a hook's time to load
import os

from study_note.system import xdg
from study_note.text.errors import StudyNoteError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Server, StreamReader, StreamWriter
    from collections.abc import Callable, Iterable, Iterator, Mapping
    from contextlib import AbstractContextManager
    from pathlib import Path
    from typing import IO, Any, BinaryIO, TypeVar

    T = TypeVar("T")

_IS_MACOS = sys.platform == "darwin"

SERVICE_MANAGER = "launchd" if _IS_MACOS else "systemd"
SHELL = "sh"  # one that can read every line of `on_failure_exit`
END_OF_INPUT = "Ctrl-D"  # the keys that end what is typed at a terminal
TEMPORARY_SUFFIX = ".tmp"  # it differs, since WSL and Windows can share a folder but no lock
HAS_WATCHES = sys.platform == "linux"
LOCKED_BYTES = 0  # those at the start of a lock's file that others cannot read while it is held
FOLDER_VARIABLES = {kind: f"XDG_{kind}_HOME" for kind in ("CONFIG", "STATE", "DATA")}
OWN_PROCESS_GROUP: dict[str, Any] = {"start_new_session": True}  # for `process_group`

Connection = _socket.socket

_MAX_ADDRESS_BYTES = 100
_FIRST_INHERITED_DESCRIPTOR = 3
_M_ARENA_MAX = -8


# Files


def when_free(change: Callable[[], T]) -> T:
    """Do something to a file, trying again for a while if another program keeps us from it.

    If that lasts, the `OSError` has `errno.EBUSY`. No program can do so here.
    """
    return change()


def open_to_read(path: str | Path) -> BinaryIO:
    """Open a file in such a way that others can still write, rename and delete it."""
    return open(path, "rb")


def open_unless_link(path: str) -> int:
    """Open a file or folder for reading. A link is refused, and a pipe does not block."""
    return os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)


def entries_unless_link(folder: str) -> AbstractContextManager[Iterator[os.DirEntry[str]]]:
    """List a folder. A link is refused, unless the path ends with a separator."""
    from contextlib import contextmanager

    @contextmanager
    def listing(descriptor: int) -> Iterator[Iterator[os.DirEntry[str]]]:
        try:
            with os.scandir(descriptor) as entries:
                yield entries
        finally:
            os.close(descriptor)

    return listing(open_unless_link(folder))


def read_at(file: IO[bytes], offset: int, size: int) -> bytes:
    """Read a temporary file without moving its position, at which a child may be writing."""
    return os.pread(file.fileno(), size, offset)


def sync_file(descriptor: int) -> None:
    """Flush a file to the disk. On macOS this needs F_FULLFSYNC: fsync stops at the cache."""
    import fcntl

    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError:
            pass  # network drives do not offer it
    os.fsync(descriptor)


def sync_folder(folder: str | Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        sync_file(descriptor)
    finally:
        os.close(descriptor)


def put_in_place_unless_taken(new: Path, path: Path) -> None:
    """Give a finished file its name, in one step. Raises `FileExistsError`."""
    os.link(new, path)


def make_link(path: Path, target: Path) -> None:
    """Make `path` a second name for a file or folder that exists, with no special rights."""
    path.symlink_to(target)


def delete(path: str | Path) -> None:
    """Delete a file, even one that is marked read-only."""
    os.unlink(path)


def remove_empty_folder(folder: Path) -> None:
    """Delete a folder, unless the system keeps it for a program that is working in it."""
    folder.rmdir()


def remove_folder(folder: Path) -> None:
    """Delete a folder with all that is in it. What a link in it leads to is left alone."""
    import shutil

    shutil.rmtree(folder)


# Privacy


def make_folder(folder: str | Path) -> None:
    """Create one folder, for this user alone. Raises `FileExistsError`."""
    os.mkdir(folder, 0o700)


def private_opener(path: str, flags: int) -> int:
    """Give this to `open`, to write a file that, if it is new, only this user can read."""
    return os.open(path, flags, 0o600)


def create_database(path: Path) -> None:
    """See that a database's files will be private. Call it before each connection."""
    if not path.exists():  # closing a file that is there would drop SQLite's locks on it
        path.touch(0o600)


def copy_permissions(source: Path, target: Path) -> None:
    target.chmod(source.stat().st_mode & 0o7777)


def is_private(path: Path) -> bool:
    return not path.stat().st_mode & 0o077


# What a name leads to


def is_link(path: str | Path) -> bool:
    """Whether a name stands for another: a symbolic link or, on Windows, a junction."""
    return os.path.islink(path)


def is_plain_folder(entry: os.DirEntry[str]) -> bool:
    return entry.is_dir(follow_symlinks=False)


def is_placeholder(status: os.stat_result) -> bool:
    """Whether a file's content is only in the cloud. iCloud says so by another name instead."""
    return False


def is_plain_name(name: str) -> bool:
    """Whether one part of a path stays inside the folder to which it is joined."""
    return name != ".."


def real_path(path: str | Path) -> str:
    """Return the one spelling of a path by which it can be compared with others."""
    return os.path.realpath(path)


def change_stamp(status: os.stat_result) -> str:
    """A value that changes when a file does, even if a tool restores its mtime."""
    return f"{status.st_ctime_ns} {status.st_size}"


def renamed_at(path: Path) -> float:
    return path.stat().st_ctime


# The control socket


def connect(path: str, timeout: float | None) -> Connection:
    """Connect to a `Listener`. The result has `sendall`, `recv` and `close`.

    With none there, this raises `FileNotFoundError` or `ConnectionRefusedError`.
    """
    connection = _socket.socket(_socket.AF_UNIX)
    connection.settimeout(timeout)
    try:
        _at_address(path, connection.connect)
    except BaseException:
        connection.close()
        raise
    return connection


async def as_streams(connection: Connection, limit: int) -> tuple[StreamReader, StreamWriter]:
    import asyncio
    import socket

    whole = socket.socket(fileno=connection.detach())
    return await asyncio.open_connection(sock=whole, limit=limit)


class Listener:
    """Listens for this user alone, in place of whatever a dead process left at `path`.

    Where systemd has been listening for us, its socket is taken instead.
    """

    def __init__(self, path: Path) -> None:
        import socket

        self._server: Server | None = None
        self._own_file: Path | None = None
        if os.environ.get("LISTEN_PID") == str(os.getpid()):
            os.set_inheritable(_FIRST_INHERITED_DESCRIPTOR, False)
            self._socket = socket.socket(fileno=_FIRST_INHERITED_DESCRIPTOR)
            return
        path.unlink(missing_ok=True)
        self._socket, self._own_file = socket.socket(socket.AF_UNIX), path
        _at_address(str(path), self._socket.bind)
        path.chmod(0o600)  # before `listen`, so nobody else could have connected
        self._socket.listen(128)

    async def start(self, accept: Callable[[StreamReader, StreamWriter], None], limit: int) -> None:
        """Hand each client to `accept`, with lines of up to `limit` bytes."""
        import asyncio

        self._server = await asyncio.start_server(accept, sock=self._socket, limit=limit)

    def close(self) -> None:
        """Take no more clients. It is safe to repeat."""
        if self._own_file:
            self._own_file.unlink(missing_ok=True)
        (self._server or self._socket).close()


def is_same_user(client: StreamWriter) -> bool:
    import socket
    import struct

    if sys.platform != "linux":
        return True  # the socket's mode decides
    peer = client.get_extra_info("socket")
    _, user, _ = struct.unpack("iII", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(user == os.geteuid())


def _at_address(path: str, bind_or_connect: Callable[[str], None]) -> None:
    """Bind or connect to a socket path, which may be too long for a socket address.

    On Linux, a long path is reached through a descriptor of its folder. Elsewhere it is refused.
    """
    if len(os.fsencode(path)) <= _MAX_ADDRESS_BYTES:
        return bind_or_connect(path)
    if sys.platform != "linux":
        raise StudyNoteError("socket.path_too_long", path=path)
    folder = os.open(os.path.dirname(path), os.O_PATH)
    try:
        return bind_or_connect(f"/proc/self/fd/{folder}/{os.path.basename(path)}")
    finally:
        os.close(folder)


# Processes


def find_program(name: str | Path, search_path: str | None = None) -> str | None:
    """Find a program by its path, or by its name in `search_path` or else the PATH."""
    import shutil

    return shutil.which(os.fspath(name), path=search_path)


def command_for(program: str, search_path: str | None = None) -> list[str]:
    """Return the words that start a program which was found, so that no shell reads the rest."""
    return [program]


def kept_from_expansion(words: Iterable[str]) -> tuple[list[str], dict[str, str]]:
    """Escape arguments for a program made with Click, which on Windows expands them like a shell.

    Also returns the variables that the program must be given.
    """
    return list(words), {}


def process_group(leader: int) -> AbstractContextManager[object]:
    """On leaving, end a child that was started with `OWN_PROCESS_GROUP`, and all that it started.

    Enter it at once: the child may not run until then.
    """
    import signal
    from contextlib import ExitStack, suppress

    def end() -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)

    (group := ExitStack()).callback(end)
    return group


def announce_readiness() -> None:
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    manager = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM)
    try:
        manager.sendto(b"READY=1", "\0" + address[1:] if address[0] == "@" else address)
    except OSError:
        pass  # systemd will time out and report it
    finally:
        manager.close()


def computer_id() -> str:
    """A value that differs between computers and, on Linux, between two copies of one disk."""
    if not os.path.exists(path := "/proc/sys/kernel/random/boot_id"):
        return os.uname().nodename
    with open(path, encoding="ascii") as file:
        return f"{os.uname().nodename} {file.read()}"


def user_id() -> str:
    return str(os.getuid())


def on_stop_request(loop: AbstractEventLoop, stop: Callable[[], None]) -> None:
    import signal

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop)


def treat_stop_requests_as_ctrl_c() -> None:
    """Have `kill` and a closed terminal interrupt this process. `nohup` still guards it."""
    import signal

    # A script's background job starts with Ctrl-C ignored, and the requests would be lost with it.
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda *_: interrupt_this_process())


def interrupt_this_process() -> None:
    """Act as if Ctrl-C had been pressed. Any thread may call this."""
    import signal

    os.kill(os.getpid(), signal.SIGINT)


def use_one_heap() -> None:
    """Make glibc use one heap for all threads, since each heap would stay at its largest size."""
    import ctypes

    if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
        set_option(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    """Ask glibc to return freed memory to the system, which it otherwise keeps."""
    import ctypes

    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


# The shell


def shell_line(
    program: Iterable[str], words: Iterable[str] = (), variables: Mapping[str, str] | None = None
) -> str:
    """Write a command as this system's shells read it.

    `variables` name folders, and are for study-note's own program alone.
    """
    import shlex

    assignments = (f"{name}={shlex.quote(value)}" for name, value in (variables or {}).items())
    return " ".join([*assignments, shlex.join([*program, *words])])


def on_failure_exit(line: str, status: int) -> str:
    """Extend a command so that it ends with `status` if it fails, or cannot be found."""
    return f"{line} || exit {status}" if status else f"{line} || true"


def shell_words(line: str) -> list[str]:
    import shlex

    return shlex.split(line)


# The terminal and the desktop


def prepare_streams() -> None:
    """Have the standard streams carry any text, and colours to a terminal. Here they do."""


def is_broken_output(error: BaseException) -> bool:
    """Whether an error came of printing into a pipe whose reader has gone."""
    return isinstance(error, BrokenPipeError)


def read_key() -> str:
    """Wait for one key, keeping what was typed ahead. The end of the input gives no text."""
    import termios
    import tty

    terminal = sys.stdin.fileno()
    usual = termios.tcgetattr(terminal)
    try:
        tty.setcbreak(terminal, termios.TCSANOW)
        key = os.read(terminal, 1)
        if key == b"\x1b":  # the rest of an arrow key would look like a letter
            termios.tcflush(terminal, termios.TCIFLUSH)
    finally:
        termios.tcsetattr(terminal, termios.TCSANOW, usual)
    return "" if key == b"\x04" else key.decode(errors="replace")


def enable_line_editing() -> None:
    import readline  # noqa: F401  (importing it changes `input`)


def own_folder(kind: str) -> str:
    """Return the usual place of our CONFIG, STATE or DATA folder."""
    return os.path.join(xdg.folder(kind), "study-note")


def system_locale() -> str:
    """Name the person's language, where the system keeps it outside the environment."""
    return ""


def open_on_desktop(path: Path) -> bool:
    """Hand a file to the program that the person has chosen for it. False if that failed."""
    import subprocess

    return not subprocess.call(["open" if _IS_MACOS else "xdg-open", path])


def notify_desktop(title: str, body: str) -> None:
    """Show a notification, where there is a desktop."""
    import html
    import subprocess
    from contextlib import suppress

    if _IS_MACOS:
        script = "display notification (item 2 of argv) with title (item 1 of argv)"
        command = ["osascript", "-e", f"on run argv\n{script}\nend run", title, body]
    else:
        command = ["notify-send", "--app-name=study-note", "--", title, html.escape(body, False)]
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
