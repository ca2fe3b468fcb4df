"""The catalogue of the vault's files: which file is whose note, updated by walking the vault."""

from __future__ import annotations

import json
import posixpath
import threading
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Protocol, TypeVar

from study_note.catalogue import schema
from study_note.catalogue.edit_watch import EditWatch
from study_note.catalogue.file_rows import UNREAD, FileRows
from study_note.config.places import Places
from study_note.config.settings import Settings
from study_note.domain.values import ProgressBar, VaultPath
from study_note.system import file_stamps
from study_note.system.sqlite import Corrupt, Database, discard
from study_note.text.errors import UsageError
from study_note.text.messages import Message
from study_note.vault.disk import topics
from study_note.vault.disk.folder import Vault
from study_note.vault.disk.head import GUIDE, INCLUDED
from study_note.vault.disk.walk import SMALL_VAULT, Listing, walk
from study_note.vault.errors import VaultError

if TYPE_CHECKING:
    from study_note.catalogue.search.encoder import Encoder

_OURS = "listed AND index_row IS NOT NULL"


class _UsesCatalogue(Protocol):
    @property
    def catalogue(self) -> Catalogue: ...


User = TypeVar("User", bound=_UsesCatalogue)
P = ParamSpec("P")
T = TypeVar("T")


def rebuilding(method: Callable[Concatenate[User, P], T]) -> Callable[Concatenate[User, P], T]:
    """Decorate a method to rebuild the catalogue and try again if its database is corrupt."""

    @wraps(method)
    def call(user: User, /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return method(user, *args, **kwargs)
        except Corrupt:
            if not user.catalogue.database.corrupt:
                raise
        user.catalogue.rebuild()
        return method(user, *args, **kwargs)

    return call


class Catalogue:
    """A cache of what the vault holds, in memory if it has no `path`.

    `was_used` says whether notes were ever recorded in this vault.
    """

    def __init__(
        self,
        path: Path | None,
        root: Path,
        was_used: Callable[[], bool],
        *,
        include: Sequence[str] = (),
        model_folder: Path | None = None,
    ) -> None:
        self.vault = Vault(root, lambda: self.holds_more_than(0) or was_used())
        self.model_folder = model_folder
        self.encoder: Encoder | None = None  # loaded from `model_folder` on first use
        self.progress_bar: ProgressBar | None = None  # shown while many notes are read
        self._path, self._include = path, include
        self._walking = threading.RLock()
        self._seen: dict[str, int] = {}  # a hash of each folder's stamps, as last stored
        self._edits: EditWatch | None = None
        self._suspect: set[str] = set()  # the folders to list though their stamps are the same
        self._open()

    @classmethod
    def of(
        cls,
        places: Places,
        settings: Settings,
        was_used: Callable[[], bool],
        *,
        create: bool = True,
    ) -> Catalogue:
        """Open the settings' catalogue.

        Without `create`, one that is not on disk stays in memory.
        """
        root, model = settings.notes_dir, settings.embedding_model
        path = places.catalogue(root, schema.VERSION, settings.include)
        if create and not path.exists():
            # An earlier `include` may have named files whose words should no longer be kept.
            this_vault = places.catalogue(root, schema.VERSION).stem
            for cache in places.caches():
                is_current = cache.name.startswith(f"catalogue-{schema.VERSION}-")
                if cache != path and (not is_current or cache.name.startswith(this_vault)):
                    discard(cache)
        return cls(
            path if create or path.exists() else None,
            root,
            was_used,
            include=settings.include,
            model_folder=places.model(model) if model else None,
        )

    @property
    def catalogue(self) -> Catalogue:
        return self

    @rebuilding
    def refresh(self, *, thorough: bool = False, wait: bool = True) -> None:
        """Notice new, moved and removed files; if `thorough`, also those edited in place.

        A small vault is always walked thoroughly. Without `wait`, a walk under way is enough.
        """
        if not self._walking.acquire(blocking=wait):
            return
        try:
            is_replaced = self._path and file_stamps.identity(self._path) != self._identity
            if is_replaced or self.database.was_emptied:
                self._reopen()  # another process has discarded it
            self.vault.require()
            self._walk(thorough or not self.holds_more_than(SMALL_VAULT))
        finally:
            self._walking.release()

    def watch_for_edits(self) -> None:
        """Make `catch_up` rely on file watches, which is worthwhile in a long-lived process."""
        self._edits = EditWatch(self.vault.root)

    @rebuilding
    def catch_up(self) -> None:
        """Notice every change, as a thorough `refresh` does, but as cheaply as we can."""
        if not self._edits or not self.holds_more_than(SMALL_VAULT):
            self.refresh(thorough=True)
            return
        with self._walking:
            self._suspect |= self._edits.suspect_among(self.folders())
            self.refresh()

    def rebuild(self) -> None:
        with self._walking:
            self.database.close()
            if self._path:
                discard(self._path)
            self._reopen()
            self._walk(thorough=True)

    def close(self) -> None:
        if self._edits:
            self._edits.close()
        self.database.close()

    @rebuilding
    def holds_more_than(self, files: int) -> bool:
        return bool(self.database.value("SELECT 1 FROM files LIMIT 1 OFFSET ?", files))

    def version(self) -> object:
        """Return a value that changes whenever a file does."""
        latest = "SELECT seq FROM sqlite_sequence WHERE name = 'files'"
        return self.database, *self.database.rows(f"SELECT ({latest}), count(*) FROM files")

    @rebuilding
    def paths_of(self, identity: object) -> list[VaultPath]:
        """Return the note of a conversation or a question set, followed by any copies of it."""
        return self._rows.paths_of(str(identity))

    @rebuilding
    def identities(self) -> list[str]:
        """Name the conversations and the question sets that have a note."""
        return self.database.column(f"SELECT identity FROM files WHERE {_OURS}")

    @rebuilding
    def guides(self) -> dict[VaultPath, str]:
        """Map each guide, and then each copy of one, to its concept's name."""
        sql = "SELECT path, identity FROM files WHERE identity GLOB ? ORDER BY listed DESC, path"
        rows = self.database.rows(sql, f"{GUIDE}*")
        return {path: identity.removeprefix(GUIDE) for path, identity in rows}

    @rebuilding
    def others_named(self, part: str) -> list[VaultPath]:
        """List the files that have this in their names, and are not known to be notes."""
        sql = "SELECT path FROM files WHERE identity IS NULL AND instr(name, ?) ORDER BY path"
        return self.database.column(sql, part)

    @rebuilding
    def copies_of(self, path: VaultPath) -> list[VaultPath]:
        sql = "SELECT identity FROM files WHERE folder = ? AND name = ?"
        return self._rows.paths_of(self.database.value(sql, *posixpath.split(path)))[1:]

    @rebuilding
    def paths(self, topic: str = "") -> list[VaultPath]:
        """List our notes, without the files that `include` names."""
        sql = f"SELECT path FROM files WHERE {_OURS} AND ? COLLATE NOCASE IN ('', topic)"
        return self.database.column(f"{sql} ORDER BY topic COLLATE NOCASE, path", topic)

    @rebuilding
    def folders(self) -> list[str]:
        return self.database.column("SELECT path FROM folders")

    @rebuilding
    def topics(self) -> dict[str, int]:
        """Count the notes and the included files of each topic."""
        sql = "SELECT topic, count(*) FROM files WHERE listed GROUP BY topic"
        return dict(sorted(self.database.rows(sql), key=lambda row: row[0].casefold()))

    @rebuilding
    def path_named(self, name: str) -> VaultPath:
        """Find a file as a wikilink names it: by the end of its path, in any case."""
        sql = "SELECT path FROM files WHERE listed AND substr('/' || path, -length(?1)) = ?1"
        return VaultPath(
            self.database.value(f"{sql} COLLATE NOCASE ORDER BY length(path)", f"/{name}") or ""
        )

    @rebuilding
    def listing(self) -> list[tuple[str, int, bytes]]:
        """Return each topic with its number of notes and their rows of the index, in order."""
        return self.database.rows(
            "SELECT topic, count(*), CAST(group_concat(index_row, char(10)) AS BLOB) "
            f"FROM files INDEXED BY listing WHERE {_OURS} GROUP BY topic ORDER BY topic"
        )

    @rebuilding
    def lists(self, path: VaultPath) -> bool:
        """Whether this is one of our notes, or a file that `include` names."""
        sql = "SELECT listed FROM files WHERE folder = ? AND name = ?"
        return bool(self.database.value(sql, *posixpath.split(path)))

    @rebuilding
    def has_seen_a_link(self) -> bool:
        return bool(self.database.value("SELECT 1 FROM sqlite_sequence WHERE name = 'links'"))

    @rebuilding
    def may_have_stale_links(self) -> bool:
        unchecked = "SELECT 1 FROM links WHERE NOT checked AND address != ''"
        unread = f"SELECT 1 FROM {schema.lacking('has_words')}"
        return bool(self.database.value(f"SELECT EXISTS ({unchecked}) OR EXISTS ({unread})"))

    def includes(self, path: VaultPath) -> bool:
        if not self._include:
            return False
        from study_note.vault.included import own_files

        return own_files.matches(self._include, path)

    @rebuilding
    def problems(self) -> list[Message]:
        """Say which notes could not be read, and what to do about each."""
        sql = "SELECT problem FROM files WHERE problem IS NOT NULL ORDER BY path"
        found = [Message.from_json(json.loads(problem)) for problem in self.database.column(sql)]
        _, error = self._card_syntax()
        return [*found, error.message] if error else found

    def retry_on_the_next_walk(self, path: VaultPath) -> None:
        """Have a file read again although it has not changed."""
        folder, name = posixpath.split(path)
        with self.database.transaction():
            sql = "UPDATE files SET stamp = ? WHERE folder = ? AND name = ?"
            self.database.run(sql, UNREAD, folder, name)
            self.database.run("UPDATE folders SET stamp = ? WHERE path = ?", UNREAD, folder)

    @rebuilding
    def copied(self) -> list[str]:
        """Return the identities of the notes that have copies."""
        sql = "SELECT DISTINCT identity FROM files WHERE identity IS NOT NULL AND NOT listed"
        return self.database.column(sql)

    @rebuilding
    def topic_named(self, typed: str) -> str:
        """Find the topic that a person means. Raises `UsageError`, listing those that exist."""
        if not typed:
            return ""
        known = list(self.topics())
        topic = topics.matching(typed.rstrip("/"), known) or topics.from_typed(typed, known)
        if topic not in known and not (self.vault.root / topic).is_dir():
            raise UsageError("topic.unknown", typed=typed, known=", ".join(known) or "-")
        return topic

    @rebuilding
    def scrub(self) -> None:
        """Clear the words of deleted notes out of the search index and the write-ahead log."""
        self.database.run("INSERT INTO texts (texts) VALUES ('rebuild')")
        self.database.run("INSERT INTO subjects (subjects) VALUES ('rebuild')")
        self.database.run("INSERT INTO card_words (card_words) VALUES ('rebuild')")
        self.database.run("DELETE FROM tag_counts WHERE notes = 0")
        self.database.run("DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM passages)")
        self.database.scrub()

    def _open(self) -> None:
        try:
            self.database = Database(self._path, [schema.TABLES], durable=False)
        except Corrupt:
            assert self._path
            discard(self._path)
            self.database = Database(self._path, [schema.TABLES], durable=False)
        self._rows = FileRows(self.database, self.vault.root, self.includes)
        self._identity = file_stamps.identity(self._path) if self._path else None

    def _reopen(self) -> None:
        self.database.close()
        self._seen.clear()
        self._open()

    def _card_syntax(self) -> tuple[str, VaultError | None]:
        """Describe how included files write cards, and say why if that could not be read."""
        if not self._include:
            return "", None
        from study_note.vault.included import card_syntax

        syntax, error = card_syntax.of(self.vault)
        return syntax.model_dump_json(), error

    def _notice_card_syntax(self) -> None:
        """Have the included files read again if the way that they write cards has changed."""
        syntax, _ = self._card_syntax()
        if not syntax or syntax == self.database.value("SELECT settings FROM card_syntax"):
            return
        with self.database.transaction():
            sql = "UPDATE files SET stamp = ? WHERE identity = ? || path"
            self.database.run(sql, UNREAD, INCLUDED)
            self.database.run("UPDATE folders SET stamp = ?", UNREAD)
            self.database.run("DELETE FROM card_syntax")
            self.database.run("INSERT INTO card_syntax VALUES (?)", syntax)

    def _walk(self, thorough: bool) -> None:
        self._notice_card_syntax()
        unvisited = dict(self.database.rows("SELECT path, stamp FROM folders"))
        trusted = unvisited | dict.fromkeys(self._suspect & unvisited.keys(), "")
        for listing in walk(str(self.vault.root), None if thorough else trusted):
            is_same_folder = unvisited.pop(listing.folder, None) == listing.stamp
            if listing.files is None:
                continue
            seen = hash(frozenset(listing.files.items()))
            if not is_same_folder or self._seen.get(listing.folder) != seen:
                is_all_read = self._rows.update(listing, is_same_folder)
                self._seen[listing.folder] = seen if is_all_read else 0
        for folder in unvisited:
            self._rows.update(Listing(folder, "", {}), is_same_folder=False)
        self._suspect.clear()
