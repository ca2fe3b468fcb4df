"""A cache of something derived from every note, which follows hand edits by itself."""

from __future__ import annotations

import json
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from functools import wraps
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from study_note.config.places import Places
from study_note.system.sqlite import Corrupt, Database, TooNew, discard
from study_note.text.errors import UsageError, explain
from study_note.text.messages import Message
from study_note.vault.errors import Damaged, VaultError
from study_note.vault.walk import SMALL_VAULT, stamp_of, walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from study_note.vault.page import Page

Stamps = dict[str, str]
M = TypeVar("M", bound="Mirror")
P = ParamSpec("P")
T = TypeVar("T")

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
PROBLEMS = """
    DELETE FROM files;
    ALTER TABLE files ADD COLUMN problem_en TEXT;
    ALTER TABLE files ADD COLUMN problem_zh TEXT;
    CREATE INDEX unreadable ON files (path) WHERE problem_en IS NOT NULL;
    CREATE INDEX unlisted ON files (identity) WHERE identity IS NOT NULL AND NOT listed;
    CREATE TABLE roots (path TEXT NOT NULL);
"""


def rebuilding(method: Callable[Concatenate[M, P], T]) -> Callable[Concatenate[M, P], T]:
    """Damage shows only once its page is read. The cache is then made again, and asked again."""

    @wraps(method)
    def call(mirror: M, /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return method(mirror, *args, **kwargs)
        except Corrupt:
            if not mirror.rebuild_if_corrupt():
                raise
        return method(mirror, *args, **kwargs)

    return call


class Mirror(ABC):
    root: Path

    def __init__(self, places: Places, path: Path, migrations: list[str]) -> None:
        """A cache that is corrupt, or from a newer version, is simply made again."""
        self._places, self._path, self._migrations = places, path, migrations
        try:
            self._db = Database(path, migrations)
        except (Corrupt, TooNew):
            discard(path)
            self._db = Database(path, migrations)

    @abstractmethod
    def _derive(self, file: int, page: Page) -> None:
        """Store what comes from a note. A trigger deletes it again with the file's row."""

    def _settle(self) -> None:  # noqa: B027
        """Finish a batch of changes to files."""

    def rebuild_if_corrupt(self) -> bool:
        if not self._db.corrupt:
            return False
        self.close()
        self._db = Database(self._path, self._migrations)
        if hasattr(self, "root"):
            self.refresh()
        return True

    @rebuilding
    def refresh(self, only: Collection[str] | None = None) -> None:
        for folder, new, old in self._listings(only):
            self._update(folder, new, old)

    @rebuilding
    def refresh_briefly(self, suspects: Collection[str]) -> None:
        """Catch up with a small vault; of a large one, with its start and then with `suspects`."""
        if self._is_large():
            self.refresh(suspects)
            return
        for folder, new, old in self._listings(None):
            self._update(folder, new, old, until=self._is_large)
            if self._is_large():
                break

    @rebuilding
    def problems(self) -> list[Message]:
        """Say which notes could not be read, and what to do about each."""
        sql = "SELECT problem_en, problem_zh FROM files WHERE problem_en IS NOT NULL ORDER BY path"
        return [Message.from_json(json.loads(words)) for words, _ in self._db.rows(sql)]

    @rebuilding
    def copies(self) -> dict[str, list[str]]:
        """Map the identity of each note that has copies to its path, followed by theirs."""
        found: dict[str, list[str]] = {}
        for identity, path in self._db.rows(
            "SELECT identity, path FROM files WHERE identity IN "
            "(SELECT identity FROM files WHERE identity IS NOT NULL AND NOT listed) "
            "ORDER BY listed DESC, path"
        ):
            found.setdefault(identity, []).append(path)
        return found

    @rebuilding
    def paths(self, topic: str = "") -> list[str]:
        sql = "SELECT path FROM files WHERE listed AND (?1 = '' OR topic = ?1) ORDER BY topic, path"
        return [path for (path,) in self._db.rows(sql, topic)]

    def path_of(self, identity: str) -> str | None:
        sql = "SELECT path FROM files WHERE identity = ? AND listed"
        path: str | None = self._db.value(sql, identity)
        return path

    @rebuilding
    def topic_named(self, typed: str) -> str:
        """Find the topic that a person means. Raises `UsageError`, listing those that exist."""
        if not typed:
            return ""
        from study_note.vault import topics

        sql = "SELECT DISTINCT topic FROM files WHERE listed ORDER BY 1"
        known = [topic for (topic,) in self._db.rows(sql)]
        topic = topics.matching(typed.rstrip("/"), known) or topics.from_typed(typed, known)
        if topic not in known and not (self.root / topic).is_dir():
            raise UsageError("topic.unknown", typed=typed, known=", ".join(known) or "none")
        return topic

    def close(self) -> None:
        self._db.close()
        if self._db.corrupt and self._db.path:
            discard(self._db.path)

    def _is_large(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM files LIMIT 1 OFFSET ?", SMALL_VAULT))

    def _listings(self, only: Collection[str] | None) -> Iterator[tuple[str, Stamps, Stamps]]:
        """Yield folders, each with its files as they are and as we last saw them."""
        self._require_vault()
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

    def _require_vault(self) -> None:
        """An empty result must not stand for a drive that is not mounted."""
        is_same_vault = self._db.value("SELECT path FROM roots") == str(self.root)
        if not (self.root / ".study-note").is_dir():
            from study_note.state.store import Store
            from study_note.vault.folder import Vault

            had_files = is_same_vault and bool(self._db.value("SELECT 1 FROM files LIMIT 1"))
            if not had_files and self._places.database.exists():
                store = Store(self._places)
                with closing(store.database):
                    had_files = store.has_seen(self.root)
            Vault(self.root, lambda: had_files).require()
        if not is_same_vault:
            with self._db.transaction():
                self._db.run("DELETE FROM files")
                self._db.run("DELETE FROM roots")
                self._db.run("INSERT INTO roots VALUES (?)", str(self.root))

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
                self._settle()
            if until():
                return

    def _renew(self, folder: str, name: str, stamp: str | None) -> None:
        from study_note.vault.folder import Vault
        from study_note.vault.page import read_page

        path, page, problem = posixpath.join(folder, name), None, None
        try:
            page = read_page(Vault(self.root), path) if stamp else None
        except Damaged as error:
            problem = error.message
        except (OSError, VaultError) as error:
            # It may only be out of reach for now, so a note that we know stays as it was.
            words = explain(error)
            self._db.run(
                "UPDATE files SET stamp = 'unread', problem_en = ?, problem_zh = ? "
                "WHERE folder = ? AND name = ? AND (identity NOT NULL OR problem_en NOT NULL)",
                *(json.dumps(words.to_json()), None, folder, name),
            )
            return
        listed = self.path_of(page.head.identity) if page else None
        delete = "DELETE FROM files WHERE folder = ? AND name = ? RETURNING identity"
        identities = {self._db.value(delete, folder, name), page and page.head.identity}
        if stamp:
            file = self._db.value(
                "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, ?, ?) RETURNING id",
                *(folder, name, stamp, path, page and page.head.identity, page and page.topic),
                *(problem and json.dumps(problem.to_json()), None),
            )
            if page:
                self._derive(file, page)
        for identity in filter(None, identities):
            self._list_live_copy(identity, listed or "")

    def _list_live_copy(self, identity: object, listed: str) -> None:
        from study_note.vault.copies import live_one

        if rows := self._db.rows("SELECT path FROM files WHERE identity = ?", identity):
            live = live_one(self.root, [path for (path,) in rows], listed=listed)
            self._db.run("UPDATE files SET listed = (path = ?) WHERE identity = ?", live, identity)
