"""`study.db`: reviews and gaps, which nothing can rebuild. It is never dropped or made again."""

from __future__ import annotations

import math
import os
import sqlite3
import time
from collections.abc import Collection
from contextlib import closing, suppress
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from study_note.domain.values import Card
from study_note.system import native
from study_note.system.clock import Clock
from study_note.system.sqlite import Database, discard
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message

GapKind = Literal["wrong", "vague", "missing", "exposed"]
Rating = Literal[1, 2, 3, 4]  # again, hard, good, easy
GOOD = 3
_DAYS_TO_CLOSE_A_GAP = 2
_FAR_AHEAD = 86400  # seconds; a time that lies further ahead came from a wrong clock
_RESTORE = Message("database.restore_study")

# Released migrations never change: append a new one.
MIGRATIONS = [
    """
    CREATE TABLE cards (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        note TEXT NOT NULL,
        topic TEXT NOT NULL,
        front TEXT NOT NULL,
        back TEXT NOT NULL,
        schedule TEXT,
        due REAL,
        answer TEXT,
        first_reviewed REAL,
        kept_despite TEXT
    );
    CREATE INDEX cards_of ON cards (note);
    CREATE TABLE reviews (card TEXT NOT NULL, at REAL NOT NULL, rating INTEGER NOT NULL, via TEXT);
    CREATE INDEX reviews_of ON reviews (card, at);
    CREATE TABLE attempts (card TEXT NOT NULL, at REAL NOT NULL, words TEXT NOT NULL);
    CREATE TABLE gaps (
        id INTEGER PRIMARY KEY,
        card TEXT NOT NULL,
        kind TEXT NOT NULL,
        words TEXT NOT NULL,
        opened_at REAL NOT NULL,
        closed_at REAL
    );
    CREATE TABLE exports (place TEXT PRIMARY KEY, mark TEXT NOT NULL)
    """,
    "ALTER TABLE reviews ADD COLUMN second_try INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE cards ADD COLUMN merged_into TEXT",
]


class Schedule(NamedTuple):
    state: str  # as fsrs writes it
    due: float
    answer: str  # a digest of the answer that was reviewed
    first_reviewed: float
    last_reviewed: float

    def is_due(self, now: float, answer: str) -> bool:
        """A card whose answer has changed is due again."""
        return self.due <= now or self.answer != answer


class Review(NamedTuple):
    card: str
    at: float
    rating: int
    via: str


class Gap(NamedTuple):
    id: int
    card: str
    kind: GapKind
    words: str
    opened_at: float
    closed_at: float | None
    topic: str
    question: str
    note: str  # empty for a gap that came up with no card


