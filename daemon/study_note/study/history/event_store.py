"""The events that this computer knows of, and the tables that are worked out from them."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable
from itertools import islice

from study_note.study.history import events, replay
from study_note.study.history.events import Event
from study_note.system.sqlite import GIVEN_LIST, Database

# Of two copies of an event, keep the later, since an export rounds times down. Every computer then
# keeps the same one.
_ADD = (
    "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, NULL) ON CONFLICT DO UPDATE "
    "SET card = excluded.card, at = excluded.at, kind = excluded.kind, line = excluded.line "
    "WHERE (excluded.at, excluded.line) > (at, line)"
)
_BATCH = 2000


class EventStore:
    """Stores events and derives card states.

    Use it in a transaction, and `settle` before its end.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._changed: set[str] = set()
        self._merges_changed = False

    def add(self, new: Iterable[Event], *, is_own: bool) -> None:
        events_left = iter(new)
        while batch := [(event, event.line) for event in islice(events_left, _BATCH)]:
            sql = f"SELECT id, line FROM events WHERE id IN {GIVEN_LIST}"
            stored = dict(self._database.rows(sql, json.dumps([event.id for event, _ in batch])))
            batch = [(event, line) for event, line in batch if stored.get(event.id) != line]
            rows = ((e.id, e.card, e.at, e.kind, line, is_own) for e, line in batch)
            if self._database.run_many(_ADD, rows):
                self._changed.update(event.card for event, _ in batch)
                self._merges_changed |= any(e.kind in ("merge", "undo") for e, _ in batch)

    def unsettle(self, cards: Iterable[str]) -> None:
        """Have the state of these cards worked out again, though they have no new event."""
        self._changed.update(cards)

    def of_cards(self, cards: Collection[str]) -> list[Event]:
        sql = f"SELECT line FROM events WHERE card IN {GIVEN_LIST}"
        return list(map(events.parse, self._database.column(sql, json.dumps(list(cards)))))

    def settle(self) -> None:
        """Work out again the state of each card that has a new event."""
        if not self._changed:
            return
        owners, families = replay.owners(self._merges()), dict[str, list[str]]()
        if self._merges_changed:
            self._changed |= self._changed_by_merging(owners)
        for card, owner in owners.items():
            families.setdefault(owner, []).append(card)
        for card in sorted({*self._changed, *(owners.get(card, card) for card in self._changed)}):
            for table in ("states", "outcomes", "gap_states"):
                self._database.run(f"DELETE FROM {table} WHERE card = ?", card)
            if card in owners:
                sql = "INSERT INTO states (card, merged_into) VALUES (?, ?)"
                self._database.run(sql, card, owners[card])
            else:
                its_events = self.of_cards([card, *families.get(card, [])])
                self._store(card, replay.replay(card, its_events))
        self._database.run("REPLACE INTO facts VALUES ('version', ?)", events.new_id())
        self._changed.clear()
        self._merges_changed = False

    def _merges(self) -> list[Event]:
        """List the merges that were not undone, in order of time."""
        sql = (
            "SELECT line FROM events merge WHERE kind = 'merge' AND NOT EXISTS ("
            "SELECT 1 FROM events WHERE card = merge.card AND kind = 'undo' "
            "AND json_extract(line, '$.target') = merge.id) ORDER BY at, id"
        )
        return list(map(events.parse, self._database.column(sql)))

    def _changed_by_merging(self, owners: dict[str, str]) -> set[str]:
        """Name the cards that have gained or lost a part of their history."""
        stored = "SELECT card, merged_into FROM states WHERE merged_into NOT NULL"
        return {card for pair in set(self._database.rows(stored)) ^ owners.items() for card in pair}

    def _store(self, card: str, state: replay.CardState) -> None:
        schedule: tuple[object, ...] = (None,) * 5
        if memory := state.memory:
            first, last = state.outcomes[0].event.at, state.outcomes[-1].event.at
            schedule = memory.to_json(), memory.due.timestamp(), state.answer, first, last
        self._database.run(
            "INSERT INTO states VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
            *(card, *schedule, state.misses, state.text, len(state.right_days)),
            *(state.kept_despite, state.is_suspended),
        )
        self._database.run_many(
            "INSERT INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (card, e.at, e.rating, e.via, e.id, e.second_try, str(day), tests, is_a_miss)
                for e, day, tests, is_a_miss in state.outcomes
            ),
        )
        self._database.run_many(
            "INSERT INTO gap_states VALUES (?, ?, ?, ?, ?)",
            ((gap.id, card, gap.gap, gap.at, gap.closed_at) for gap in state.gaps),
        )
