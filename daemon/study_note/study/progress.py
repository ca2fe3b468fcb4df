"""The figures that show how studying goes, for the web app and the exported site alike.

With `only`, a figure covers just the cards that have those ids.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from datetime import date, timedelta
from typing import NamedTuple

from study_note.study.days import day_of, start_of
from study_note.study.deck import Deck

MONTH = 30  # days
_WEAKEST = 5


class DueDay(NamedTuple):
    day: date
    total: int
    missed: int = 0


class WeakTopic(NamedTuple):
    name: str
    missed: int
    reviews: int
    gaps: int  # cards that have an open gap


def days_from(first: date, number: int) -> list[date]:
    return [first + timedelta(days=ahead) for ahead in range(number)]


def past_days(deck: Deck, number: int, only: Collection[str]) -> list[DueDay]:
    """Count the reviews and the misses of each of the last days, today included."""
    days = days_from(deck.today - timedelta(days=number - 1), number)
    outcomes = (each for each in deck.ledger.outcomes_since(start_of(days[0])) if each[0] in only)
    counts = Counter((day_of(at), is_a_miss) for _, at, is_a_miss in outcomes)
    return [DueDay(day, counts[day, True] + counts[day, False], counts[day, True]) for day in days]


def coming_days(deck: Deck, number: int, only: Collection[str] | None = None) -> list[DueDay]:
    """Count the cards that come due on each of the next days. Today has those that are due now."""
    counts = Counter(deck.coming_due(number - 1, only))
    counts[deck.today] += sum(only is None or card.id in only for card in deck.due())
    return [DueDay(day, counts[day]) for day in days_from(deck.today, number)]


def weak_topics(deck: Deck, only: Collection[str] | None = None) -> list[WeakTopic]:
    """Return the topics with the largest share of misses in the past month."""
    if not (outcomes := deck.ledger.outcomes_since(start_of(deck.today - timedelta(MONTH - 1)))):
        return []
    in_vault = deck.cards.outline()

    def is_counted(card: str) -> bool:
        return card in in_vault and (only is None or card in only)

    counts = Counter(
        (in_vault[c].topic, is_a_miss) for c, _, is_a_miss in outcomes if is_counted(c)
    )
    gaps = Counter(in_vault[card].topic for card in deck.cards_with_open_gaps() if is_counted(card))
    weak = (
        WeakTopic(topic, missed, missed + counts[topic, False], gaps[topic])
        for (topic, is_a_miss), missed in counts.items()
        if is_a_miss
    )
    return sorted(weak, key=lambda topic: (-topic.missed / topic.reviews, topic.name))[:_WEAKEST]
