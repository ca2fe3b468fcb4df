"""The cards in the vault: finding them, and changing one in its note."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from study_note import language
from study_note.places import Places
from study_note.study.ledger import Ledger
from study_note.study.mirror import FILES, PROBLEMS, Mirror, rebuilding
from study_note.values import Card, digest
from study_note.vault import recall
from study_note.vault.errors import VaultError
from study_note.vault.folder import Vault
from study_note.vault.note import newline_of
from study_note.vault.page import Page, read_page

_MIGRATIONS = [
    FILES
    + """
    CREATE TABLE cards (
        file INTEGER, id TEXT, front TEXT, back TEXT, hints TEXT,
        section TEXT, line INTEGER, end INTEGER, correction TEXT
    );
    CREATE INDEX cards_of ON cards (file);
    CREATE INDEX cards_by_id ON cards (id);
    CREATE INDEX corrected ON cards (correction) WHERE correction != '';
    CREATE TRIGGER forget AFTER DELETE ON files BEGIN DELETE FROM cards WHERE file = old.id; END
    """,
    PROBLEMS,
]


@dataclass(frozen=True, slots=True)
class StudyCard:
    card: Card
    note: str  # the note's identity
    topic: str
    path: str = ""
    section: str = ""
    line: int = 0  # of the file, from 0
    end: int = 0
    correction: str = ""  # the supplement that corrects its section

    @property
    def id(self) -> str:
        return self.card.id

    @property
    def answer_digest(self) -> str:
        """A formatter changes emphasis, escapes and spacing, but not the answer."""
        plain = self.card.back.replace("__", "**").replace("_", "*").replace("\\", "")
        return digest("".join(plain.split()), 16)


class Cards(Mirror):
    def __init__(self, places: Places, root: Path, ledger: Ledger) -> None:
        super().__init__(places, places.card_cache, _MIGRATIONS)
        self.root, self._ledger = root, ledger

    def among(self, ids: Collection[str], topic: str = "") -> list[StudyCard]:
        wanted = "cards.id IN (SELECT value FROM json_each(?))"
        return self._select(wanted, json.dumps(list(ids)), topic=topic)

    def other_than(self, ids: Collection[str], topic: str = "", limit: int = -1) -> list[StudyCard]:
        unwanted = "cards.id NOT IN (SELECT value FROM json_each(?))"
        return self._select(
            unwanted, json.dumps(list(ids)), topic=topic, limit=limit, first="files"
        )

    @rebuilding
    def ids_in(self, note: str) -> list[str]:
        """Name the cards of a note, and of any copy of it."""
        sql = "SELECT cards.id FROM files JOIN cards ON file = files.id WHERE identity = ?"
        return [card_id for (card_id,) in self._db.rows(sql, note)]

    def corrected(self, topic: str = "") -> list[StudyCard]:
        return self._select("correction != ''", topic=topic)

    def rewrite(self, card: StudyCard, new: Card | None) -> None:
        """Replace a card in its note, or with None, take it out. No other byte changes."""
        vault = Vault(self.root)
        with vault.writing() as writer:
            page = read_page(vault, card.path)
            now = next((c for c in self._find(page) if c.id == card.id), None) if page else None
            if not page or not now or now.card != card.card:
                raise VaultError(f"That card has changed in {self.root / card.path} meanwhile.")
            lines, newline = re.split("(?<=\n)|(?<=\r)(?!\n)", page.text), newline_of(page.text)
            margin = lines[now.line][: -len(lines[now.line].lstrip())]
            text = recall.render(new, language.detect(new.front)) if new else ""
            lines[now.line : now.end] = [margin + x + newline for x in text.split("\n") if text]
            writer.replace(card.path, "".join(lines), expected=page.text)
        self.refresh(only=[card.path])

    def _derive(self, file: int, page: Page) -> None:
        for found in self._find(page):
            card, place = found.card, (found.section, found.line, found.end, found.correction)
            self._db.run(
                "INSERT INTO cards VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(file, card.id, card.front, card.back, json.dumps(card.hints), *place),
            )

    def _find(self, page: Page) -> Iterator[StudyCard]:
        placed = [(p, found) for p in page.passages for found in recall.cards_in(p.text)]
        corrections = {
            passage.corrects: passage.id for passage in page.passages if passage.corrects
        }
        cards = self._identified([found.card for _, found in placed], page.head.identity)
        for card, (passage, (_, first, end)) in zip(cards, placed, strict=True):
            yield StudyCard(
                *(card, page.head.identity, page.topic, page.path, passage.id),
                *(passage.line + first, passage.line + end, corrections.get(passage.id, "")),
            )

    def _identified(self, cards: list[Card], note: str) -> list[Card]:
        """A person's own card has no marker, so it is known by its likeness to what we saw."""
        ids: dict[int, str] = {}
        for position, card in enumerate(cards):
            if card.id and card.id not in ids.values():  # a copied line repeats its marker
                ids[position] = card.id
        unmarked = [position for position in range(len(cards)) if position not in ids]
        known = self._ledger.cards_of(note) if unmarked else []
        orphans = [card for card in known if card.id not in ids.values()]
        pairs = ((recall.likeness(cards[p], old), p, old.id) for p in unmarked for old in orphans)
        for likeness, position, old_id in sorted(pairs, reverse=True):
            if likeness >= recall.SAME_CARD and old_id not in ids.values():
                ids.setdefault(position, old_id)
        for position in unmarked:
            fresh = digest(note + cards[position].front, 12)
            while fresh in ids.values():
                fresh = digest(fresh, 12)
            ids.setdefault(position, fresh)
        return [replace(card, id=ids[position]) for position, card in enumerate(cards)]

    @rebuilding
    def _select(
        self, test: str, *values: str, topic: str, limit: int = -1, first: str = "cards"
    ) -> list[StudyCard]:
        """`first` is the table to start from: few cards are wanted, or the first few in order."""
        tables = "cards CROSS JOIN files" if first == "cards" else "files CROSS JOIN cards"
        rows = self._db.rows(
            "SELECT front, back, cards.id, hints, identity, topic, path, section, line, end, "
            f"correction FROM {tables} ON files.id = file WHERE {test} AND listed "
            "AND ? IN ('', topic) ORDER BY folder, name, line LIMIT ?",
            *(*values, topic, limit),
        )
        found = {
            card_id: StudyCard(Card(front, back, card_id, tuple(json.loads(hints))), *place)
            for front, back, card_id, hints, *place in rows
        }
        return list(found.values())
