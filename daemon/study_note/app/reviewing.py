"""One pass through the cards, in a terminal or a browser."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace
from typing import NamedTuple

from study_note.app import studying
from study_note.catalogue.cards import Subset
from study_note.catalogue.note_cards import StudyCard
from study_note.study.deck import Deck
from study_note.study.records import GOOD
from study_note.text.errors import UsageError
from study_note.text.messages import Message
from study_note.vault import tags


class Turn(NamedTuple):
    """The card that is up."""

    card: StudyCard
    is_corrected: bool  # it waits to be kept or dropped, and is not rated
    is_second_try: bool
    misses: int  # if it keeps being missed, and should be rewritten


class Summary(NamedTuple):
    asked: int
    right_at_once: int
    missed: list[StudyCard]
    still_due: int
    next_due_in: float | None  # seconds
    open_gaps: int


class _Answer(NamedTuple):
    card: StudyCard
    grade: int
    events: list[str]


class ReviewSession:
    """The cards of corrected sections come first. A card that is missed comes again, at the end."""

    def __init__(self, deck: Deck, topic: str, tag: str = "", *, gaps: bool, via: str) -> None:
        self._deck, self._via = deck, via
        self._wanted, self._gaps = Subset(deck.topic_named(topic), tags.as_typed(tag)), gaps
        self._began_at = deck.clock.now()
        self._answers: list[_Answer] = []
        self._queue = deque(deck.corrected(self._wanted))
        self._has_begun = False
        self._known_reviews: dict[str, float] = {}

    @property
    def left(self) -> int:
        return len(self._queue)

    @property
    def done(self) -> int:
        return len(self._answers)

    def current(self) -> Turn | None:
        """Pass over a card that is gone, or that was answered elsewhere in the meantime."""
        while self._queue or self._begin():
            if (card := self._as_it_is_now(self._queue[0])) and not self._was_answered_elsewhere(
                card
            ):
                self._queue[0] = card
                misses = self._deck.often_missed(card.id).get(card, 0)
                return Turn(card, not self._has_begun, self._was_answered(card), misses)
            self._queue.popleft()
        return None

    def intervals(self) -> dict[int, float]:
        """Say, for each grade, in how many seconds the card would come back."""
        by_rating = self._deck.actions.intervals(self._queue[0])
        return {grade: by_rating[rating] for grade, (rating, _) in studying.GRADES.items()}

    def rate(self, grade: int, words: str) -> float:
        """Return the seconds until the card is next due."""
        card = self._queue[0]
        second_try = self._was_answered(card)
        due, events = studying.rate(
            self._deck, card, grade, via=self._via, words=words, second_try=second_try
        )
        self._queue.popleft()
        self._answers.append(_Answer(card, grade, events))
        self._note_review(card)
        if studying.GRADES[grade][0] == 1 and not second_try:
            self._queue.append(card)
        return round(due - self._deck.clock.now())

    def undo(self) -> None:
        """Take back the latest answer, and bring its card up again."""
        if not self._answers:
            raise UsageError("review.nothing_to_undo")
        card, _, events = self._answers[-1]
        self._deck.actions.undo(card, events)
        self._answers.pop()
        self._note_review(card)
        self._queue = deque([card, *(other for other in self._queue if other.id != card.id)])

    def skip(self) -> None:
        self._queue.popleft()

    def keep(self) -> None:
        self._deck.actions.keep(self._queue.popleft())

    def suspend(self) -> None:
        self._deck.actions.suspend(self._queue.popleft())

    def drop(self) -> None:
        studying.change_card(self._deck, self._queue[0], None)
        self._queue.popleft()

    def edit(self, front: str, back: str) -> None:
        """Editing a corrected card keeps it."""
        card = self._queue[0]
        studying.change_card(self._deck, card, replace(card.card, front=front, back=back))
        if not self._has_begun and self.current():
            self.keep()

    def twin(self) -> StudyCard | None:
        return self._deck.twin_of(self._queue[0])

    def merge(self) -> None:
        if twin := self.twin():
            kept = studying.merge_cards(self._deck, self._queue[0], twin)
            merged = (self._queue[0].id, twin.id)
            self._queue = deque([kept, *(card for card in self._queue if card.id not in merged)])
            self._note_review(kept)

    def summary(self) -> Summary:
        deck, now = self._deck, self._deck.clock.now()
        first_tries = {answer.card.id: answer for answer in reversed(self._answers)}.values()
        missed = [each.card for each in first_tries if studying.GRADES[each.grade][0] < GOOD]
        coming = deck.ledger.coming_due(now, math.inf, most=1)
        return Summary(
            asked=len(first_tries),
            right_at_once=len(first_tries) - len(missed),
            missed=missed[::-1],
            still_due=len(deck.due()),
            next_due_in=coming[0][1] - now if coming else None,
            open_gaps=deck.count_open_gaps(),
        )

    def _begin(self) -> bool:
        """The day's cards are chosen once the corrected ones are settled."""
        if not self._has_begun:
            self._has_begun, self._began_at = True, self._deck.clock.now()
            self._queue.extend(self._deck.drill(self._wanted, gaps=self._gaps))
        return bool(self._queue)

    def _as_it_is_now(self, card: StudyCard) -> StudyCard | None:
        return next(iter(self._deck.cards.among([card.id])), None) if card.path else card

    def _was_answered(self, card: StudyCard) -> bool:
        return any(answer.card.id == card.id for answer in self._answers)

    def _was_answered_elsewhere(self, card: StudyCard) -> bool:
        last = self._last_review(card)
        is_since = self._began_at <= last <= self._deck.clock.now() + 1
        return is_since and last != self._known_reviews.get(card.id)

    def _note_review(self, card: StudyCard) -> None:
        self._known_reviews[card.id] = self._last_review(card)

    def _last_review(self, card: StudyCard) -> float:
        schedule = self._deck.ledger.schedules([card.id]).get(card.id)
        return schedule.last_reviewed if schedule else 0


def in_words(seconds: float) -> Message:
    """Say when a card comes back."""
    if seconds >= 0.95 * 86400:
        return Message("in_days", days=round(seconds / 86400))
    if seconds >= 0.95 * 3600:
        return Message("in_hours", hours=round(seconds / 3600))
    return Message("in_minutes", minutes=max(round(seconds / 60), 1))
