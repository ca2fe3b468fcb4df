"""Which cards to ask, and what an answer does to a card's schedule and gaps."""

from __future__ import annotations

from datetime import UTC, date, datetime, time, timedelta
from typing import TYPE_CHECKING

from study_note.catalogue.cards import CardIndex, Repeat
from study_note.catalogue.files import Catalogue
from study_note.catalogue.note_cards import StudyCard
from study_note.domain.values import Card, digest
from study_note.study.ledger import Gap, GapKind, Ledger, Rating, Review, Schedule
from study_note.system.clock import Clock
from study_note.text.messages import Message

if TYPE_CHECKING:
    from study_note.study.twins import Twins

_TRIES_FOR_NEW_CARDS = 5  # each replaces those that had twins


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
        """Return what was asked again, then the longest overdue, then today's share of new cards.

        Of cards that ask the same thing, a day has only one.
        """
        schedules, now, today = self.ledger.schedules(), self.clock.now(), self.clock.today()
        set_aside = self._set_aside()
        reviewed = self.cards.among(schedules.keys() - set_aside)
        due = [card for card in reviewed if schedules[card.id].is_due(now, card.answer_digest)]
        due.sort(key=lambda card: schedules[card.id].due)
        forgotten = self._forgotten(schedules)
        urgent = {c.id: c for c in (*forgotten, *due) if c.id not in set_aside and _is_in(c, topic)}

        seen = [c for c in reviewed if date.fromtimestamp(schedules[c.id].last_reviewed) == today]
        chosen = self._one_of_each(list(urgent.values()), seen)
        first_days = (date.fromtimestamp(each.first_reviewed) for each in schedules.values())
        room = max(self._new_per_day - sum(day == today for day in first_days), 0)
        passed_over = schedules.keys() | set_aside | urgent.keys()
        return chosen + self._new_cards(topic, room, passed_over, taken=seen + chosen)

    def asked_again(self) -> list[Repeat]:
        """Return the questions of the past week that had been asked before."""
        return [each for each in self.cards.repeats() if each.at >= self.week_began_at()]

    def week_began_at(self) -> float:
        """The week is today and the six days before it."""
        return datetime.combine(self.clock.today() - timedelta(days=6), time.min).timestamp()

    def twin_of(self, card: StudyCard) -> StudyCard | None:
        """Return another card that asks the same thing."""
        from study_note.catalogue.words import terms_of

        beginnings = {term.removesuffix("i") for term in terms_of(card.card.front[:300])}
        pairs = (pair for pair in self._repeated_sections() if card.section in pair)
        likely = self.cards.in_sections(set().union(*pairs)) + self.cards.with_half_of(beginnings)
        twins, set_aside = self._twins(), self._set_aside()
        return next((c for c in likely if c.id not in set_aside and twins.are(card, c)), None)

    def merge(self, card: StudyCard, into: StudyCard) -> None:
        """Schedule one card as if it had been asked whenever either was, and retire the other."""
        import fsrs

        with self.ledger.transaction():
            self.remember(card)
            state = fsrs.Card(card_id=self.remember(into))
            for review in (reviews := self.ledger.merge(card.id, into.id)):
                moment = datetime.fromtimestamp(min(review.at, self.clock.now()), UTC)
                state, _ = fsrs.Scheduler().review_card(state, fsrs.Rating(review.rating), moment)
            if reviews:
                due = state.due.timestamp()
                self.ledger.reschedule(into.id, state.to_json(), due, into.answer_digest)

    def problems(self) -> list[Message]:
        """Name the notes whose cards could not be read."""
        self.cards.read_new_notes()
        return self.catalogue.problems()

    def drill(self, topic: str = "", *, gaps: bool = False) -> list[StudyCard]:
        """What is due; or, on demand, a topic's cards or the open gaps, whether due or not."""
        suspended = self._set_aside()
        if gaps:
            missed = {gap.card: gap for gap in self.open_gaps(topic) if gap.card not in suspended}
            cardless = (gap for gap in missed.values() if not gap.note)
            return self.cards.among(missed) + [_cardless(g.question, g.topic) for g in cardless]
        due = self.due(topic)
        if not topic:
            return due
        others = self.ledger.schedules().keys() - suspended - {card.id for card in due}
        return due + self._one_of_each(self.cards.among(others, topic), due)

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

    def _set_aside(self) -> set[str]:
        return {card.id for card in self.suspended()} | self.ledger.merged().keys()

    def _forgotten(self, schedules: dict[str, Schedule]) -> list[StudyCard]:
        """Asking a thing again shows that it was forgotten, so the earlier cards are due.

        A card that was never reviewed comes forward only for a week, or an import of old
        conversations would bring hundreds.
        """
        asked_at = {each.earlier: each.at for each in self.cards.repeats()}
        if not asked_at:
            return []
        merged, lately = self.ledger.merged(), self.week_began_at()
        forgotten = []
        for card in self.cards.in_sections(asked_at):
            schedule = schedules.get(merged.get(card.id, card.id))
            again_at = min(asked_at[card.section], self.clock.now())
            if again_at > (schedule.last_reviewed if schedule else lately):
                forgotten += self.cards.among([merged[card.id]]) if card.id in merged else [card]
        return forgotten

    def _new_cards(
        self, topic: str, room: int, passed_over: set[str], taken: list[StudyCard]
    ) -> list[StudyCard]:
        chosen: list[StudyCard] = []
        for _ in range(_TRIES_FOR_NEW_CARDS):
            wanted = room - len(chosen)
            offered = self.cards.other_than(passed_over, topic, wanted) if wanted else []
            chosen += self._one_of_each(offered, taken + chosen)
            if len(offered) < wanted or not offered:
                break
            passed_over = passed_over | {card.id for card in offered}
        return chosen

    def _one_of_each(self, cards: list[StudyCard], taken: list[StudyCard]) -> list[StudyCard]:
        return self._twins().one_of_each(cards, taken) if cards else []

    def _twins(self) -> Twins:
        from study_note.study.twins import Twins  # a daemon with no cards goes without it

        return Twins(self._repeated_sections())

    def _repeated_sections(self) -> set[frozenset[str]]:
        return {frozenset((each.section, each.earlier)) for each in self.cards.repeats()}


def _is_in(card: StudyCard, topic: str) -> bool:
    return topic.casefold() in ("", card.topic.casefold())


def _cardless(question: str, topic: str) -> StudyCard:
    return StudyCard(Card(question, "", digest(f"gap {question}", 12)), note="", topic=topic)
