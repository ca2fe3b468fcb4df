"""The week at a glance: what was learned, asked again and missed, and what is coming due."""

from __future__ import annotations

from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple

from study_note.catalogue.links import LinkIndex
from study_note.catalogue.note_cards import StudyCard
from study_note.catalogue.passages import PassageIndex, Place
from study_note.study.deck import Deck
from study_note.study.ledger import GOOD

_DAYS_AHEAD = 7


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


def digest(deck: Deck) -> Digest:
    began_at, today = deck.week_began_at(), deck.clock.today()
    learned = PassageIndex(deck.catalogue).touched_since(began_at)
    index, asked_again = LinkIndex(deck.catalogue), []
    for repeat in deck.asked_again():
        place, before = index.place_of(repeat.section, repeat.path), index.place_of(repeat.earlier)
        if place and before:
            asked_again.append(AskedAgain(place, before))

    reviews = deck.ledger.reviews(since=began_at)
    misses = Counter(review.card for review in reviews if review.rating < GOOD)
    missed = [Missed(card, misses[card.id]) for card in deck.cards.among(misses)]
    missed.sort(key=lambda each: -each.times)

    due_now = {card.id for card in deck.due()}
    return Digest(
        first_day=date.fromtimestamp(began_at),
        last_day=today,
        learned=learned,
        asked_again=asked_again,
        reviews=len(reviews),
        missed=missed,
        due_now=len(due_now),
        coming_due=_coming_due(deck, today, besides=due_now),
    )


def _coming_due(deck: Deck, today: date, besides: set[str]) -> dict[date, int]:
    schedules, now = deck.ledger.schedules(), deck.clock.now()
    days = Counter[date]()
    for card in deck.cards.among(schedules.keys() - besides - {c.id for c in deck.suspended()}):
        due = schedules[card.id].due
        # One that is due already has been held back for its twin.
        days[date.fromtimestamp(due) if due > now else today + timedelta(days=1)] += 1
    last_day = today + timedelta(days=_DAYS_AHEAD)
    return {day: cards for day, cards in sorted(days.items()) if day <= last_day}
