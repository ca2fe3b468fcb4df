"""The week at a glance: what was learned, asked again and missed, and what is coming due."""

from __future__ import annotations

from collections import Counter
from datetime import date
from typing import NamedTuple

from study_note.app.library.concept_map import Entry, weakest
from study_note.catalogue.cards.note_cards import StudyCard
from study_note.catalogue.concepts.concept_index import concepts_of
from study_note.catalogue.links.link_index import LinkIndex
from study_note.catalogue.search.passages import PassageIndex, Place
from study_note.study.days import start_of_week
from study_note.study.deck import Deck
from study_note.text.dates import local_time_of

__all__ = ["Place"]

_DAYS_AHEAD, _WEAKEST = 7, 5


class AskedAgain(NamedTuple):
    place: Place
    before: Place


class Missed(NamedTuple):
    card: StudyCard
    times: int


class Digest(NamedTuple):
    first_day: date
    last_day: date
    learned: list[Place]
    asked_again: list[AskedAgain]
    reviews: int
    missed: list[Missed]  # most often first
    due_now: int
    coming_due: dict[date, int]


class ConceptsOfTheWeek(NamedTuple):
    learned: list[tuple[str, int]]  # each with its number of new or changed sections
    weak: list[Entry]


def concepts_of_the_week(deck: Deck) -> ConceptsOfTheWeek:
    concepts = concepts_of(deck.catalogue)
    touched = set(PassageIndex(deck.catalogue).ids_touched_since(start_of_week(deck.today)))
    learned = Counter({concept.name: len(concept.main & touched) for concept in concepts.all})
    return ConceptsOfTheWeek((+learned).most_common(), weakest(deck, _WEAKEST))


def digest(deck: Deck, most_missed: int | None = None) -> Digest:
    began_at, today = start_of_week(deck.today), deck.today
    learned = PassageIndex(deck.catalogue).touched_since(began_at)
    index, asked_again = LinkIndex(deck.catalogue), []
    for repeat in deck.asked_again():
        place, before = index.place_of(repeat.section, repeat.path), index.place_of(repeat.earlier)
        if place and before:
            asked_again.append(AskedAgain(place, before))

    outcomes = deck.ledger.outcomes_since(began_at)
    misses = Counter(card for card, _, is_a_miss in outcomes if is_a_miss)
    often = dict(misses.most_common(most_missed))
    missed = [Missed(card, often[card.id]) for card in deck.cards.among(often)]
    return Digest(
        first_day=local_time_of(began_at).date(),
        last_day=today,
        learned=learned,
        asked_again=asked_again,
        reviews=len(outcomes),
        missed=sorted(missed, key=lambda each: -each.times),
        due_now=len(deck.due()),
        coming_due=deck.coming_due(_DAYS_AHEAD),
    )
