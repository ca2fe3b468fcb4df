"""Study history: events in the vault's `_study/`, and in `study.db` what they add up to.

`study.db` alone has the words that were typed, so it is never dropped or made again.
"""

from __future__ import annotations

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from study_note.domain.values import Card
from study_note.study.history.records import HistoryQueries
from study_note.study.history.schema import MIGRATIONS
from study_note.system import file_stamps, native
from study_note.system.clock import Clock
from study_note.system.files import require_target
from study_note.system.sqlite import Database, discard
from study_note.text.errors import FORESEEN, StudyNoteError, explain
from study_note.text.messages import Message
from study_note.vault.disk.folder import Vault
from study_note.vault.disk.walk import EVICTED, STUDY, evicted_name, stamp_of

if TYPE_CHECKING:
    from study_note.study.history.event_store import EventStore
    from study_note.study.history.events import Event

_HISTORY_SUFFIXES = (".md", ".jsonl")
_NOTICES = "notices"  # its place among the export marks
_RESTORE = Message("database.restore_study")
_HAS_LEGACY = (
    "SELECT EXISTS (SELECT 1 FROM reviews) OR EXISTS (SELECT 1 FROM gaps) "
    "OR EXISTS (SELECT 1 FROM cards WHERE kept_despite NOT NULL)"
)


