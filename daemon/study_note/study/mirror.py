"""A cache of something derived from every note, which follows hand edits by itself."""

from __future__ import annotations

import posixpath
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from study_note.errors import StudyNoteError, UsageError
from study_note.sqlite import Database, discard, is_corruption
from study_note.vault.walk import SMALL_VAULT, stamp_of, walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from study_note.vault.page import Page

Stamps = dict[str, str]

_BATCH = 200
# `identity` is null for other people's files. Of a note and its copies, one is `listed`.
FILES = """
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE files (
        id INTEGER PRIMARY KEY,
        folder TEXT NOT NULL,
        name TEXT NOT NULL,
        stamp TEXT NOT NULL,
        path TEXT NOT NULL,
        identity TEXT,
        topic TEXT COLLATE NOCASE,
        listed INTEGER NOT NULL DEFAULT 0
    );
    CREATE UNIQUE INDEX stamps ON files (folder, name, stamp);
    CREATE INDEX copies ON files (identity);
"""


def open_cache(path: Path, migrations: list[str]) -> Database:
    """A cache that is corrupt, or from another version, is simply made again."""
    try:
        return Database(path, migrations)
    except (sqlite3.DatabaseError, StudyNoteError) as error:
        if isinstance(error, sqlite3.Error) and not is_corruption(error):
            raise
        discard(path)
        return Database(path, migrations)


class Mirror(ABC):
    def __init__(self, database: Database, root: Path) -> None:
        self._db, self.root = database, root

    @abstractmethod
    def _derive(self, file: int, page: Page) -> None:
        """Store what comes from a note. A trigger deletes it again with the file's row."""

    def refresh(self, only: Collection[str] | None = None) -> None:
        for folder, new, old in self._listings(only):
            self._update(folder, new, old)

    def refresh_briefly(self, suspects: Collection[str]) -> None:
        """Catch up with a small vault; of a large one, with its start and then with `suspects`."""
        if self._is_large():
            self.refresh(suspects)
            return
        for folder, new, old in self._listings(None):
            self._update(folder, new, old, until=self._is_large)
            if self._is_large():
                break

    def paths(self, topic: str = "") -> list[str]:
        sql = "SELECT path FROM files WHERE listed AND (?1 = '' OR topic = ?1) ORDER BY topic, path"
        return [path for (path,) in self._db.rows(sql, topic)]

    def path_of(self, identity: str) -> str | None:
        sql = "SELECT path FROM files WHERE identity = ? AND listed"
        path: str | None = self._db.value(sql, identity)
        return path

    def topic_named(self, typed: str) -> str:
        """Find the topic that a person means. Raises `UsageError`, listing those that exist."""
        if not typed:
            return ""
        from study_note.vault import topics

        sql = "SELECT DISTINCT topic FROM files WHERE listed ORDER BY 1"
        known = [topic for (topic,) in self._db.rows(sql)]
        topic = topics.matching(typed.rstrip("/"), known) or topics.from_typed(typed, known)
        if topic not in known and not (self.root / topic).is_dir():
            raise UsageError(
                f"No note has the topic {typed}. Topics: {', '.join(known) or 'none'}."
            )
        return topic

    def close(self) -> None:
        self._db.close()
        if self._db.corrupt and self._db.path:
            discard(self._db.path)

    def _is_large(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM files LIMIT 1 OFFSET ?", SMALL_VAULT))

    def _listings(self, only: Collection[str] | None) -> Iterator[tuple[str, Stamps, Stamps]]:
        """Yield folders, each with its files as they are and as we last saw them."""
        if only is not None:
            for path in only:
                folder, name = posixpath.split(path)
                stamp = stamp_of(f"{self.root}/{path}")
                yield folder, {name: stamp} if stamp else {}, self._stamps(folder, name)
            return
        unseen = {folder for (folder,) in self._db.rows("SELECT DISTINCT folder FROM files")}
        for folder, _, files in walk(str(self.root)):
            unseen.discard(folder)
            yield folder, files or {}, self._stamps(folder)
        for folder in unseen:
            yield folder, {}, self._stamps(folder)

    def _stamps(self, folder: str, name: str | None = None) -> Stamps:
        sql = "SELECT name, stamp FROM files WHERE folder = ?"
        if name:
            return dict(self._db.rows(f"{sql} AND name = ?", folder, name))
        return dict(self._db.rows(sql, folder))

    def _update(
        self, folder: str, new: Stamps, old: Stamps, until: Callable[[], bool] = lambda: False
    ) -> None:
        if new == old:
            return
        changed = sorted(name for name in {*new, *old} if new.get(name) != old.get(name))
        for start in range(0, len(changed), _BATCH):
            with self._db.transaction():
                for name in changed[start : start + _BATCH]:
                    self._renew(folder, name, new.get(name))
            if until():
                return

    def _renew(self, folder: str, name: str, stamp: str | None) -> None:
        from study_note.vault.folder import Vault
        from study_note.vault.page import read_page

        delete = "DELETE FROM files WHERE folder = ? AND name = ? RETURNING identity"
        identities, path = {self._db.value(delete, folder, name)}, posixpath.join(folder, name)
        if stamp:
            page = read_page(Vault(self.root), path)
            identities.add(identity := page and page.head.identity)
            file = self._db.value(
                "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, 0) RETURNING id",
                *(folder, name, stamp, path, identity, page and page.topic),
            )
            if page:
                self._derive(file, page)
        self._db.run_many(
            "UPDATE files SET listed = (id = (SELECT id FROM files WHERE identity = ?1 "
            "ORDER BY length(name), folder, name LIMIT 1)) WHERE identity = ?1",
            ((identity,) for identity in identities),
        )
