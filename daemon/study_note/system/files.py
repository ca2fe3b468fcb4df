"""Writing a file so that a crash leaves the old bytes or the new ones, never a mixture."""

from __future__ import annotations

import os

from study_note.system import native
from study_note.text.errors import StudyNoteError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path


def make_private_folder(folder: Path) -> None:
    """Create a folder and its missing parents, owner-only and durably."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        native.sync_folder(folder.parent)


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

    `before_rename` may raise to call the write off. The temporary file's name is fixed, so the
    next write clears away whatever a crash left.
    """
    make_private_folder(path.parent)
    temporary = path.with_name(temporary_name or f".{path.name}.tmp")
    temporary.unlink(missing_ok=True)
    try:
        with open(temporary, "xb", opener=native.private_opener) as file:
            file.write(data)
            file.flush()
            if path.exists():
                native.copy_mode(path, file.fileno())
            native.sync_file(file.fileno())
        if before_rename:
            before_rename()
        os.replace(temporary, path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)
    native.sync_folder(path.parent)
