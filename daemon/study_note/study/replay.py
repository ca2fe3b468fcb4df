"""From a card's events to its schedule and gaps. The order that they came in does not matter."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from functools import cache
from typing import NamedTuple

import fsrs

from study_note.study.events import Event

_DAYS_TO_CLOSE_A_GAP = 2
_RIGHT_TO_BE_FORGIVEN = 3  # answers in a row, after which a card's misses no longer count
_AT_ONE_MOMENT = {"gap": 0, "review": 1}


class Outcome(NamedTuple):
    event: Event
    day: date
    tests_recall: bool  # it was learned, and had not been seen that day


@dataclass(slots=True)
class CardState:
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
    """`events` include those of the cards that were merged into this one."""
    state = CardState()
    for event in _in_order(events):
        is_its_own = event.card == card
        if event.kind == "review" and event.rating:
            _review(state, event, is_its_own)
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


def after(memory: fsrs.Card | None, rating: int, at: float, retention: float) -> fsrs.Card:
    before, moment = memory or fsrs.Card(card_id=1), datetime.fromtimestamp(at, UTC)
    if before.last_review and before.last_review > moment:  # the clock was ahead then
        before = replace(before, last_review=moment)
    return _scheduler(retention).review_card(before, fsrs.Rating(rating), moment)[0]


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
    undone = {event.target for event in events if event.kind == "undo"}
    retimes = sorted((event for event in events if event.kind == "retime"), key=lambda e: -e.at)
    true_times = {event.target: event.at for event in retimes}
    standing = (
        replace(event, at=true_times[event.id]) if event.id in true_times else event
        for event in events
        if event.id not in undone
    )
    return sorted(standing, key=lambda e: (e.at, _AT_ONE_MOMENT.get(e.kind, 2), e.id))


def _review(state: CardState, event: Event, is_its_own: bool) -> None:
    day = date.fromtimestamp(event.at)
    is_first_today = not state.outcomes or state.outcomes[-1].day != day
    is_learned = bool(state.memory and state.memory.state == fsrs.State.Review)
    state.outcomes.append(Outcome(event, day, is_learned and is_first_today))
    state.memory = after(state.memory, event.rating, event.at, event.retention)
    if is_its_own:
        state.answer = event.answer or state.answer
        if event.text and state.text and event.text != state.text:
            state.misses = 0
        state.text = event.text or state.text

    if event.rating < fsrs.Rating.Good:
        state.right_days.clear()
        state.right_in_a_row = 0
        state.misses += event.rating == 1 and is_first_today
    elif not event.second_try:
        state.right_days.add(day)
        state.right_in_a_row += is_first_today
    if state.right_in_a_row >= _RIGHT_TO_BE_FORGIVEN:
        state.misses = 0
    if len(state.right_days) >= _DAYS_TO_CLOSE_A_GAP:
        state.gaps = [
            gap if gap.closed_at else replace(gap, closed_at=event.at) for gap in state.gaps
        ]


def _take_schedule(state: CardState, event: Event) -> None:
    """A schedule that was worked out before history became events stays as it was."""
    if not state.memory or event.due is None:
        return
    state.answer = event.answer or state.answer
    state.memory.due = datetime.fromtimestamp(event.due, UTC)
    if event.memory:
        phase, step, state.memory.stability, state.memory.difficulty = event.memory
        state.memory.state = fsrs.State(phase)
        state.memory.step = None if state.memory.state == fsrs.State.Review else step or 0


@cache
def _scheduler(retention: float) -> fsrs.Scheduler:
    """With no random spread, so that every computer works out the same day."""
    return fsrs.Scheduler(desired_retention=retention, enable_fuzzing=False)
