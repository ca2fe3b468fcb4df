"""The cards in the vault: finding them, and changing one in its note."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from study_note.config.places import Places
from study_note.domain.values import Card, digest
from study_note.study.ledger import Ledger
from study_note.study.mirror import FILES, PROBLEMS, Mirror, rebuilding
from study_note.text import language
from study_note.vault import recall
from study_note.vault.errors import Changed
from study_note.vault.folder import Vault
from study_note.vault.note import newline_of
from study_note.vault.page import Page, Passage, read_page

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
    # `marker` is the id in the note. A copy that was rewritten has the same one, and its own `id`.
    """
    ALTER TABLE cards ADD COLUMN answer_digest TEXT;
    ALTER TABLE cards ADD COLUMN marker TEXT;
    CREATE INDEX cards_by_marker ON cards (marker);
    CREATE INDEX renamed ON cards (marker) WHERE id != marker
    """,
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
    answer_digest: str = ""

    @property
    def id(self) -> str:
        return self.card.id


class Cards(Mirror):
    def __init__(self, places: Places, root: Path, ledger: Ledger) -> None:
        super().__init__(places, places.card_cache, _MIGRATIONS)
        self.root, self._ledger = root, ledger
        self._new_markers: set[str] = set()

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
        with self._lines_of(card.path) as (page, lines):
            now, newline = self._in_note(card, page), newline_of(page.text)
            margin = lines[now.line][: -len(lines[now.line].lstrip())]
            text = recall.render(new, language.detect(new.front)) if new else ""
            lines[now.line : now.end] = [margin + x + newline for x in text.split("\n") if text]

    def write_ids(self, path: str, cards: Collection[StudyCard]) -> None:
        """Give a person's own cards in one note their markers, so every computer knows them."""
        with self._lines_of(path) as (page, lines):
            for card in cards:
                at = self._in_note(card, page).line
                if "```" not in lines[at] and "$$" not in lines[at]:
                    lines[at] = recall.with_marker(lines[at], card.id)

    @contextmanager
    def _lines_of(self, path: str) -> Iterator[tuple[Page, list[str]]]:
        """Yield a note and its lines with their ends, and save what is done to those."""
        vault = Vault(self.root)
        with vault.writing() as writer:
            if not (page := read_page(vault, path)):
                raise Changed(self.root / path)
            lines = re.split("(?<=\n)|(?<=\r)(?!\n)", page.text)
            yield page, lines
            if (text := "".join(lines)) != page.text:
                writer.replace(path, text, expected=page.text)
        self.refresh(only=[path])

    def _in_note(self, card: StudyCard, page: Page) -> StudyCard:
        same = [now for now in self._find(page) if replace(now.card, id=card.id) == card.card]
        if not same:
            raise Changed(self.root / card.path)
        return min(same, key=lambda now: (now.id != card.id, abs(now.line - card.line)))

    def _derive(self, file: int, page: Page) -> None:
        for found in self._find(page):
            card, place = found.card, (found.section, found.line, found.end, found.correction)
            self._db.run(
                "INSERT INTO cards VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(file, card.id, card.front, card.back, json.dumps(card.hints), *place),
                *(found.answer_digest, card.id),
            )
            self._new_markers.add(card.id)

    def _settle(self) -> None:
        """A card that was copied to another note and rewritten there is a card of its own."""
        markers, self._new_markers = self._new_markers, set()
        markers.update(m for (m,) in self._db.rows("SELECT marker FROM cards WHERE id != marker"))
        self._db.run("UPDATE cards SET id = marker WHERE id != marker")
        for (marker,) in self._db.rows(
            "SELECT marker FROM cards CROSS JOIN files ON files.id = file "
            "WHERE marker IN (SELECT value FROM json_each(?)) AND listed "
            "GROUP BY marker HAVING min(front || back) != max(front || back)",
            json.dumps(list(markers)),
        ):
            self._tell_apart(marker)

    def _tell_apart(self, marker: str) -> None:
        rows = self._db.rows(
            "SELECT cards.rowid, identity, section, front, back FROM cards "
            "JOIN files ON files.id = file WHERE marker = ? AND listed ORDER BY path",
            marker,
        )

        def claim(row: Any) -> tuple[bool, bool]:
            """The original is in the note where it was reviewed, or else still in a section."""
            _, note, section, *_ = row
            return any(card.id == marker for card in self._ledger.cards_of(note)), bool(section)

        original = max(rows, key=claim)
        for number, note, _, front, back in rows:
            if (front, back) != tuple(original[-2:]):
                own_id = digest(f"{note} {marker}", 12)
                self._db.run("UPDATE cards SET id = ? WHERE rowid = ?", own_id, number)

    def _find(self, page: Page) -> Iterator[StudyCard]:
        placed = [(p, found) for p in page.passages for found in _placed_in(p)]
        corrections = {
            passage.corrects: passage.id for passage in page.passages if passage.corrects
        }
        note = page.head.identity
        cards = self._identified([found.card for _, found in placed], note)
        for card, (passage, (_, first, end)) in zip(cards, placed, strict=True):
            yield StudyCard(
                *(passage.imported_card or recall.restored(card), note, page.topic, page.path),
                *(passage.id, passage.line + first, passage.line + end),
                *(corrections.get(passage.id, ""), _answer_digest(card.back)),
            )

    def _identified(self, cards: list[Card], note: str) -> list[Card]:
        """A person's own card has no marker, so it is known by its likeness to what we saw."""
        marked = [card.id for card in cards if card.id]
        if len(set(marked)) == len(cards):
            return cards
        known = self._ledger.cards_of(note)
        reviewed = {card.id: card for card in known}
        ids: dict[int, str] = {}
        for marker in dict.fromkeys(marked):
            # A copied line repeats its marker. The one most like the reviewed card keeps it.
            holders = [position for position, card in enumerate(cards) if card.id == marker]
            if old := reviewed.get(marker):
                holders.sort(key=lambda position: -recall.likeness(cards[position], old))
            ids[holders[0]] = marker
        unmarked = [position for position in range(len(cards)) if position not in ids]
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
            f"correction, answer_digest FROM {tables} ON files.id = file WHERE {test} "
            "AND listed AND ? IN ('', topic) ORDER BY folder, name, line LIMIT ?",
            *(*values, topic, limit),
        )
        found = {
            card_id: StudyCard(Card(front, back, card_id, tuple(json.loads(hints))), *place)
            for front, back, card_id, hints, *place in rows
        }
        return list(found.values())


def _placed_in(passage: Passage) -> list[recall.Placed]:
    if card := passage.imported_card:  # it is the whole section, but for the heading
        lines = passage.text.rstrip().split("\n")
        first = next((at for at, line in enumerate(lines) if line[:2] in ("- ", "* ", "+ ")), 0)
        return [recall.Placed(card, first, len(lines))]
    return list(recall.cards_in(passage.text))


def _answer_digest(back: str) -> str:
    """A formatter changes emphasis, escapes, spacing and bare addresses, but not the answer."""
    plain = back.replace("__", "**").replace("_", "*").replace("\\", "")
    plain = re.sub(r"<(https?://[^\s<>]*)>", r"\1", plain)
    return digest("".join(plain.split()), 16)
