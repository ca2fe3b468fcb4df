"""Which file in the vault is whose note. It is a cache: the vault can always rebuild it."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from study_note.domain.values import Conversation
from study_note.system.sqlite import Database


class Entry(NamedTuple):
    """A Markdown file. Other people's files are kept too, so that they are read only once."""

    name: str
    stamp: str
    conversation: str | None = None  # or the id of a set of questions
    topic: str | None = None
    index_row: str | None = None


class Catalogue:
    def __init__(self, database: Database) -> None:
        self._db = database

    def folders(self) -> dict[str, str]:
        return dict(self._db.rows("SELECT path, stamp FROM folders"))

    def stamps(self, folder: str) -> dict[str, str]:
        return dict(self._db.rows("SELECT name, stamp FROM files WHERE folder = ?", folder))

    def holds_more_than(self, files: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM files LIMIT 1 OFFSET ?", files))

    def update(
        self,
        folder: str,
        stamp: str | None,
        changed: Sequence[Entry],
        gone: Collection[str],
        choose: Callable[..., str],
    ) -> None:
        """Record a folder's changes. With no stamp, the folder itself is gone.

        Of a note and its copies, the index lists the path that `choose` returns.
        """
        with self._db.transaction():
            touched = {entry.conversation for entry in changed}
            listed = {name: self.paths_of(name)[:1] for name in touched if name}
            delete = "DELETE FROM files WHERE folder = ? AND name = ? RETURNING conversation"
            for name in (*gone, *(entry.name for entry in changed)):
                touched.add(self._db.value(delete, folder, name))
            self._db.run_many(
                "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?)",
                ((folder, *entry, entry.index_row is not None) for entry in changed),
            )
            for conversation in filter(None, touched):
                if paths := self.paths_of(conversation):
                    self._db.run(
                        "UPDATE files SET listed = NOT listed "
                        "WHERE conversation = ? AND listed != ((folder, name) = (?, ?))",
                        *(
                            conversation,
                            *posixpath.split(
                                choose(paths, listed="".join(listed.get(conversation, ())))
                            ),
                        ),
                    )
            if stamp is None:
                self._db.run("DELETE FROM folders WHERE path = ?", folder)
            else:
                self._db.run("REPLACE INTO folders VALUES (?, ?)", folder, stamp)

    def paths_of(self, conversation: Conversation | str) -> list[str]:
        """The note first, then any copies of it."""
        sql = "SELECT folder, name FROM files WHERE conversation = ? ORDER BY listed DESC, 1, 2"
        return [posixpath.join(*row) for row in self._db.rows(sql, str(conversation))]

    def listing(self) -> list[tuple[str, int, bytes]]:
        """Each topic, its number of notes, and their rows, in the order of the SQL index."""
        return self._db.rows(
            "SELECT topic, count(*), CAST(group_concat(index_row, char(10)) AS BLOB) "
            "FROM files INDEXED BY listing WHERE listed GROUP BY topic ORDER BY topic"
        )

    def distrust(self) -> None:
        """Have every file read again."""
        self._db.run("UPDATE files SET stamp = ''")
        self._db.run("UPDATE folders SET stamp = ''")

    def clear(self) -> None:
        self._db.run("DELETE FROM files")
        self._db.run("DELETE FROM folders")
