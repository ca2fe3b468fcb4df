"""Files on Windows, where a program that has one open can keep all others from it."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import _winapi
import ctypes
import errno
import msvcrt
import os
import re
import stat
import time
from contextlib import contextmanager, suppress

from study_note.text.file_names import fits_windows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from pathlib import Path
    from typing import IO, Any, BinaryIO, TypeVar

    T = TypeVar("T")

_PATIENCE_SECONDS = 2.0
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.005, 0.1
_DENIED, _IN_USE = 5, (32, 33, 1224)  # a sharing violation, a lock, a mapping
_SHARE_ALL, _CREATE_NEW, _READ_ATTRIBUTES = 7, 1, 0x80
_FOLDERS_TOO = 0x0200_0000  # FILE_FLAG_BACKUP_SEMANTICS
_STANDS_FOR_A_NAME = 0x2000_0000  # in the tag of a link or a junction, but not of a cloud's file
_RECALL_ON_DATA_ACCESS = 0x40_0000
_TICKS_PER_SECOND, _TICKS_BEFORE_1970 = 10**7, 116_444_736 * 10**9
_NO_HANDLE = -1

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_create_file, _number, _address = _kernel.CreateFileW, ctypes.c_uint32, ctypes.c_void_p
_create_file.argtypes = [ctypes.c_wchar_p, _number, _number, _address, _number, _number, _address]
_create_file.restype = ctypes.c_ssize_t


def when_free(change: Callable[[], T]) -> T:
    # A file that is open gives "denied" to whoever would replace it.
    return _trying_again_on((_DENIED, *_IN_USE), change)


def _trying_again_on(errors: tuple[int, ...], change: Callable[[], T]) -> T:
    deadline, pause = time.monotonic() + _PATIENCE_SECONDS, _FIRST_PAUSE_SECONDS
    while True:
        try:
            return change()
        except OSError as error:
            if error.winerror not in errors:
                raise
            if time.monotonic() > deadline:
                target = error.filename2
                if error.winerror in _IN_USE or (target and os.access(target, os.W_OK)):
                    raise OSError(errno.EBUSY, error.strerror, error.filename) from None
                raise
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


def open_to_read(path: str | Path) -> BinaryIO:
    return open(path, "rb", opener=lambda name, _: when_free(lambda: _open_sharing(name)))


def open_unless_link(path: str) -> int:
    """A file that we may not read is not waited for, since a vault can hold many of them."""
    _refuse_link(path)
    return _trying_again_on(_IN_USE, lambda: _open_sharing(path))


@contextmanager
def entries_unless_link(folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    if os.path.basename(folder):  # a final separator asks for what a link leads to
        _refuse_link(folder)
    with os.scandir(folder) as entries:
        yield entries


def read_at(file: IO[bytes], offset: int, size: int) -> bytes:
    with open_to_read(file.name) as own:
        own.seek(offset)
        return own.read(size)


def sync_file(descriptor: int) -> None:
    os.fsync(descriptor)


def sync_folder(folder: str | Path) -> None:
    # Only some file systems can flush a folder.
    with suppress(OSError), _opened(folder, _winapi.GENERIC_WRITE) as descriptor:
        os.fsync(descriptor)


def put_in_place_unless_taken(new: Path, path: Path) -> None:
    when_free(lambda: os.rename(new, path))


def make_link(path: Path, target: Path) -> None:
    """A symbolic link takes a privilege. A file that cannot have a hard link here is copied."""
    if target.is_dir():
        _winapi.CreateJunction(str(target), str(path))
        return
    try:
        os.link(target.resolve(), path)
    except OSError:
        with open_to_read(target) as original, open(path, "xb", opener=private_opener) as copy:
            copy.write(original.read())


def delete(path: str | Path) -> None:
    if when_free(lambda: os.lstat(path)).st_file_attributes & stat.FILE_ATTRIBUTE_READONLY:
        os.chmod(path, stat.S_IWRITE)
    when_free(lambda: os.unlink(path))


def remove_empty_folder(folder: Path) -> None:
    os.chmod(folder, stat.S_IWRITE)  # OneDrive marks its folders read-only
    try:
        when_free(folder.rmdir)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise


def remove_folder(folder: Path) -> None:
    """A folder that is in use cannot be renamed, so doing that first keeps it whole."""
    import shutil

    def insist(remove: Callable[[str], object], path: str, _: object) -> None:
        os.chmod(path, stat.S_IWRITE)  # Git makes its files read-only
        when_free(lambda: remove(path))

    aside = folder.with_name(f".removed-{os.urandom(4).hex()}")
    when_free(lambda: os.rename(folder, aside))
    shutil.rmtree(aside, onerror=insist)


# Privacy


def make_folder(folder: str | Path) -> None:
    import win32file

    from study_note.system.windows import access

    with access.raising_os_errors(name := os.fspath(folder)):
        win32file.CreateDirectoryW(name, access.for_a_private_file())


def private_opener(path: str, flags: int) -> int:
    try:
        handle = when_free(lambda: create_private(path)).Detach()
    except FileExistsError:
        if flags & os.O_EXCL:
            raise
        handle = when_free(lambda: _handle_of(path, _winapi.GENERIC_WRITE))
    descriptor = msvcrt.open_osfhandle(handle, flags & (os.O_APPEND | os.O_NOINHERIT))
    if flags & os.O_TRUNC:
        os.ftruncate(descriptor, 0)
    return descriptor


def create_private(path: str, flags: int = 0) -> Any:
    """Create a file that is private from its first moment, and return its handle."""
    import win32file

    from study_note.system.windows import access

    with access.raising_os_errors(path):
        who = access.for_a_private_file()
        return win32file.CreateFileW(
            path, _winapi.GENERIC_WRITE, _SHARE_ALL, who, _CREATE_NEW, flags, None
        )


def create_database(path: Path) -> None:
    """SQLite would give the write-ahead log the folder's access list, so that is made here too."""
    for name in (str(path), f"{path}-wal"):
        with suppress(FileExistsError):
            when_free(lambda: create_private(name).Close())  # noqa: B023


