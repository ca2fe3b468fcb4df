"""The result of reading a file of questions."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple
from unicodedata import normalize

from study_note.domain.values import Card, digest
from study_note.text.messages import Message

NO_ANSWER = Message("questions.no_answer")
NO_QUESTION = Message("questions.no_question")
STRAY = Message("questions.stray")
CLOZE = Message("questions.cloze")
ONE_SIDED = Message("questions.one_sided")


class Unused(NamedTuple):
    line: int  # from 1
    last_line: int
    reason: Message


class QuestionSet:
    def __init__(self, title: str) -> None:
        self.title = " ".join(title.split())
        self.cards: list[Card] = []
        self.unused: list[Unused] = []
        self._line_of: dict[str, int] = {}

    def add(self, lines: tuple[int, int], front: str, back: str, hints: list[str]) -> None:
        card_id = _id_of(self.title, front)
        if first := self._line_of.get(card_id):
            repeats = Message("questions.repeated", first=first)
            self.unused.append(Unused(*lines, repeats))
        else:
            self._line_of[card_id] = lines[0]
            self.cards.append(Card(front, back, card_id, tuple(filter(None, hints))))

    def cards_under(self, title: str) -> list[Card]:
        """Return the cards with the ids that they have in a set of this title."""
        return [replace(card, id=_id_of(title, card.front)) for card in self.cards]


def _id_of(title: str, front: str) -> str:
    # Normalise accents and spaces, so that another editor's way of saving them changes no id.
    return digest(normalize("NFC", f"{title} {front}").replace("\xa0", " "), 12)
