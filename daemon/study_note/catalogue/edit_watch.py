"""Knowing where a file may have been edited in place, without a `stat` of every note."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from study_note.system.watches import Watches


class EditWatch:
    """Watches the vault's folders for edits, from the first call of `suspect_among` on."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._touched: set[str] = set()
        self._watches = Watches(self._touched.add, contents=True)

    def suspect_among(self, folders: Iterable[str]) -> set[str]:
        """Return the folders that were written to, or not watched, since the last call."""
        by_path = {os.path.join(self._root, folder): folder for folder in folders}
        suspect = self._watches.keep(by_path, renewing=by_path)
        while self._touched:  # another thread adds to it
            suspect.add(self._touched.pop())
        return {folder for path, folder in by_path.items() if path in suspect}

    def close(self) -> None:
        self._watches.keep((), renewing=())
