"""Which cards to ask, and what an answer does to a card's schedule and gaps."""

from __future__ import annotations

from collections.abc import Collection
from datetime import UTC, date, datetime
from typing import Self

from study_note.config.places import Places
from study_note.config.settings import Settings
from study_note.domain.values import Card, digest
from study_note.study.cards import Cards, StudyCard
from study_note.study.ledger import Gap, GapKind, Ledger, Rating, Review
from study_note.system.clock import Clock


class Deck:
    """Opening it catches up with the vault; only briefly, if given the notes to `suspect`."""

    def __init__(
        self,
        places: Places,
        settings: Settings,
        clock: Clock | None = None,
        *,
        suspect: Collection[str] | None = None,
    ) -> None:
        self.clock, self._new_per_day = clock or Clock(), settings.new_cards_per_day
        self.ledger = Ledger(places.study, self.clock)
        self.cards = Cards(places, settings.notes_dir, self.ledger)
        try:
            if suspect is None:
                self.cards.refresh()
            else:
                self.cards.refresh_briefly(suspect)
        except BaseException:
            self.__exit__()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cards.close()
        self.ledger.close()

    def due(self, topic: str = "") -> list[StudyCard]:
        """The longest overdue first, then as many new cards as today still takes."""
        schedules, now = self.ledger.schedules(), self.clock.now()
        suspended = {card.id for card in self.suspended()}
        due = [
            card
            for card in self.cards.among(schedules.keys() - suspended, topic)
            if schedules[card.id].due <= now or schedules[card.id].answer != card.answer_digest
        ]
        today = self.clock.today()
        begun = sum(date.fromtimestamp(s.first_reviewed) == today for s in schedules.values())
        room = max(self._new_per_day - begun, 0)
        new = self.cards.other_than(schedules.keys() | suspended, topic, room)
        return sorted(due, key=lambda card: schedules[card.id].due) + new

    def drill(self, topic: str = "", *, gaps: bool = False) -> list[StudyCard]:
        """What is due; or, on demand, a topic's cards or the open gaps, whether due or not."""
        suspended = {card.id for card in self.suspended()}
        if gaps:
            missed = {gap.card: gap for gap in self.open_gaps(topic) if gap.card not in suspended}
            cardless = (gap for gap in missed.values() if not gap.note)
            return self.cards.among(missed) + [_cardless(g.question, g.topic) for g in cardless]
        due = self.due(topic)
        if not topic:
            return due
        others = self.ledger.schedules().keys() - suspended - {card.id for card in due}
        return due + self.cards.among(others, topic)

    def suspended(self, topic: str = "") -> list[StudyCard]:
        """The cards of corrected sections, until the person keeps or drops them."""
        kept = self.ledger.kept()
        return [
            card for card in self.cards.corrected(topic) if kept.get(card.id) != card.correction
        ]

    def keep(self, card: StudyCard) -> None:
        self.remember(card)
        self.ledger.keep(card.id, card.correction)

    def rate(
        self,
        card: StudyCard,
        rating: Rating,
        *,
        via: str,
        gap: GapKind | None,
        words: str = "",
        second_try: bool = False,
    ) -> float:
        """Save an answer at once, and return when the card is next due.

        A second try comes after the answer was shown, so it does not count towards closing a gap.
        """
        import fsrs

        now = self.clock.now()
        with self.ledger.transaction():
            number, state = self.remember(card), self.ledger.schedule_of(card.id)
            before = fsrs.Card.from_json(state) if state else fsrs.Card(card_id=number)
            moment = datetime.fromtimestamp(now, UTC)
            if before.last_review:  # the clock may have been ahead then
                before.last_review = min(before.last_review, moment)
            after, _ = fsrs.Scheduler().review_card(before, fsrs.Rating(rating), moment)
            if gap:
                self.ledger.add_gap(card.id, gap, words, now)
            review, due = Review(card.id, now, rating, via), after.due.timestamp()
            self.ledger.add_review(
                review, after.to_json(), due, card.answer_digest, second_try=second_try
            )
        return due

    def note_gap(self, card: StudyCard, kind: GapKind, words: str) -> None:
        self.remember(card)
        self.ledger.add_gap(card.id, kind, words, self.clock.now())

    def note_cardless_gap(self, question: str, topic: str, kind: GapKind, words: str) -> None:
        self.note_gap(_cardless(question, topic), kind, words)

    def open_gaps(self, topic: str = "") -> list[Gap]:
        """A gap follows its card through edits and moves, and is set aside with a dropped one."""
        gaps = [gap for gap in self.ledger.gaps() if not gap.closed_at]
        cards = {card.id: card for card in self.cards.among({gap.card for gap in gaps})}
        current = [
            gap._replace(topic=card.topic, question=card.card.front) if card else gap
            for gap in gaps
            if (card := cards.get(gap.card)) or not gap.note
        ]
        return [gap for gap in current if topic.casefold() in ("", gap.topic.casefold())]

    def topic_named(self, typed: str) -> str:
        """A gap that came up with no card may have a topic that no note has."""
        if typed and self.open_gaps(typed) and not self.cards.paths(typed):
            return typed
        return self.cards.topic_named(typed)

    def remember(self, card: StudyCard) -> int:
        return self.ledger.remember(card.card, card.note, card.topic)


def _cardless(question: str, topic: str) -> StudyCard:
    return StudyCard(Card(question, "", digest(f"gap {question}", 12)), note="", topic=topic)
