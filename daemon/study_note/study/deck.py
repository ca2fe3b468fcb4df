"""Which cards to ask, and what an answer does to a card's schedule and gaps."""

from __future__ import annotations

from datetime import UTC, date, datetime

from study_note.catalogue.cards import CardIndex
from study_note.catalogue.files import Catalogue
from study_note.catalogue.note_cards import StudyCard
from study_note.domain.values import Card, digest
from study_note.study.ledger import Gap, GapKind, Ledger, Rating, Review
from study_note.system.clock import Clock
from study_note.text.messages import Message


class Deck:
    """It shows the vault as the catalogue last saw it. With `briefly`, not all of a large one."""

    def __init__(
        self,
        catalogue: Catalogue,
        ledger: Ledger,
        clock: Clock,
        *,
        new_per_day: int,
        briefly: bool = False,
    ) -> None:
        self.catalogue, self.ledger, self.clock = catalogue, ledger, clock
        self.cards = CardIndex(catalogue, ledger.cards_of, briefly=briefly)
        self._new_per_day = new_per_day

    def due(self, topic: str = "") -> list[StudyCard]:
        """Return the longest overdue first, then as many new cards as today still takes."""
        schedules, now = self.ledger.schedules(), self.clock.now()
        suspended = {card.id for card in self.suspended()}
        reviewed = self.cards.among(schedules.keys() - suspended, topic)
        due = [card for card in reviewed if schedules[card.id].is_due(now, card.answer_digest)]
        due.sort(key=lambda card: schedules[card.id].due)

        today = self.clock.today()
        first_days = (date.fromtimestamp(each.first_reviewed) for each in schedules.values())
        room = max(self._new_per_day - sum(day == today for day in first_days), 0)
        return due + self.cards.other_than(schedules.keys() | suspended, topic, room)

    def problems(self) -> list[Message]:
        """Name the notes whose cards could not be read."""
        self.cards.read_new_notes()
        return self.catalogue.problems()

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
        current = []
        for gap in gaps:
            if card := cards.get(gap.card):
                current.append(gap._replace(topic=card.topic, question=card.card.front))
            elif not gap.note:
                current.append(gap)
        return [gap for gap in current if topic.casefold() in ("", gap.topic.casefold())]

    def topic_named(self, typed: str) -> str:
        """A gap that came up with no card may have a topic that no note has."""
        if typed and self.open_gaps(typed) and not self.catalogue.paths(typed):
            return typed
        return self.catalogue.topic_named(typed)

    def remember(self, card: StudyCard) -> int:
        return self.ledger.remember(card.card, card.note, card.topic)


def _cardless(question: str, topic: str) -> StudyCard:
    return StudyCard(Card(question, "", digest(f"gap {question}", 12)), note="", topic=topic)
