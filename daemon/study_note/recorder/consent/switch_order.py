"""Ordering `on` and `off` by when they were sent: a frozen daemon may get them in any order."""

from __future__ import annotations

import asyncio
import math
import time
from collections import defaultdict

from study_note.domain.values import Conversation
from study_note.text.errors import StudyNoteError


class SwitchOrder:
    def __init__(self) -> None:
        self.locks: dict[Conversation, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._on_sent_at: dict[Conversation, float] = {}
        self._off_sent_at: dict[Conversation, float] = {}

    def admit_on(self, conversation: Conversation, sent_at: float, patience: float) -> None:
        """Refuse a consent that a later `off` has overtaken, or whose sender has given up."""
        self.require_no_later_off(conversation, sent_at)
        if time.time() - sent_at > patience:
            raise StudyNoteError("command.too_late")
        self._on_sent_at[conversation] = sent_at

    def require_no_later_off(self, conversation: Conversation, sent_at: float) -> None:
        if sent_at <= _if_past(self._off_sent_at.get(conversation)):
            raise StudyNoteError("command.later_off_won")

    def note_off(self, conversation: Conversation, sent_at: float) -> None:
        self._off_sent_at[conversation] = sent_at

    def was_switched_on_after(self, conversation: Conversation, sent_at: float) -> bool:
        return sent_at < _if_past(self._on_sent_at.get(conversation))


def _if_past(moment: float | None) -> float:
    """Return a moment, or minus infinity if it is unset or in the future after a clock change."""
    return moment if moment and moment <= time.time() else -math.inf
