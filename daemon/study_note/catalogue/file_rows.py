"""The catalogue's row for each file, made from the file's head when a walk finds it changed."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from study_note.domain.values import VaultPath
from study_note.system.sqlite import Database
from study_note.text.display import full_path
from study_note.text.errors import explain
from study_note.vault.disk import copies, index, topics
from study_note.vault.disk.head import INCLUDED, read_head
from study_note.vault.disk.walk import EVICTED, Listing
from study_note.vault.errors import Damaged, Evicted, VaultError

UNREAD = "unread"  # in place of a stamp, so that the next walk tries the file again


class _Row(NamedTuple):
    stamp: str
    identity: str | None = None
    topic: str | None = None
    index_row: str | None = None
    tags: str | None = None
    problem: str | None = None


class FileRows:
    """`includes` says whether a file that is not our note is to be listed all the same."""

    def __init__(
        self, database: Database, root: Path, includes: Callable[[VaultPath], bool]
    ) -> None:
        self._database, self._root, self._includes = database, root, includes

    def paths_of(self, identity: object) -> list[VaultPath]:
        sql = "SELECT path FROM files WHERE identity = ? ORDER BY listed DESC, path"
        return self._database.column(sql, identity)

    def update(self, listing: Listing, is_same_folder: bool) -> bool:
        """Store a folder's changes, and return whether every changed file could be read."""
        folder, files = listing.folder, listing.files or {}
        old = dict(self._database.rows("SELECT name, stamp FROM files WHERE folder = ?", folder))
        gone = old.keys() - files.keys()
        changed = sorted(files.items() - old.items())
        rows = {
            name: self._read(VaultPath(posixpath.join(folder, name)), stamp)
            for name, stamp in changed
        }
        if rows or gone or not is_same_folder:
            with self._database.transaction():
                known = set(
                    self._database.column("SELECT name FROM files WHERE folder = ?", folder)
                )
                for name in gone:
                    self._replace(folder, name, None, is_known=True)
                for name, row in rows.items():
                    self._store(folder, name, row, is_known=name in known)
                self._database.run("DELETE FROM folders WHERE path = ?", folder)
                if listing.stamp:
                    self._database.run("INSERT INTO folders VALUES (?, ?)", folder, listing.stamp)
        return all(row.stamp != UNREAD for row in rows.values())

    def _read(self, path: VaultPath, stamp: str) -> _Row:
        file = full_path(self._root, path)
        try:
            if stamp == EVICTED:
                raise Evicted(file)
            head = read_head(file)
        except Damaged as error:
            return _Row(stamp, problem=stored_problem(error))
        except (OSError, VaultError) as error:
            return _Row(UNREAD, problem=stored_problem(error))
        topic = topics.of_path(path)
        if not head:
            return _Row(stamp, INCLUDED + path, topic) if self._includes(path) else _Row(stamp)
        row = index.row(path, head.title, head.summary)
        return _Row(stamp, head.identity, topic, row, json.dumps(head.tags) if head.tags else None)

    def _store(self, folder: str, name: str, row: _Row, *, is_known: bool) -> None:
        if row.problem and is_known:
            # The failure may be temporary, so keep the row of a known note.
            keep = "UPDATE files SET stamp = ?, problem = ? WHERE folder = ? AND name = ?"
            is_ours = "(identity IS NOT NULL OR problem IS NOT NULL)"
            if self._database.run(f"{keep} AND {is_ours}", row.stamp, row.problem, folder, name):
                return
        # A file that was never readable may not be ours, so its problem is not reported.
        self._replace(folder, name, _Row(UNREAD) if row.stamp == UNREAD else row, is_known=is_known)

    def _replace(self, folder: str, name: str, row: _Row | None, *, is_known: bool) -> None:
        path = posixpath.join(folder, name)
        before = self.paths_of(row.identity) if row and row.identity else []
        delete = "DELETE FROM files WHERE folder = ? AND name = ? RETURNING identity"
        old_identity = self._database.value(delete, folder, name) if is_known else None
        is_alone = before in ([], [path])
        if row:
            self._database.run(
                "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, 0)",
                *(folder, name, row.stamp, path, *row[1:], bool(row.identity) and is_alone),
            )
        if row and not is_alone:
            self._list_live_copy(row.identity, listed=before[0])
        if old_identity and old_identity != (row and row.identity):
            self._list_live_copy(old_identity, listed="")

    def _list_live_copy(self, identity: object, *, listed: str) -> None:
        if paths := self.paths_of(identity):
            live = copies.live_one(self._root, paths, listed=listed or paths[0])
            sql = "UPDATE files SET listed = (path = ?) WHERE identity = ?"
            self._database.run(sql, live, identity)


def stored_problem(error: Exception) -> str:
    return json.dumps(explain(error).to_json())
