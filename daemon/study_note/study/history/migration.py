"""Turning the reviews and gaps that the first release kept in `study.db` into events."""

from __future__ import annotations

import json
from collections.abc import Iterator

from study_note.study.history.event_store import EventStore
from study_note.study.history.events import DerivedIds, Event, as_via
from study_note.system.sqlite import Database


def convert(database: Database, store: EventStore) -> None:
    """Convert the old tables' rows to events, and empty the tables.

    Call it inside a transaction. The database was backed up when its tables were migrated.
    """
    store.add(_events_in(database), is_own=True)
    database.run("DELETE FROM reviews")
    database.run("DELETE FROM gaps")
    database.run("UPDATE cards SET schedule = NULL, due = NULL, kept_despite = NULL")


def _events_in(database: Database) -> Iterator[Event]:
    ids, latest = DerivedIds(), dict[str, float]()
    for card, at, rating, via, second_try in database.rows("SELECT * FROM reviews ORDER BY at"):
        latest[card] = at
        event_id, via = ids.of(card, at, rating), as_via(via or "")
        yield Event(event_id, card, at, "review", rating, via, second_try=bool(second_try))

    for _, card, kind, words, at, closed_at in database.rows("SELECT * FROM gaps ORDER BY id"):
        gap = Event(ids.of(card, at, kind), card, at, "gap", gap=kind, closed_at=closed_at)
        database.run("REPLACE INTO words VALUES (?, ?, ?)", gap.id, card, words)
        yield gap

    sql = "SELECT id, schedule, due, answer, kept_despite FROM cards"
    for card, schedule, due, answer, correction in database.rows(sql):
        at = latest.get(card, 0)
        if schedule:
            fields = json.loads(schedule)
            memory = fields["state"], fields["step"], fields["stability"], fields["difficulty"]
            event_id = ids.of(card, at, "scheduled")
            yield Event(event_id, card, at, "scheduled", answer=answer, due=due, memory=memory)
        if correction:
            yield Event(ids.of(card, at, correction), card, at, "keep", target=correction)
