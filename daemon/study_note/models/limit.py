"""The daily limit on requests."""

from __future__ import annotations

import math
from datetime import date

from study_note.domain.values import Usage
from study_note.state.usage import DailyUsage
from study_note.system.clock import Clock
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message


class LimitReached(StudyNoteError):
    pass


class DailyLimit:
    """Counts requests against the daily limit, where 0 means no limit.

    Bulk work, such as an import, leaves a fifth of the limit for live turns.
    """

    def __init__(self, requests: int, usage: DailyUsage, clock: Clock) -> None:
        self._requests, self._usage, self._clock = requests, usage, clock

    def room_for_bulk(self) -> float:
        """Return how many more requests bulk work may make today."""
        limit, spent = self._limit(is_bulk=True), self._usage.on(self._clock.today())
        return math.inf if limit is None else max(limit - spent.requests, 0)

    def why_reached(self, *, is_bulk: bool) -> Message:
        if is_bulk:
            return Message("limit.reached_by_import", limit=self._requests)
        return Message("limit.reached", limit=self._requests)

    def reserve(self, *, is_bulk: bool) -> date:
        """Count a request before it is sent, and return its day. Raises `LimitReached`."""
        if not self._usage.reserve(day := self._clock.today(), self._limit(is_bulk=is_bulk)):
            raise LimitReached(self.why_reached(is_bulk=is_bulk))
        return day

    def settle(self, day: date, usage: Usage | None) -> None:
        """Count a reserved request's tokens, or with None, take it back: it was never sent."""
        if usage is None:
            self._usage.refund(day)
        elif usage != Usage():
            self._usage.count_tokens(day, usage)

    def _limit(self, *, is_bulk: bool) -> int | None:
        if not self._requests:
            return None
        return self._requests * 4 // 5 if is_bulk else self._requests