class Ledger(HistoryQueries):
    """Reads and writes study history.

    `study.db` is not created until there is something to store.
    """

    def __init__(self, path: Path, vault: Vault, clock: Clock) -> None:
        super().__init__(_nothing_stored(), clock)
        self._path, self._vault = path, vault
        self._identity: int | None = None
        self._write_problem: Message | None = None

    def close(self) -> None:
        if self._db.path:
            self._db.close()

    def catch_up(self) -> None:
        """Take in what other computers have written, and write what they have yet to see."""
        require_target(self._path)
        if file_stamps.identity(self._path) != self._identity:
            self._reopen()
        if self._db.value(_HAS_LEGACY):
            from study_note.study.history import migration

            with self._changing() as store:
                migration.convert(self._db, store)
        if unsettled := self._db.column("SELECT card FROM unsettled"):
            with self._changing() as store:
                store.unsettle(unsettled)
                self._db.run("DELETE FROM unsettled")
        if self._changed_files():
            from study_note.study.history.event_files import HistoryFiles

            with self._stored.large_cache(), self._changing() as store:
                HistoryFiles(self._folder, self._db, store).read(self._changed_files())
        self._publish()

    def problems(self) -> list[Message]:
        sql = "SELECT problem FROM history_files WHERE problem NOT NULL AND instr(path, ?) = 1"
        stored = self._db.column(sql, os.path.join(self._folder, ""))
        found = [Message.from_json(json.loads(problem)) for problem in stored]
        return found + list(filter(None, [self._write_problem]))

    def record(self, events: Iterable[Event], words: Iterable[tuple[Event, str]] = ()) -> None:
        """Store events durably in `study.db`, and append them to the vault if it can be written."""
        with self._changing() as store:
            store.add(events, is_own=True)
            rows = ((gap.id, gap.card, text) for gap, text in words if text)
            self._db.run_many("REPLACE INTO words VALUES (?, ?, ?)", rows)
        self._publish()

    def events_of(self, card: str) -> list[Event]:
        """List a card's events, including those of the cards that were merged into it."""
        from study_note.study.history.event_store import EventStore

        merged = self._db.column("SELECT card FROM states WHERE merged_into = ?", card)
        return EventStore(self._db).of_cards([card, *merged])

    @property
    def database(self) -> Database:
        """`study.db`, for what else is kept there. Inside `transaction`, it can be written."""
        return self._db

    def transaction(self) -> Any:
        return self._stored.transaction()

    def remember(self, card: Card, note: str, topic: str) -> int:
        """Store a card's present text, and return its permanent number."""
        values = (note, topic, card.front, card.back, card.id)
        update = "UPDATE cards SET note = ?, topic = ?, front = ?, back = ? WHERE id = ?"
        insert = "INSERT INTO cards (note, topic, front, back, id) VALUES (?, ?, ?, ?, ?)"
        with self.transaction():
            number = self._db.value(update + " RETURNING number", *values)
            return int(number or self._db.value(insert + " RETURNING number", *values))

    def add_attempt(self, card: str, at: float, words: str) -> None:
        self._stored.run("INSERT INTO attempts VALUES (?, ?, ?)", card, at, words)

    def export_marks(self, prefix: str) -> dict[str, str]:
        sql = "SELECT place, mark FROM exports WHERE substr(place, 1, length(?1)) = ?1"
        return dict(self._db.rows(sql, prefix))

    def mark_exports(self, marks: dict[str, str]) -> None:
        with self.transaction():
            self._db.run_many("REPLACE INTO exports VALUES (?, ?)", marks.items())

    def export_notices(self) -> list[Message]:
        """Return what a sync has left for `status` to say."""
        stored = self._db.value("SELECT mark FROM exports WHERE place = ?", _NOTICES)
        return list(map(Message.from_json, json.loads(stored or "[]")))

    def set_export_notices(self, notices: list[Message]) -> None:
        old, new = ([each.to_json() for each in said] for said in (self.export_notices(), notices))
        if new != old:
            self.mark_exports({_NOTICES: json.dumps(new)})

    def unmark_exports(self, places: Iterable[str]) -> None:
        with self.transaction():
            self._db.run_many("DELETE FROM exports WHERE place = ?", ([each] for each in places))

    @property
    def _folder(self) -> Path:
        return self._vault.root / STUDY

    @contextmanager
    def _changing(self) -> Iterator[EventStore]:
        from study_note.study.history.event_store import (
            EventStore,  # imported late, to save an idle daemon's memory
        )

        with self.transaction():
            yield (store := EventStore(self._db))
            store.settle()

    def _changed_files(self) -> dict[str, str]:
        stamps: dict[str, str] = {}
        is_listed = self._folder.is_dir() and not native.is_link(self._folder)
        with suppress(FileNotFoundError):
            for entry in list(os.scandir(self._folder)) if is_listed else ():
                if (evicted := evicted_name(entry.name)).endswith(_HISTORY_SUFFIXES):
                    stamps.setdefault(os.path.join(self._folder, evicted), EVICTED)
                is_history = entry.name.endswith(_HISTORY_SUFFIXES) and entry.name[0] != "."
                if is_history and entry.is_file(follow_symlinks=False):
                    stamps[entry.path] = stamp_of(entry)
        sql = "SELECT path, stamp FROM history_files WHERE instr(path, ?) = 1"
        known = dict(self._db.rows(sql, os.path.join(self._folder, "")))
        return dict.fromkeys(known.keys() - stamps.keys(), "") | dict(
            stamps.items() - known.items()
        )

    def _publish(self) -> None:
        self._write_problem = None
        if not self._db.value("SELECT 1 FROM events WHERE is_own AND file IS NULL LIMIT 1"):
            return
        from study_note.study.history.event_files import HistoryFiles

        try:
            self._vault.require()
            with self._changing() as store:
                HistoryFiles(self._vault.path(STUDY), self._db, store).publish(self._clock.today())
        except FORESEEN as error:
            self._write_problem = Message("history.not_written") + explain(error)

    @property
    def _stored(self) -> Database:
        if not self._db.path:
            self._create()
            self._reopen()
        return self._db

    def _create(self) -> None:
        """Create `study.db` atomically with its tables, so that an empty file means a loss."""
        new = self._path.with_name(f"{self._path.name}.{os.getpid()}.new")
        try:
            Database(new, MIGRATIONS).close()
            with suppress(FileExistsError):
                native.put_in_place_unless_taken(new, self._path)
        finally:
            discard(new)

    def _reopen(self) -> None:
        self.close()
        self._db, self._identity = _nothing_stored(), None
        if not self._path.exists():
            return
        if not self._path.stat().st_size:
            raise StudyNoteError(Message("database.empty", path=self._path) + _RESTORE)
        self._db = Database(
            self._path, MIGRATIONS, before_migration=self._back_up, if_corrupt=_RESTORE
        )
        self._identity = file_stamps.identity(self._path)

    def _back_up(self, _: Database, version: int) -> None:
        if version:
            backup = self._path.with_name(f"{self._path.name}.v{version}-{int(time.time())}.backup")
            native.create_database(backup)
            with (
                closing(sqlite3.connect(self._path)) as old,
                closing(sqlite3.connect(backup)) as copy,
            ):
                old.backup(copy)


@cache
def _nothing_stored() -> Database:
    """Return a shared empty database. Making one each time would take a third of `status`."""
    return Database(None, MIGRATIONS)
