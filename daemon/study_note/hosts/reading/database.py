"""Reading a host's SQLite database while the host may be writing to it."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Set
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

from study_note.hosts.contracts.source import LogError
from study_note.system import native


class HostDatabase:
    """Runs read-only queries. `unreadable(path, cause)` builds the error for one that fails."""

    def __init__(self, unreadable: Callable[[Path, Exception], LogError]) -> None:
        self._unreadable = unreadable

    def rows(self, path: Path, sql: str, *values: object) -> list[Any]:
        # With no write-ahead log, nobody has the file open. `mode=ro` would create such a log.
        mode = "mode=ro" if _write_ahead_log(path).exists() else "immutable=1"
        # SQLite refuses the address that `as_uri` makes of a path on a network share.
        address = f"file:{quote(bytes(path), safe='')}?{mode}"
        try:
            with closing(sqlite3.connect(address, uri=True)) as reader:
                reader.text_factory = lambda data: data.decode(errors="replace")
                return reader.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise self._unreadable(path, error) from None

    def value(self, path: Path, sql: str, *values: object) -> Any:
        return next((row[0] for row in self.rows(path, sql, *values)), None)

    def tables(self, path: Path) -> set[str]:
        """Name a database's tables. Any other file has none."""
        with native.open_to_read(path) as file:
            if file.read(16) != b"SQLite format 3\0":
                return set()
        return {name for (name,) in self.rows(path, "SELECT name FROM sqlite_master")}

    def has_tables(self, path: Path, tables: Set[str]) -> bool:
        return tables <= self.tables(path)


def signs_of_life(path: Path) -> list[Path]:
    return [path, _write_ahead_log(path), path.parent]


def _write_ahead_log(path: Path) -> Path:
    return path.with_name(path.name + "-wal")
