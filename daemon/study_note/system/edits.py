"""Changes to other programs' files: planned first, shown, and only then made."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from study_note.system.files import read_bytes, remove, write_atomically
from study_note.text.decoding import as_utf8
from study_note.text.errors import StudyNoteError


class SetupError(StudyNoteError):
    pass


class Edit(NamedTuple):
    path: Path
    before: str | None  # None: there is no such file
    after: str | None
    within: Path | None = None  # on removal, empty folders below this one are removed too

    @classmethod
    def of_own_file(cls, within: Path, relative: str, text: str | None) -> Edit:
        return cls(within / relative, read(within / relative), text, within)

    @property
    def is_needed(self) -> bool:
        return self.before != self.after

    def make(self) -> None:
        if read(self.path) != self.before:
            raise SetupError("setup.changed_meanwhile", path=self.path)
        if self.after is not None:
            write_atomically(self.path.resolve(), self.after.encode())  # dotfiles are often links
        elif self.path.is_symlink():
            write_atomically(self.path.resolve(), b"")
        else:
            remove(self.path)
            with suppress(OSError):  # stop at the first folder that is not empty
                for folder in self.path.parents:
                    if self.within in folder.parents:
                        folder.rmdir()


class EditedFile:
    """A file that is changed in memory. `text` is None while there is no file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.original = self.text = read(path)

    @property
    def edit(self) -> Edit:
        return Edit(self.path, self.original, self.text)


def read(path: Path) -> str | None:
    """Return a file's text with its byte-order mark and line ends, or None if it is absent."""
    try:
        return as_utf8(read_bytes(path)).decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise SetupError("setup.not_utf8", path=path) from None
