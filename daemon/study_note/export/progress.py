"""The figures behind the picture of progress."""

from __future__ import annotations

from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple

from study_note.catalogue.cards.card_index import Subset
from study_note.export.selection import Selection
from study_note.study.days import day_of, start_of

_DAYS_BACK, _DAYS_AHEAD, _WEAKEST = 28, 14, 4


class Day(NamedTuple):
    day: date
    total: int
    missed: int = 0


class WeakTopic(NamedTuple):
    name: str
    missed: int
    total: int
    gaps: int


class Progress(NamedTuple):
    reviews: list[Day]
    coming: list[Day]
    weak: list[WeakTopic]


def progress_of(selection: Selection) -> Progress:
    deck, today = selection.deck, selection.deck.today
    topic_of = {card.id: card.topic for card in selection.cards}
    past = [today - timedelta(days) for days in reversed(range(_DAYS_BACK))]
    ahead = [today + timedelta(days) for days in range(_DAYS_AHEAD)]
    done, missed = Counter[date | str](), Counter[date | str]()  # by day, and by topic
    for card, at, is_a_miss in deck.ledger.outcomes_since(start_of(past[0])):
        if card in topic_of:
            done.update([day_of(at), topic_of[card]])
            if is_a_miss:
                missed.update([day_of(at), topic_of[card]])

    due_now = {card.id for card in deck.due(Subset(selection.topic))}
    coming = Counter({today: len(due_now)})
    for card, schedule in deck.ledger.schedules().items():
        if card in topic_of and card not in due_now and card not in selection.suspended:
            coming[day_of(schedule.due)] += 1

    gaps = Counter(topic for topic, _ in {(gap.topic, gap.card) for gap in deck.open_gaps()})
    weak = [WeakTopic(t, missed[t], done[t], gaps[t]) for t in set(topic_of.values()) if missed[t]]
    return Progress(
        reviews=[Day(day, done[day], missed[day]) for day in past],
        coming=[Day(day, coming[day]) for day in ahead],
        weak=sorted(weak, key=lambda topic: (-topic.missed / topic.total, topic.name))[:_WEAKEST],
    )
