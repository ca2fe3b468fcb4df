"""Reading and changing files that other programs use too.

A crash leaves a file's old bytes or its new ones, never a mixture.
"""

from __future__ import annotations

import os

from study_note.system import native
from study_note.text.errors import StudyNoteError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path


def read_bytes(path: str | Path) -> bytes:
    with native.open_to_read(path) as file:
        return file.read()


def read_text(path: str | Path, errors: str = "strict") -> str:
    """Read a file that a person saved, with LF for each line end. Raises `UnicodeDecodeError`."""
    from study_note.text.decoding import decode

    return decode(read_bytes(path), errors)


def rename(old: str | Path, new: str | Path) -> None:
    """Give a file another name, in the place of any file that has it."""
    native.when_free(lambda: os.replace(old, new))


def remove(path: str | Path) -> bool:
    """Delete a file, and return whether it was there."""
    try:
        native.delete(path)
    except FileNotFoundError:
        return False
    return True


def is_within(path: str, folder: str) -> bool:
    """Whether a real path is a folder's own or lies below it, in any case that the system takes."""
    path, folder = (os.path.normcase(os.path.join(each, "")) for each in (path, folder))
    return path.startswith(folder)


def with_stored_name(path: Path) -> Path:
    """Spell a file's name as its folder does, where the system takes it in any case."""
    from study_note.text.file_names import spelled_among

    is_listed = path.is_file() and os.access(path.parent, os.R_OK)
    return path.with_name(spelled_among(path.name, os.listdir(path.parent))) if is_listed else path


def make_private_folder(folder: str | Path) -> None:
    """Create a folder and its missing parents, owner-only and durably."""
    if os.path.isdir(folder):
        return
    if (parent := os.path.dirname(os.path.abspath(folder))) != os.path.abspath(folder):
        make_private_folder(parent)  # a drive that is missing is its own parent
    try:
        native.make_folder(folder)
    except FileExistsError:
        if not os.path.isdir(folder):
            raise
    native.sync_folder(parent)


def require_target(path: Path) -> None:
    """Refuse a path that is missing only because a link in it leads nowhere.

    Such a file is out of reach, on a drive that is not mounted, and must not be taken for absent.
    """
    nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
    if not nearest.exists():
        raise StudyNoteError("file.dangling_link", link=nearest, target=os.readlink(nearest))


def append_durably(path: Path, data: bytes) -> None:
    """Append to a file, and sync it to disk. A new file is owner-only."""
    make_private_folder(path.parent)
    is_new = not path.exists()
    with open(path, "ab", opener=native.private_opener) as file:
        file.write(data)
        file.flush()
        native.sync_file(file.fileno())
    if is_new:
        native.sync_folder(path.parent)


def write_atomically(
    path: Path,
    data: bytes,
    *,
    temporary_name: str | None = None,
    before_rename: Callable[[], object] | None = None,
) -> None:
    """Replace `path`, keeping its mode; a new file is owner-only.

    `before_rename` may raise to call the write off, and is asked again after each wait for another
    program. The temporary file's name is fixed, so the next write clears away what a crash left.
    """

    def write_temporary() -> None:
        with open(temporary, "xb", opener=native.private_opener) as file:
            file.write(data)
            file.flush()
            if path.exists():
                native.copy_permissions(path, temporary)
            native.sync_file(file.fileno())

    def put_in_place() -> None:
        if before_rename:
            before_rename()
        os.replace(temporary, path)

    make_private_folder(path.parent)
    temporary = path.with_name(temporary_name or f".{path.name}.tmp")
    try:
        remove(temporary)
        try:
            write_temporary()
            native.when_free(put_in_place)
        finally:
            remove(temporary)
    except OSError as error:
        error.filename = str(path)
        raise
    native.sync_folder(path.parent)
