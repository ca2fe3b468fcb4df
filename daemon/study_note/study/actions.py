"""What a person does to a card, written as events."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, get_args

import fsrs

from study_note.catalogue.note_cards import StudyCard
from study_note.study import replay
from study_note.study.events import Event, as_via, new_id
from study_note.study.ledger import Ledger
from study_note.study.records import FAR_AHEAD, GapKind, Rating
from study_note.system.clock import Clock

_INSTANT = 0.001


class Actions:
    def __init__(self, ledger: Ledger, clock: Clock, retention: float) -> None:
        self._ledger, self._clock, self._retention = ledger, clock, retention

    def intervals(self, card: StudyCard) -> dict[Rating, float]:
        """Say in how many seconds each rating would bring the card back."""
        stored, now = self._ledger.memory_of(card.id), self._clock.now()
        memory = fsrs.Card.from_json(stored) if stored else None
        return {
            rating: round(replay.after(memory, rating, now, self._retention).due.timestamp() - now)
            for rating in get_args(Rating)
        }

    def rate(
        self,
        card: StudyCard,
        rating: Rating,
        via: str,
        gap: GapKind | None,
        words: str,
        *,
        second_try: bool,
    ) -> list[str]:
        """Return the ids of its events."""
        facts = {"rating": rating, "via": as_via(via), "second_try": second_try}
        digests = {"answer": card.answer_digest, "text": card.text_digest}
        *retimes, review = self._now(card, "review", retention=self._retention, **facts, **digests)
        gaps = [Event(new_id(), card.id, review.at, "gap", gap=gap)] if gap else []
        self._ledger.record([*retimes, *gaps, review], [(each, words) for each in gaps])
        return [event.id for event in (*gaps, review)]

    def note_gap(self, card: StudyCard, kind: GapKind, words: str) -> None:
        events = self._now(card, "gap", gap=kind)
        self._ledger.record(events, [(events[-1], words)])

    def undo(self, card: StudyCard, events: list[str]) -> None:
        *retimes, undo = self._now(card, "undo")
        self._ledger.record([*retimes, *(replace(undo, id=new_id(), target=e) for e in events)])

    def keep(self, card: StudyCard) -> None:
        """Ask it again, though its section was corrected."""
        self._ledger.record(self._now(card, "keep", target=card.correction))

    def suspend(self, card: StudyCard) -> None:
        self._ledger.record(self._now(card, "suspend"))

    def resume(self, card: StudyCard) -> None:
        self._ledger.record(self._now(card, "resume"))

    def merge(self, card: StudyCard, into: StudyCard) -> None:
        """Schedule one card as if it had been asked whenever either was, and retire the other."""
        self._ledger.remember(into.card, into.note, into.topic)
        self._ledger.record(self._now(card, "merge", target=into.id))

    def _now(self, card: StudyCard, kind: str, **fields: Any) -> list[Event]:
        """Return an event that comes after all the card's others, whatever the clock has done.

        Before it come any that give a true time to events from a clock that was far ahead.
        """
        self._ledger.remember(card.card, card.note, card.topic)
        earlier, now = self._ledger.events_of(card.id), self._clock.now()
        retimed = {event.target for event in earlier if event.kind == "retime"}
        times = [event.at + _INSTANT for event in earlier if event.at <= now + FAR_AHEAD]
        at, events = max([now, *times]), []
        for event in sorted(earlier, key=lambda event: event.at):
            if event.at > now + FAR_AHEAD and event.id not in retimed:
                events.append(Event(new_id(), card.id, at, "retime", target=event.id))
                at += _INSTANT
        return [*events, Event(new_id(), card.id, at, kind, **fields)]
