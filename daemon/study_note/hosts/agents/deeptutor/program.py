"""The one way of running DeepTutor: through its CLI, here or over SSH.

Killing `ssh` would leave the program running at the other end. So a run is ended by closing its
input, which a shell beside the program waits for. That also ends it if we die. A system with no
such shell runs the program directly, in a process group that ends with us.
"""

from __future__ import annotations

import io
import os
import re
import shlex
import subprocess
import tarfile
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from study_note.system import native
from study_note.system.files import read_text
from study_note.text.errors import StudyNoteError, UsageError
from study_note.text.line_ends import with_lf
from study_note.text.messages import Message

VARIABLES = (
    *("DEEPTUTOR_HOME", "DEEPTUTOR_LOCAL_BIN"),
    *("DEEPTUTOR_SSH_HOST", "DEEPTUTOR_REMOTE_BIN", "DEEPTUTOR_REMOTE_HOME"),
)
USUAL_SECONDS = 120
_MAX_ARGUMENT_BYTES = 20_000  # quoting for two shells may make them five times as long
_MAX_OUTPUT_BYTES = 64 << 20
_ENDING_SECONDS = 4
# A wide terminal keeps DeepTutor from wrapping lines inside JSON strings.
_PLAIN_OUTPUT = {"COLUMNS": "10000", "NO_COLOR": "1"}
_IN_UTF8 = {"PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8"}
# DeepTutor records a turn as cancelled on SIGINT. `$d` is gone once it has ended by itself.
_UNTIL_INPUT_ENDS = (
    'exec 3<&0; (read _ <&3; for s in INT KILL; do test -d "$d" && kill -$s $$ || break; sleep 2; '
    'done) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'
)


class SentFile(NamedTuple):
    """An argument that names one of the files sent with a run, or with no name, their folder."""

    name: str = ""


_Words = Sequence[str | SentFile]
_Listener = Callable[[str], None]


class CommandResult(NamedTuple):
    code: int
    output: str
    complaint: str

    @property
    def said(self) -> str:
        without_boxes = re.sub("[─━│╭╮╰╯┌┐└┘]", "", f"{self.output} {self.complaint}")
        return " ".join(without_boxes.split())[-300:]


