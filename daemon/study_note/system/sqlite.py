"""A SQLite file with ordered migrations, shared safely by threads and by processes."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from study_note.system import native
from study_note.system.files import make_private_folder, rename
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message

_OLDEST_SQLITE = (3, 35)  # the first with RETURNING
GIVEN_LIST = "(SELECT value FROM json_each(?))"  # after `IN`; its parameter is a list as JSON
_PRAGMAS = ("journal_mode = WAL", "fullfsync = ON", "secure_delete = ON", "temp_store = MEMORY")
_LARGE_CACHE_KB = 24_000
_REBUILT = Message("database.only_a_cache")


class DatabaseError(StudyNoteError):
    pass


class Corrupt(DatabaseError):
    pass


class TooNew(StudyNoteError):
    pass


class Database:
    """A SQLite database, in memory if it has no path. `user_version` counts its migrations.

    Failures are `DatabaseError`s that name the file. `if_corrupt` tells a person what to do. A
    database that is not `durable` may lose its latest changes in a power cut, but stays sound.
    """

    def __init__(
        self,
        path: Path | None,
        migrations: Sequence[str],
        *,
        before_migration: Callable[[Database, int], None] | None = None,
        if_corrupt: Message = _REBUILT,
        durable: bool = True,
    ) -> None:
        _require_recent_sqlite()
        self.path, self._if_corrupt = path, if_corrupt
        self.corrupt = False
        self._lock = threading.RLock()
        if path:
            make_private_folder(path.parent)
            native.create_database(path)
        try:
            self._connection = sqlite3.connect(
                path or ":memory:", timeout=30, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise self._failure(error) from None
        try:
            for pragma in (*_PRAGMAS, f"synchronous = {'FULL' if durable else 'NORMAL'}"):
                self.run(f"PRAGMA {pragma}")
            if self.value("PRAGMA user_version") != len(migrations):
                self._migrate(migrations, before_migration)
        except BaseException:
            self.close()
            raise

    @property
    def was_emptied(self) -> bool:
        """Whether another process has used `discard` on it, and could not delete it."""
        return not self.value("PRAGMA user_version")

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self._using() as connection:
            return connection.execute(sql, values).fetchall()

    def column(self, sql: str, *values: object) -> list[Any]:
        """Return the first column of every row."""
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: object) -> Any:
        """Return the first column of the first row, or None."""
        return next((row[0] for row in self.rows(sql, *values)), None)

    def run(self, sql: str, *values: object) -> int:
        """Execute a statement, and return how many rows changed."""
        with self._using() as connection, closing(connection.execute(sql, values)) as cursor:
            return cursor.rowcount

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        """Execute a statement for each row of values, and return how many rows changed."""
        with self._using() as connection:
            return connection.executemany(sql, rows).rowcount

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit the block's changes together, or none. A nested transaction joins the outer."""
        with self._using() as connection:
            if connection.in_transaction:
                yield
                return
            self.run("BEGIN IMMEDIATE")
            try:
                yield
                self.run("COMMIT")
            finally:
                connection.rollback()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Let several reads see the same content."""
        with self._using() as connection:
            if connection.in_transaction:
                yield
                return
            self.run("BEGIN")
            try:
                yield
            finally:
                connection.rollback()

    @contextmanager
    def large_cache(self) -> Iterator[None]:
        """Keep more pages in memory while many rows are written."""
        usual = self.value("PRAGMA cache_size")
        self.run(f"PRAGMA cache_size = {-_LARGE_CACHE_KB}")
        try:
            yield
        finally:
            self.run(f"PRAGMA cache_size = {usual}")

    def verify(self) -> None:
        """Check the database's integrity. Raises `Corrupt`."""
        if self.value("PRAGMA quick_check(1)") != "ok":
            raise self._corruption()

    def scrub(self) -> None:
        """Clear deleted text out of the write-ahead log too."""
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def _using(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                yield self._connection
            except sqlite3.Error as error:
                raise self._failure(error) from None

    def _failure(self, error: sqlite3.Error) -> DatabaseError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        # Damage inside a row shows only when its text is read.
        is_garbled = str(error).startswith(("Could not decode", "vtable constructor", "malformed"))
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or is_garbled:
            return self._corruption()
        return DatabaseError("database.failed", path=self.path, error=error)

    def _corruption(self) -> Corrupt:
        self.corrupt = True
        text = Message("database.corrupt", path=self.path) + self._if_corrupt
        return Corrupt(text)

    def _migrate(
        self, migrations: Sequence[str], before: Callable[[Database, int], None] | None
    ) -> None:
        with self.transaction():
            version = self.value("PRAGMA user_version")
            if version > len(migrations):
                raise TooNew("database.too_new", path=self.path)
            if before and version < len(migrations):
                before(self, version)
            for script in migrations[version:]:
                for statement in script.split(";\n"):  # executescript would commit
                    self.run(statement)
            self.run(f"PRAGMA user_version = {len(migrations)}")


def _require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        found = ".".join(map(str, sqlite3.sqlite_version_info))
        raise DatabaseError("database.old_sqlite", found=found)


def set_aside(path: Path, suffix: str) -> Path:
    """Rename a database together with its log, and return the new name."""
    kept = path.with_name(path.name + suffix)
    for ending in ("-wal", "-shm", ""):
        if os.path.exists(f"{path}{ending}"):
            rename(f"{path}{ending}", f"{kept}{ending}")
    return kept


def discard(path: Path) -> None:
    """Delete a database. Windows refuses while another process has it open: it is then emptied."""
    try:
        for ending in ("-wal", "-shm", ""):
            Path(f"{path}{ending}").unlink(missing_ok=True)
    except PermissionError as refusal:
        try:
            _empty(path)
        except sqlite3.Error:
            raise refusal from None


def _empty(path: Path) -> None:
    with closing(sqlite3.connect(":memory:")) as nothing, closing(sqlite3.connect(path)) as held:
        nothing.backup(held)
        held.execute("PRAGMA wal_checkpoint(TRUNCATE)")
