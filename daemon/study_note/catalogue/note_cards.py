"""The cards of one note, each with the id that it is known by."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from study_note.domain.values import Card, digest
from study_note.vault import recall
from study_note.vault.head import INCLUDED
from study_note.vault.page import Page, Passage

# Gives the cards of a note as they were when they were last reviewed or exported.
KnownCards = Callable[[str], list[Card]]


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
    def text_digest(self) -> str:
        return answer_digest(f"{self.card.front} {self.card.back}")[:8]

    @property
    def is_in_our_note(self) -> bool:
        """Only then may we change it."""
        return bool(self.path) and not self.note.startswith(INCLUDED)

    @property
    def id(self) -> str:
        return self.card.id


def cards_of(page: Page, known_cards: KnownCards) -> list[StudyCard]:
    placed = [(passage, found) for passage in page.passages for found in _placed_in(passage)]
    corrections = {passage.corrects: passage.id for passage in page.passages if passage.corrects}
    note, cards = page.head.identity, [found.card for _, found in placed]
    if len({card.id for card in cards if card.id}) < len(cards):
        cards = _identified(cards, note if page.is_ours else INCLUDED, known_cards(note))
    return [
        StudyCard(
            card=passage.imported_card or recall.restored(card),
            note=note,
            topic=page.topic,
            path=page.path,
            section=passage.id,
            line=passage.line + found.first,
            end=passage.line + found.end,
            correction=corrections.get(passage.id, ""),
            answer_digest=answer_digest(card.back),
        )
        for card, (passage, found) in zip(cards, placed, strict=True)
    ]


def _identified(cards: list[Card], seed: str, known: list[Card]) -> list[Card]:
    """Give an id to each card that has no marker, or shares one with another.

    All included files have one `seed`, so that a card keeps its id when its file is moved.
    """
    ids = _marker_holders(cards, known)
    unmarked = [position for position in range(len(cards)) if position not in ids]

    # A person's own card is recognised by its likeness to one that we saw before.
    unclaimed = [card for card in known if card.id not in ids.values()]
    pairs = [(recall.likeness(cards[at], old), at, old.id) for at in unmarked for old in unclaimed]
    for likeness, position, old_id in sorted(pairs, reverse=True):
        if likeness >= recall.SAME_CARD and old_id not in ids.values():
            ids.setdefault(position, old_id)

    for position in unmarked:
        fresh = digest(seed + cards[position].front, 12)
        while fresh in ids.values():
            fresh = digest(fresh, 12)
        ids.setdefault(position, fresh)
    return [replace(card, id=ids[position]) for position, card in enumerate(cards)]


def _marker_holders(cards: list[Card], known: list[Card]) -> dict[int, str]:
    """A copied line repeats its marker. The card that is most like the reviewed one keeps it."""
    reviewed, holders = {card.id: card for card in known}, {}
    for marker in dict.fromkeys(card.id for card in cards if card.id):
        positions = [position for position, card in enumerate(cards) if card.id == marker]
        if old := reviewed.get(marker):
            positions.sort(key=lambda position: -recall.likeness(cards[position], old))
        holders[positions[0]] = marker
    return holders


def _placed_in(passage: Passage) -> list[recall.Placed]:
    if passage.own_cards is not None:
        return list(passage.own_cards)
    if card := passage.imported_card:  # it is the whole section, but for the heading
        lines = passage.text.rstrip().split("\n")
        first = next((at for at, line in enumerate(lines) if line[:2] in ("- ", "* ", "+ ")), 0)
        return [recall.Placed(card, first, len(lines))]
    return list(recall.cards_in(passage.text))


def answer_digest(back: str) -> str:
    """A formatter changes emphasis, escapes, spacing and bare addresses, but not the answer."""
    plain = back.replace("__", "**").replace("_", "*").replace("\\", "")
    plain = re.sub(r"<(https?://[^\s<>]*)>", r"\1", plain)
    return digest("".join(plain.split()), 16)