class DeepTutor:
    def __init__(
        self,
        home: Path | None,
        environment: Mapping[str, str] = os.environ,
        cancelled: threading.Event | None = None,
    ) -> None:
        get = environment.get
        self._alias, self._cancelled = get("DEEPTUTOR_SSH_HOST", ""), cancelled or threading.Event()
        if self._alias:
            program, folder = get("DEEPTUTOR_REMOTE_BIN"), get("DEEPTUTOR_REMOTE_HOME")
            self.doubt = Message("deeptutor.check_remote")
        else:
            program, folder = get("DEEPTUTOR_LOCAL_BIN"), str(home or get("DEEPTUTOR_HOME", ""))
            self.doubt = Message("deeptutor.check_local")
        if self._alias.startswith("-"):
            raise StudyNoteError("deeptutor.bad_alias")
        if not folder:  # without one, DeepTutor silently makes a data folder wherever it runs
            raise StudyNoteError("deeptutor.no_home", doubt=self.doubt)
        self._program, self._home = program or "deeptutor", folder

    def run(
        self,
        words: _Words,
        *,
        files: Mapping[str, str] | None = None,
        seconds: float = USUAL_SECONDS,
        hear: _Listener = lambda _: None,
    ) -> CommandResult:
        """Run a DeepTutor command. `hear` is called with the latest line of output meanwhile."""
        texts = "".join(word for word in words if isinstance(word, str))
        if "\0" in texts or len(texts.encode(errors="replace")) > _MAX_ARGUMENT_BYTES:
            raise UsageError("deeptutor.bad_arguments", most=_MAX_ARGUMENT_BYTES)
        run = self._run_in_a_shell if self._alias or native.SHELL == "sh" else self._run_directly
        return run(words, files or {}, seconds, hear)

    def succeed(self, *words: str) -> str:
        """Return what a command printed, or raise with what it said."""
        if (ended := self.run(words)).code:
            raise StudyNoteError("deeptutor.failed", said=ended.said)
        return ended.output

    def file(self, name: str) -> str:
        """Return the text of a file in DeepTutor's home, or "" if it does not exist."""
        if self._alias:
            quoted = shlex.quote(name)
            return self._in_remote_home(name, f"if test -f {quoted}; then cat {quoted}; fi")
        with self._in_local_home(name) as path:
            return read_text(path, "replace") if path.is_file() else ""

    def names_in(self, folder: str) -> list[str]:
        if self._alias:
            quoted = shlex.quote(folder)
            listing = f"if test -d {quoted}; then ls -A {quoted}; fi"
            return self._in_remote_home(folder, listing).splitlines()
        with self._in_local_home(folder) as path:
            return os.listdir(path) if path.is_dir() else []

    def unreadable(self, name: str, said: str | Message) -> StudyNoteError:
        name = os.path.basename(name)
        return StudyNoteError("deeptutor.unreadable_file", name=name, said=said, doubt=self.doubt)

    @contextmanager
    def _in_local_home(self, name: str) -> Iterator[Path]:
        try:
            (home := Path(os.path.expanduser(self._home))).stat()
            yield home / name
        except OSError as error:
            raise self.unreadable(name, f"{error.filename}: {error.strerror}") from None

    def _in_remote_home(self, name: str, script: str) -> str:
        script = f"cd {_path(self._home)} && {script}"
        if (ended := self._shell(script, b"", USUAL_SECONDS, lambda _: None)).code:
            raise self.unreadable(name, ended.said)
        return ended.output

    def _run_in_a_shell(
        self, words: _Words, files: Mapping[str, str], seconds: float, hear: _Listener
    ) -> CommandResult:
        packed = _packed(files) if files else b""
        command = " ".join([_path(self._program), *map(_word, words)])
        plain = " ".join(map("=".join, _PLAIN_OUTPUT.items()))
        steps = [
            "d=$(mktemp -d) && export d && trap 'rm -rf \"$d\"' EXIT",
            *[f'head -c {len(packed)} | tar -xf - -C "$d"'] * bool(packed),
            f"export DEEPTUTOR_HOME={_path(self._home)} {plain}",
            f"sh -c {shlex.quote(_UNTIL_INPUT_ENDS)} sh {command}",
        ]
        ended = self._shell(" && ".join(steps), packed, seconds, hear)
        if ended.code in (126, 127) or (self._alias and ended.code == 255):
            raise self._does_not_start(ended.said)
        return ended

    def _run_directly(
        self, words: _Words, files: Mapping[str, str], seconds: float, hear: _Listener
    ) -> CommandResult:
        command = self._command_for(os.path.expanduser(self._program))
        variables = {"DEEPTUTOR_HOME": os.path.expanduser(self._home), **_PLAIN_OUTPUT, **_IN_UTF8}
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            for name, text in files.items():
                Path(folder, name).write_bytes(text.encode(errors="replace"))
            texts = (str(Path(folder, w.name)) if isinstance(w, SentFile) else w for w in words)
            arguments, escapes = native.kept_from_expansion(texts)
            ended = self._process([*command, *arguments], None, seconds, hear, variables | escapes)
        return ended._replace(output=with_lf(ended.output))

    def _shell(self, script: str, given: bytes, seconds: float, hear: _Listener) -> CommandResult:
        command = ["sh", "-c", script]
        if self._alias:
            ssh = self._command_for("ssh")
            command = [*ssh, "-o", "BatchMode=yes", self._alias, shlex.join(command)]
        return self._process(command, given, seconds, hear, {})

    def _command_for(self, program: str) -> list[str]:
        if not (found := native.find_program(program)):
            raise self._does_not_start(Message("deeptutor.no_program", program=program))
        try:
            return native.command_for(found)
        except StudyNoteError:
            raise self._does_not_start(Message("deeptutor.batch_file", program=found)) from None

    def _does_not_start(self, said: str | Message) -> StudyNoteError:
        return StudyNoteError("deeptutor.does_not_start", said=said, doubt=self.doubt)

    def _process(
        self,
        command: list[str],
        given: bytes | None,
        seconds: float,
        hear: _Listener,
        variables: Mapping[str, str],
    ) -> CommandResult:
        """Run a process to its end. One that is `given` an input is first asked to end by it."""
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as complaints:
            try:
                child = subprocess.Popen(
                    command,
                    bufsize=0,
                    stdin=subprocess.DEVNULL if given is None else subprocess.PIPE,
                    stdout=output,
                    stderr=complaints,
                    env={**os.environ, **variables},
                    **native.OWN_PROCESS_GROUP,
                )
            except OSError as error:
                raise self._does_not_start(str(error.strerror)) from None
            with child, native.process_group(child.pid), _feeding(child, given or b""):
                self._wait(child, output, seconds, hear)
            return CommandResult(
                child.returncode, _end_of(output, _MAX_OUTPUT_BYTES), _end_of(complaints, 1 << 20)
            )

    def _wait(
        self,
        child: subprocess.Popen[bytes],
        output: IO[bytes],
        seconds: float,
        hear: _Listener,
    ) -> None:
        deadline = time.monotonic() + seconds
        while not self._cancelled.is_set():
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.1)
                return
            if time.monotonic() > deadline:
                raise StudyNoteError("deeptutor.silent", seconds=seconds, doubt=self.doubt)
            if os.fstat(output.fileno()).st_size > _MAX_OUTPUT_BYTES:
                raise StudyNoteError("deeptutor.too_much_output", mib=_MAX_OUTPUT_BYTES >> 20)
            hear(_end_of(output, 8192).rstrip().rpartition("\n")[2])
        raise StudyNoteError("deeptutor.cancelled")


@contextmanager
def _feeding(child: subprocess.Popen[bytes], data: bytes) -> Iterator[None]:
    """Write to a child's input, if it has one. On leaving, close that and give it time to end."""
    if not child.stdin:
        yield
        return
    try:
        threading.Thread(target=_feed, args=(child.stdin, data), daemon=True).start()
        yield
    finally:
        child.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            child.wait(_ENDING_SECONDS)


def _feed(pipe: IO[bytes], data: bytes) -> None:
    rest = memoryview(data)
    with suppress(OSError, ValueError):  # the run has ended
        while rest:
            rest = rest[pipe.write(rest) :]


def _end_of(file: IO[bytes], most: int) -> str:
    size = os.fstat(file.fileno()).st_size
    return native.read_at(file, max(size - most, 0), most).decode(errors="replace")


def _packed(files: Mapping[str, str]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, text in files.items():
            member, data = tarfile.TarInfo(name), text.encode(errors="replace")
            member.size, member.mtime = len(data), int(time.time())
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def _word(word: str | SentFile) -> str:
    return f'"$d"/{shlex.quote(word.name)}' if isinstance(word, SentFile) else shlex.quote(word)


def _path(path: str) -> str:
    """Quote a path for the shell that runs DeepTutor. `~` becomes that shell's `$HOME`."""
    return f'"$HOME"/{shlex.quote(path[2:])}' if path[:2] in ("~", "~/") else shlex.quote(path)
