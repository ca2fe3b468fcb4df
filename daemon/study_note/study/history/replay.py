"""From a card's events to its schedule and gaps, whatever order the events arrived in."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from operator import attrgetter
from typing import NamedTuple

import fsrs

from study_note.study.days import day_of
from study_note.study.history import intervals
from study_note.study.history.events import Event

_AGAIN, _HARD = 1, 2
_DAYS_TO_CLOSE_A_GAP = 2
_RIGHT_TO_BE_FORGIVEN = 3  # answers in a row, after which a card's misses no longer count
_LOOKED_BACK = 8  # how many reviews to search for one that is not dated later
_SAME_MOMENT = 0.001  # seconds between a review and the gap that it opened
_AT_ONE_MOMENT = {"gap": 0, "review": 1}


class Outcome(NamedTuple):
    event: Event
    day: date
    tests_recall: bool  # it was learned, and had not been seen that day
    is_a_miss: bool


@dataclass(slots=True)
class CardState:
    card: str
    memory: fsrs.Card | None = None
    answer: str = ""
    text: str = ""
    misses: int = 0  # days on which it was forgotten, since its text last changed
    right_in_a_row: int = 0
    right_days: set[date] = field(default_factory=set)  # since its latest miss or gap
    kept_despite: str | None = None
    is_suspended: bool = False
    outcomes: list[Outcome] = field(default_factory=list)
    gaps: list[Event] = field(default_factory=list)


def replay(card: str, events: Collection[Event]) -> CardState:
    """Work out a card's state. `events` include those of the cards that were merged into it."""
    state, ordered = CardState(card), _in_order(events)
    reviews = [event for event in ordered if event.kind == "review" and event.rating]
    following = dict(zip((review.id for review in reviews), reviews[1:], strict=False))
    for event in ordered:
        is_its_own = event.card == card
        if event.kind == "review" and event.rating:
            _review(state, event, following.get(event.id))
        elif event.kind == "gap" and event.gap:
            state.gaps.append(event)
            state.right_days.clear()
        elif event.kind == "scheduled" and is_its_own:
            _take_schedule(state, event)
        elif event.kind == "keep" and is_its_own:
            state.kept_despite = event.target
        elif event.kind in ("suspend", "resume") and is_its_own:
            state.is_suspended = event.kind == "suspend"
    return state


def memory_after(state: CardState, review: Event, following: Event | None = None) -> fsrs.Card:
    """Return what FSRS knows of a card once it has had this review too."""
    memory = intervals.after(state.memory, review, _days_passed(state, review, following))
    if not following:  # only the latest review's due time is ever used
        intervals.spread_due(memory, review, seed=f"{state.card} {len(state.outcomes)}")
    return memory


def owners(merges: Iterable[Event]) -> dict[str, str]:
    """Map each merged card to the one that has its history. Give the merges in order of time."""
    merged_into: dict[str, str] = {}
    for merge in merges:
        spare, kept = (merged_into.get(card, card) for card in (merge.card, merge.target))
        if kept and spare != kept:  # two computers may have merged a pair in both directions
            merged_into = {card: kept if o == spare else o for card, o in merged_into.items()}
            merged_into[spare] = kept
    return merged_into


def _in_order(events: Collection[Event]) -> list[Event]:
    """Sort the events that were not undone. A `retime` gives its target a place, not a date."""
    undone = {event.target for event in events if event.kind == "undo"}
    retimes = sorted((event for event in events if event.kind == "retime"), key=lambda e: -e.at)
    places = {event.target: event.at for event in retimes}

    def order(event: Event) -> tuple[float, int, str]:
        place = places.get(event.id) or event.place or event.at
        return place, _AT_ONE_MOMENT.get(event.kind, 2), event.id

    return sorted((event for event in events if event.id not in undone), key=order)


def _days_passed(state: CardState, review: Event, following: Event | None) -> int:
    """Count the days since the review before. Where clocks disagree, the shorter span counts."""
    earlier = [each for each in state.outcomes[-_LOOKED_BACK:] if each.event.at <= review.at]
    if not earlier:
        return 0
    previous = max(earlier, key=attrgetter("event.at"))
    if following and previous.event.at <= following.at < review.at:
        review = following
    return intervals.days_between(previous.event, previous.day, review)


def _review(state: CardState, event: Event, following: Event | None) -> None:
    day, is_a_miss = event.day or day_of(event.at), _is_a_miss(state, event)
    is_first_today = not state.outcomes or state.outcomes[-1].day != day
    is_learned = bool(state.memory and state.memory.state == fsrs.State.Review)
    state.memory = memory_after(state, event, following)
    state.outcomes.append(Outcome(event, day, is_learned and is_first_today, is_a_miss))
    if event.card == state.card:
        state.answer = event.answer or state.answer
        if event.text and state.text and event.text != state.text:
            state.misses = 0
        state.text = event.text or state.text

    if is_a_miss:
        state.right_days.clear()
        state.right_in_a_row = 0
        state.misses += event.rating == _AGAIN and is_first_today
    elif not event.second_try:
        state.right_days.add(day)
        state.right_in_a_row += is_first_today
    if state.right_in_a_row >= _RIGHT_TO_BE_FORGIVEN:
        state.misses = 0
    if len(state.right_days) >= _DAYS_TO_CLOSE_A_GAP:
        state.gaps = [
            gap if gap.closed_at else replace(gap, closed_at=event.at) for gap in state.gaps
        ]


def _is_a_miss(state: CardState, review: Event) -> bool:
    """Whether a review is a miss: Again, or in old history, a Hard that opened a gap."""
    if review.rating == _HARD and state.gaps:
        return abs(state.gaps[-1].at - review.at) < _SAME_MOMENT
    return review.rating == _AGAIN


def _take_schedule(state: CardState, event: Event) -> None:
    """Apply a `scheduled` event, which sets the due time and perhaps the FSRS state."""
    if not state.memory or event.due is None:
        return
    state.answer = event.answer or state.answer
    state.memory.due = datetime.fromtimestamp(event.due, UTC)
    if event.memory:
        phase, step, state.memory.stability, state.memory.difficulty = event.memory
        state.memory.state = fsrs.State(phase)
        state.memory.step = None if state.memory.state == fsrs.State.Review else step or 0