def copy_permissions(source: Path, target: Path) -> None:
    from study_note.system.windows import access

    access.copy_list(str(source), str(target))


def is_private(path: Path) -> bool:
    from study_note.system.windows import access

    return not access.admits_others(str(path))


# What a name leads to


def is_link(path: str | Path) -> bool:
    try:
        return _is_of_a_link(os.lstat(path))
    except (OSError, ValueError):
        return False


def is_plain_folder(entry: os.DirEntry[str]) -> bool:
    is_folder = entry.is_dir(follow_symlinks=False)
    return is_folder and not _is_of_a_link(entry.stat(follow_symlinks=False))


def is_placeholder(status: os.stat_result) -> bool:
    return bool(status.st_file_attributes & (_RECALL_ON_DATA_ACCESS | stat.FILE_ATTRIBUTE_OFFLINE))


def is_plain_name(name: str) -> bool:
    return name == "." or fits_windows(name)


def real_path(path: str | Path) -> str:
    """Programs that are written in Rust report paths in the long form, which is dropped here."""
    short = re.sub(r"^\\\\\?\\(UNC\\)?", lambda found: "\\\\" if found[1] else "", str(path))
    return os.path.realpath(short)


def change_stamp(status: os.stat_result) -> str:
    """A listing has no time of change here, so an edit that keeps mtime and size is missed."""
    return f"{status.st_mtime_ns} {status.st_size}"


def renamed_at(path: Path) -> float:
    """`st_ctime` is the time of creation here. The time of change takes a call of its own."""
    times = (ctypes.c_int64 * 5)()  # FILE_BASIC_INFO: created, read, written, changed, attributes
    with _opened(path, _READ_ATTRIBUTES) as descriptor:
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
        if not _kernel.GetFileInformationByHandleEx(handle, 0, times, ctypes.sizeof(times)):
            raise ctypes.WinError(ctypes.get_last_error())
    return float((times[3] - _TICKS_BEFORE_1970) / _TICKS_PER_SECOND)


def _is_of_a_link(status: os.stat_result) -> bool:
    return bool(status.st_reparse_tag & _STANDS_FOR_A_NAME)


def _refuse_link(path: str) -> None:
    if _is_of_a_link(os.lstat(path)):
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)


def _handle_of(path: str | Path, access: int) -> int:
    """Open a file or folder, and let others write, rename and delete it meanwhile."""
    # Before Python 3.11.8 and 3.12.2, `_winapi.CreateFile` garbles a name that is not ASCII.
    name = os.fspath(path)
    if "\0" in name:
        raise ValueError("embedded null character")
    handle = _create_file(name, access, _SHARE_ALL, None, _winapi.OPEN_EXISTING, _FOLDERS_TOO, None)
    if handle == _NO_HANDLE:
        error = ctypes.WinError(ctypes.get_last_error())
        error.filename = name
        raise error
    return int(handle)


def _open_sharing(path: str | Path, access: int = _winapi.GENERIC_READ) -> int:
    return msvcrt.open_osfhandle(_handle_of(path, access), os.O_NOINHERIT)


@contextmanager
def _opened(path: str | Path, access: int) -> Iterator[int]:
    descriptor = _open_sharing(path, access)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
