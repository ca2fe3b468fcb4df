"""Rating cards, tending them, and looking at the gaps that reviews have shown."""

from __future__ import annotations

from operator import attrgetter
from typing import NamedTuple

from study_note.catalogue.cards import Subset
from study_note.catalogue.note_cards import StudyCard
from study_note.domain.values import Card
from study_note.study import card_edits
from study_note.study.deck import Deck, Rated
from study_note.study.records import Gap, GapKind, Rating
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


def due_cards(deck: Deck, topic: str) -> list[StudyCard]:
    return deck.due(Subset(deck.topic_named(topic)))


def card_named(deck: Deck, card_id: str) -> StudyCard:
    if not (cards := deck.cards.among([card_id])):
        raise UsageError("card.unknown", card=card_id)
    return cards[0]


def rate(
    deck: Deck, card: StudyCard, grade: int, *, via: str, words: str, second_try: bool
) -> Rated:
    rating, gap = GRADES[grade]
    return deck.rate(card, rating, via=via, gap=gap, words=words, second_try=second_try)


def open_gaps(deck: Deck, topic: str) -> list[OpenGap]:
    gaps = sorted(deck.open_gaps(deck.topic_named(topic)), key=attrgetter("topic", "card"))
    return [OpenGap(gap, deck.ledger.right_days(gap.card)) for gap in gaps]


def change_card(deck: Deck, card: StudyCard, new: Card | None) -> None:
    """Rewrite a card in its note, or with None, take it out."""
    if not card.is_in_our_note:
        raise UsageError("card.not_ours")
    if new and not (new.front.strip() and new.back.strip()):
        raise UsageError("card.empty")
    deck.remember(card)  # so that its text outlives a drop, and its history an edit
    if new != card.card:
        card_edits.rewrite(deck.cards, card, new)
        deck.catalogue.refresh()


def merge_cards(deck: Deck, card: StudyCard, twin: StudyCard) -> StudyCard:
    """Make one card of two, with the history of both, and return it.

    The one in the person's own file stays, since we cannot take it out. Otherwise `card` does.
    """
    kept, spare = (twin, card) if card.is_in_our_note > twin.is_in_our_note else (card, twin)
    deck.actions.merge(spare, into=kept)
    if spare.is_in_our_note:
        change_card(deck, spare, None)
    return kept


def resume_card(deck: Deck, card_id: str) -> None:
    deck.actions.resume(card_named(deck, card_id))


def correction_of(deck: Deck, card: StudyCard) -> str:
    """Return the conclusion of the correction that has suspended a card."""
    page = read_page(deck.catalogue.vault, card.path)
    passages = page.passages if page else []
    return layout.conclusion_of("".join(p.text for p in passages if p.id == card.correction))
