"""Reviewing cards, tending them, and looking at the gaps that reviews have shown."""

from __future__ import annotations

from collections import deque
from operator import attrgetter
from typing import NamedTuple

from study_note.catalogue.note_cards import StudyCard
from study_note.domain.values import Card
from study_note.study import card_edits
from study_note.study.deck import Deck
from study_note.study.ledger import GOOD, Gap, GapKind, Rating
from study_note.text.errors import UsageError
from study_note.vault import layout
from study_note.vault.page import read_page

# What a person says of their own answer: no idea, wrong, vague, right or easy.
GRADES: dict[int, tuple[Rating, GapKind | None]] = {
    0: (1, "missing"),
    1: (1, "wrong"),
    2: (2, "vague"),
    3: (3, None),
    4: (4, None),
}


class OpenGap(NamedTuple):
    gap: Gap
    right_days: int  # since its card was last missed


class Summary(NamedTuple):
    asked: int
    right_at_once: int
    still_due: int
    next_due_in: float | None  # seconds
    open_gaps: int


def due_cards(deck: Deck, topic: str) -> list[StudyCard]:
    return deck.due(deck.topic_named(topic))


def card_named(deck: Deck, card_id: str) -> StudyCard:
    if not (cards := deck.cards.among([card_id])):
        raise UsageError("card.unknown", card=card_id)
    return cards[0]


def rate(
    deck: Deck, card: StudyCard, grade: int, *, via: str, words: str, second_try: bool
) -> float:
    """Return when the card is next due."""
    rating, gap = GRADES[grade]
    return deck.rate(card, rating, via=via, gap=gap, words=words, second_try=second_try)


def open_gaps(deck: Deck, topic: str) -> list[OpenGap]:
    gaps = sorted(deck.open_gaps(deck.topic_named(topic)), key=attrgetter("topic", "card"))
    return [OpenGap(gap, len(deck.ledger.right_days(gap.card))) for gap in gaps]


def change_card(deck: Deck, card: StudyCard, new: Card | None) -> None:
    """Rewrite a card in its note, or with None, take it out."""
    deck.remember(card)  # so that its text outlives a drop, and its history an edit
    if new != card.card:
        card_edits.rewrite(deck.cards, card, new)


def merge_cards(deck: Deck, card: StudyCard, twin: StudyCard) -> StudyCard:
    """Make one card of two, with the history of both, and return it.

    The one in the person's own file stays, since we cannot take it out. Otherwise `card` does.
    """
    kept, spare = (twin, card) if card.is_in_our_note > twin.is_in_our_note else (card, twin)
    deck.merge(spare, into=kept)
    if spare.is_in_our_note:
        card_edits.rewrite(deck.cards, spare, None)
    return kept


def as_it_is_now(deck: Deck, card: StudyCard) -> StudyCard | None:
    deck.catalogue.refresh(thorough=True)
    return next(iter(deck.cards.among([card.id])), None)


def correction_of(deck: Deck, card: StudyCard) -> str:
    """Return the conclusion of the correction that has suspended a card."""
    page = read_page(deck.catalogue.vault, card.path)
    passages = page.passages if page else []
    return layout.conclusion_of("".join(p.text for p in passages if p.id == card.correction))


class ReviewSession:
    """One pass through the cards. A card that is missed comes once more, at the end."""

    def __init__(self, deck: Deck, topic: str, *, gaps: bool) -> None:
        self._deck, self._topic, self._gaps = deck, deck.topic_named(topic), gaps
        self._right_at_once: dict[str, bool] = {}
        self.queue: deque[StudyCard] = deque()

    def corrected_cards(self) -> list[StudyCard]:
        """These wait until the person keeps or drops them, which is best done before `begin`."""
        return self._deck.suspended(self._topic)

    def begin(self) -> None:
        self.queue.extend(self._deck.drill(self._topic, gaps=self._gaps))

    def rate(self, card: StudyCard, grade: int, words: str) -> float:
        """Return the seconds until the card is next due."""
        second_try = card.id in self._right_at_once
        due = rate(self._deck, card, grade, via="review", words=words, second_try=second_try)
        rating, _ = GRADES[grade]
        self._right_at_once.setdefault(card.id, rating >= GOOD)
        if rating == 1 and not second_try:
            self.queue.append(card)
        return due - self._deck.clock.now()

    def merge(self, card: StudyCard, twin: StudyCard) -> StudyCard:
        self.queue = deque(each for each in self.queue if each.id != twin.id)
        return merge_cards(self._deck, card, twin)

    def summary(self) -> Summary:
        deck, now = self._deck, self._deck.clock.now()
        coming = [each.due - now for each in deck.ledger.schedules().values() if each.due > now]
        return Summary(
            asked=len(self._right_at_once),
            right_at_once=sum(self._right_at_once.values()),
            still_due=len(deck.due()),
            next_due_in=min(coming, default=None),
            open_gaps=len({gap.card for gap in deck.open_gaps()}),
        )
