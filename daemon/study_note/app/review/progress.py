"""How the studying goes: days, retention, what is coming, and where it is weak."""

from __future__ import annotations

from collections import Counter
from datetime import date, timedelta
from itertools import count, takewhile
from typing import NamedTuple

from study_note.app.review.card_actions import OpenGap, latest_gaps
from study_note.catalogue.cards.note_cards import StudyCard
from study_note.study.days import start_of
from study_note.study.deck import Deck
from study_note.study.history.records import Day

_WEEKS, _MONTH = 26, 30
_WEAKEST, _MOST_LISTED = 5, 20


class WeakTopic(NamedTuple):
    name: str
    missed: int
    reviews: int


class Progress(NamedTuple):
    calendar: dict[date, int]  # reviews on each day, from a Monday until today
    streak: int
    tested: int  # learned cards that were asked in the past month
    recalled: int
    target: float
    coming: dict[date, int]  # for every day of the next month
    weak: list[WeakTopic]
    gaps: list[OpenGap]  # the latest
    open_gaps: int
    often_missed: list[tuple[StudyCard, int]]
    suspended: list[StudyCard]


def progress(deck: Deck) -> Progress:
    today, ledger = deck.today, deck.ledger
    first_monday = today - timedelta(days=today.weekday(), weeks=_WEEKS - 1)
    month_began = today - timedelta(days=_MONTH - 1)
    days = ledger.days(date.min)
    lately = [counts for day, counts in days.items() if month_began <= day <= today]
    coming = Counter(deck.coming_due(_MONTH - 1)) + Counter({today: len(deck.due())})
    return Progress(
        calendar={day: days.get(day, Day()).reviews for day in _days(first_monday, today)},
        streak=_streak(days, today),
        tested=sum(counts.tested for counts in lately),
        recalled=sum(counts.recalled for counts in lately),
        target=deck.settings.desired_retention,
        coming={day: coming[day] for day in _days(today, today + timedelta(days=_MONTH - 1))},
        weak=_weak_topics(deck, month_began),
        gaps=latest_gaps(deck, _MOST_LISTED),
        open_gaps=deck.count_open_gaps(),
        often_missed=Counter(deck.often_missed()).most_common(_MOST_LISTED),
        suspended=deck.cards.among(ledger.suspended()),
    )


def _days(first: date, last: date) -> list[date]:
    return [first + timedelta(days=number) for number in range((last - first).days + 1)]


def _streak(days: dict[date, Day], today: date) -> int:
    """Today does not break it until it is over."""
    earlier = (today - timedelta(days=back) for back in count(1))
    return (today in days) + len(list(takewhile(days.__contains__, earlier)))


def _weak_topics(deck: Deck, since: date) -> list[WeakTopic]:
    outcomes = deck.ledger.outcomes_since(start_of(since))
    in_vault = deck.cards.outline() if outcomes else {}
    counts = Counter(
        (in_vault[card].topic, is_a_miss) for card, _, is_a_miss in outcomes if card in in_vault
    )
    weak = [
        WeakTopic(topic, missed, missed + counts[topic, False])
        for (topic, is_a_miss), missed in counts.items()
        if is_a_miss
    ]
    return sorted(weak, key=lambda topic: (-topic.missed / topic.reviews, topic.name))[:_WEAKEST]
