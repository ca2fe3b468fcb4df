"""A short description of every card, kept in memory and renewed only for the notes that change."""

from __future__ import annotations

import json
import sys
from typing import NamedTuple

from study_note.catalogue.schema import lacking
from study_note.system.sqlite import GIVEN_LIST, Database

_ROWS = (
    "SELECT cards.id, topic, answer_digest, file, front, back, section FROM cards "
    "CROSS JOIN files ON files.id = file WHERE listed"
)


class Outline(NamedTuple):
    topic: str
    answer_digest: str
    file: int  # a note gets another number whenever it changes
    content: int  # a hash of all that decides whether the card is among a day's


class Outlines:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._version: object = None
        self._by_card: dict[str, Outline] = {}
        self._files: set[int] = set()
        self._copied: set[str] = set()  # ids that a change in another note may reassign

    def at(self, version: object) -> dict[str, Outline]:
        """Return the outlines by card id. A dictionary that was returned never changes."""
        if version != self._version:
            with self.database.snapshot():
                self._renew()
            self._version = version
        return self._by_card

    def _renew(self) -> None:
        column = self.database.column
        files = set(column("SELECT id FROM files INDEXED BY by_topic WHERE listed"))
        files -= set(column(f"SELECT id FROM {lacking('has_cards')}"))
        renamed = self.database.rows("SELECT id, marker FROM cards WHERE id != marker")
        copied = {card for pair in renamed for card in pair}
        if self._by_card:
            gone, new = self._files - files, json.dumps(list(files - self._files))
            stale = {card for card, outline in self._by_card.items() if outline.file in gone}
            stale.update(column(f"SELECT id FROM cards WHERE file IN {GIVEN_LIST}", new))
            stale |= copied | self._copied
            rows = self.database.rows(
                f"{_ROWS} AND cards.id IN {GIVEN_LIST}", json.dumps(list(stale))
            )
        else:
            stale, rows = set(), self.database.rows(_ROWS)
        by_card = self._by_card.copy()
        for card in stale:
            by_card.pop(card, None)
        for card, topic, answer, file, *content in rows:
            by_card[card] = Outline(sys.intern(topic), answer, file, hash((topic, *content)))
        self._by_card, self._files, self._copied = by_card, files, copied


def differences(old: dict[str, Outline], new: dict[str, Outline]) -> tuple[set[str], set[str]]:
    """Return the ids of the cards that have only moved, and of those that differ in more."""
    renewed = {card for card, _ in old.items() ^ new.items()}
    in_both = (card for card in renewed if card in old and card in new)
    moved = {card for card in in_both if old[card].content == new[card].content}
    return moved, renewed - moved