class Ledger:
    """Reading creates no file; the first write does."""

    def __init__(self, path: Path, clock: Clock) -> None:
        self._path, self._clock = path, clock
        self._db = self._open(path) if path.exists() else _nothing_stored()

    def close(self) -> None:
        if self._db.path:
            self._db.close()

    def schedules(self) -> dict[str, Schedule]:
        """A card that was last rated while the clock was far ahead is due now."""
        latest = "SELECT at FROM reviews WHERE card = id ORDER BY rowid DESC LIMIT 1"
        rows = self._db.rows(
            "SELECT id, schedule, iif(at > ?1 + ?2, ?1, due), answer, first_reviewed, at "
            f"FROM (SELECT *, coalesce(({latest}), 0) AS at FROM cards WHERE due IS NOT NULL)",
            *(self._clock.now(), _FAR_AHEAD),
        )
        return {card: Schedule(*rest) for card, *rest in rows}

    def kept(self) -> dict[str, str]:
        """Map each card that was kept to the correction that had suspended it."""
        return dict(self._db.rows("SELECT id, kept_despite FROM cards WHERE kept_despite NOT NULL"))

    def merged(self) -> dict[str, str]:
        """Map each card that was merged to the one that took its history."""
        return dict(self._db.rows("SELECT id, merged_into FROM cards WHERE merged_into NOT NULL"))

    def merge(self, card: str, into: str) -> list[Review]:
        """Give one card's history to another, and return all that one's reviews, in order."""
        for table in ("reviews", "attempts", "gaps"):
            self._stored.run(f"UPDATE {table} SET card = ? WHERE card = ?", into, card)
        self._db.run("UPDATE cards SET merged_into = ? WHERE merged_into = ?", into, card)
        self._db.run("UPDATE cards SET merged_into = ?, due = NULL WHERE id = ?", into, card)
        sql = "SELECT card, at, rating, via FROM reviews WHERE card = ? ORDER BY at"
        return [Review(*row) for row in self._db.rows(sql, into)]

    def reschedule(self, card: str, state: str, due: float, answer: str) -> None:
        self._stored.run(
            "UPDATE cards SET schedule = ?1, due = ?2, answer = ?3, "
            "first_reviewed = (SELECT min(at) FROM reviews WHERE card = ?4) WHERE id = ?4",
            *(state, due, answer, card),
        )

    def cards_of(self, note: str) -> list[Card]:
        rows = self._db.rows("SELECT front, back, id FROM cards WHERE note = ?", note)
        return [Card(*row) for row in rows]

    def reviews(self, since: float = -math.inf) -> list[Review]:
        sql = "SELECT card, at, rating, via FROM reviews WHERE at >= ? ORDER BY at"
        rows = self._db.rows(sql, since)
        return [Review(*row) for row in rows]

    def gaps(self) -> list[Gap]:
        sql = "SELECT g.*, topic, front, note FROM gaps g JOIN cards c ON c.id = card ORDER BY g.id"
        return [Gap(*row) for row in self._db.rows(sql)]

    def transaction(self) -> Any:
        return self._stored.transaction()

    def remember(self, card: Card, note: str, topic: str) -> int:
        """Keep a card's present text, and return its number, which is never used again."""
        values = (note, topic, card.front, card.back, card.id)
        update = "UPDATE cards SET note = ?, topic = ?, front = ?, back = ? WHERE id = ?"
        insert = "INSERT INTO cards (note, topic, front, back, id) VALUES (?, ?, ?, ?, ?)"
        with self.transaction():
            number = self._db.value(update + " RETURNING number", *values)
            return int(number or self._db.value(insert + " RETURNING number", *values))

    def schedule_of(self, card: str) -> str | None:
        state: str | None = self._db.value("SELECT schedule FROM cards WHERE id = ?", card)
        return state

    def add_review(
        self, review: Review, state: str, due: float, answer: str, *, second_try: bool
    ) -> None:
        self._stored.run("INSERT INTO reviews VALUES (?, ?, ?, ?, ?)", *review, second_try)
        self._db.run(
            "UPDATE cards SET schedule = ?, due = ?, answer = ?, "
            "first_reviewed = coalesce(first_reviewed, ?) WHERE id = ?",
            *(state, due, answer, review.at, review.card),
        )
        if len(self.right_days(review.card)) >= _DAYS_TO_CLOSE_A_GAP and review.rating >= GOOD:
            close = "UPDATE gaps SET closed_at = ? WHERE card = ? AND closed_at IS NULL"
            self._db.run(close, review.at, review.card)

    def right_days(self, card: str) -> set[date]:
        """The days with a right answer at the first try, since the card's latest miss."""
        rows = self._db.rows(
            "SELECT at FROM reviews WHERE card = ?1 AND rating >= ?2 AND NOT second_try "
            "AND rowid > (SELECT coalesce(max(rowid), 0) FROM reviews "
            "WHERE card = ?1 AND rating < ?2) "
            "AND at > (SELECT max(iif(opened_at > ?3, 0, opened_at)) FROM gaps WHERE card = ?1)",
            *(card, GOOD, self._clock.now() + _FAR_AHEAD),
        )
        return {date.fromtimestamp(at) for (at,) in rows}

    def add_attempt(self, card: str, at: float, words: str) -> None:
        self._stored.run("INSERT INTO attempts VALUES (?, ?, ?)", card, at, words)

    def add_gap(self, card: str, kind: GapKind, words: str, at: float) -> None:
        self._stored.run("INSERT INTO gaps VALUES (NULL, ?, ?, ?, ?, NULL)", card, kind, words, at)

    def keep(self, card: str, correction: str) -> None:
        self._stored.run("UPDATE cards SET kept_despite = ? WHERE id = ?", correction, card)

    def erase_text_of(self, note: str, cards: Collection[str]) -> None:
        """The counts of its reviews stay. `cards` are the ids of those that the note holds."""
        its_cards = "card IN (SELECT id FROM cards WHERE note = ?)"
        with self._db.transaction():
            self._db.run("UPDATE cards SET front = '', back = '' WHERE note = ?", note)
            self._db.run(f"UPDATE gaps SET words = '' WHERE {its_cards}", note)
            self._db.run(f"DELETE FROM attempts WHERE {its_cards}", note)
            self._db.run_many("DELETE FROM attempts WHERE card = ?", ((card,) for card in cards))
        self._db.scrub()

    def export_marks(self, prefix: str) -> dict[str, str]:
        sql = "SELECT place, mark FROM exports WHERE substr(place, 1, length(?1)) = ?1"
        return dict(self._db.rows(sql, prefix))

    def mark_exports(self, marks: dict[str, str]) -> None:
        with self.transaction():
            self._db.run_many("REPLACE INTO exports VALUES (?, ?)", marks.items())

    @property
    def _stored(self) -> Database:
        if not self._db.path:
            self._create()
            self._db = self._open(self._path)
        return self._db

    def _create(self) -> None:
        """The file appears with its tables, so that an empty one can only mean a loss."""
        new = self._path.with_name(f"{self._path.name}.{os.getpid()}.new")
        try:
            Database(new, MIGRATIONS).close()
            with suppress(FileExistsError):
                native.put_in_place_unless_taken(new, self._path)
        finally:
            discard(new)

    def _open(self, path: Path) -> Database:
        if not path.stat().st_size:
            raise StudyNoteError(Message("database.empty", path=path) + _RESTORE)
        return Database(path, MIGRATIONS, before_migration=self._back_up, if_corrupt=_RESTORE)

    def _back_up(self, _: Database, version: int) -> None:
        if version:
            backup = self._path.with_name(f"{self._path.name}.v{version}-{int(time.time())}.backup")
            backup.touch(0o600)
            with (
                closing(sqlite3.connect(self._path)) as old,
                closing(sqlite3.connect(backup)) as copy,
            ):
                old.backup(copy)


@cache
def _nothing_stored() -> Database:
    """Empty tables to read from. Making them anew would take a third of the time of `status`."""
    return Database(None, MIGRATIONS)
