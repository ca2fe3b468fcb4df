"""The conversations that were forgotten, known only by a digest of their names."""

from __future__ import annotations

from typing import Literal

from study_note.system.sqlite import Database

# How much this computer has erased for a mark: the recorder's state, then the files in the vault,
# and last the note's cards and the caches.
Erased = Literal["state", "files", "all"]


class ForgottenKeys:
    def __init__(self, database: Database) -> None:
        self._db = database

    def marks_of(self, key: str) -> list[str]:
        return self._db.column("SELECT mark FROM forgotten WHERE key = ?", key)

    def progress(self) -> dict[str, Erased]:
        """Map the name of each mark that was taken up to how much has been erased for it."""
        return dict(self._db.rows("SELECT mark, erased FROM forgotten"))

    def advance(self, key: str, mark: str, erased: Erased) -> None:
        self._db.run("REPLACE INTO forgotten VALUES (?, ?, ?)", key, mark, erased)
