"""Writing exported files without harming anyone's: only what an export made is replaced."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from study_note.study.history.ledger import Ledger
from study_note.system.files import read_bytes, remove, write_atomically
from study_note.text.errors import StudyNoteError


class OwnFiles:
    """Writes exports below a folder, replacing only files that we exported and nobody changed."""

    def __init__(self, ledger: Ledger, folder: Path, *, force: bool = False) -> None:
        self._ledger, self._folder, self._force = ledger, folder.resolve(), force
        self._marks = ledger.export_marks(os.path.join(self._folder, ""))

    def obstacle(self, names: Iterable[str]) -> Path | None:
        """Return the first of these paths that we may not write, or None."""
        for path in (self._folder / name for name in names):
            if path.is_dir() or (
                os.path.lexists(path) and not (self._force or self._is_ours(path))
            ):
                return path
        return None

    def save(self, files: Mapping[str, bytes], *, prune: str = "") -> None:
        """Write every file or none. Below `prune`, our files from earlier exports are removed."""
        if path := self.obstacle(files):
            if path.is_dir():
                raise StudyNoteError("export.is_folder", path=path)
            raise StudyNoteError("export.not_ours", path=path)
        paths, marks = {self._folder / name: data for name, data in files.items()}, self._marks
        # The old mark stays beside the new one, in case this is interrupted.
        self._ledger.mark_exports(
            {str(p): f"{_mark(data)} {marks.get(str(p), '')[:16]}" for p, data in paths.items()}
        )
        for path, data in paths.items():
            write_atomically(path, data)
        for path in {Path(name) for name in marks} - paths.keys():
            if prune and path.parent == self._folder / prune and self._is_ours(path):
                remove(path)

    def _is_ours(self, path: Path) -> bool:
        is_plain = path.is_file() and not path.is_symlink()
        return is_plain and _mark(read_bytes(path)) in self._marks.get(str(path), "")


def _mark(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
