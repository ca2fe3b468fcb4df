"""One pass through the cards, in a terminal or a browser."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from typing import Literal, NamedTuple

from study_note.app.review import card_actions
from study_note.app.review.card_actions import Grade
from study_note.catalogue.cards.note_cards import StudyCard
from study_note.study.card_edits import CardEdit, EditedSince
from study_note.study.days import day_of, start_of
from study_note.study.deck import Deck, Subset, Waiting
from study_note.study.history.records import Rating
from study_note.text.errors import UsageError
from study_note.text.messages import Message

__all__ = ["StudyCard"]

# Which cards a session asks. "": the due ones, or all of a topic or tag. "due": only the due ones.
# "gaps": those with open gaps. "new": the new cards past the day's limit.
Kind = Literal["", "due", "gaps", "new"]

_LEARN_AHEAD_SECONDS = 20 * 60  # a card that is due again within this comes back in the session


class CurrentCard(NamedTuple):
    """The card being asked, with its state in the session."""

    card: StudyCard
    is_corrected: bool  # it waits to be kept or dropped, and is not rated
    is_second_try: bool
    misses: int  # if it keeps being missed, and should be rewritten
    last_review: float
    words: str  # what was typed for an answer that has just been undone


class Prospect(NamedTuple):
    """When a card would come back after a rating."""

    when: Message
    is_within_the_session: bool


class Summary(NamedTuple):
    asked: int
    right_at_once: int
    missed: list[StudyCard]
    still_due: int
    next_due: Message | None
    open_gaps: int
    waiting: Waiting


class _Step(NamedTuple):
    """One thing that the person did, with what it takes to undo it."""

    shown: StudyCard
    undone: Message  # the message to show after undoing it
    changed: StudyCard  # the card that its events and its edit are about
    events: list[str]
    edit: CardEdit | None = None
    grade: Grade | None = None
    was_corrected: bool = False
    words: str = ""  # the answer that was typed


class ReviewSession:
    """A review session. Corrected sections' cards come first, and a card returns until learned.

    `deck` may be replaced between calls, as it is when the settings change.
    """

    def __init__(
        self, deck: Deck, topic: str, tag: str = "", *, exam: str = "", kind: Kind = "", via: str
    ) -> None:
        self.deck, self.kind, self._via = deck, kind, via
        self.wanted = Subset(
            deck.topic_named(topic), tag.strip(), exam and deck.agenda.named(exam).name
        )
        self.moves = 0  # counts the steps, so that a repeated form is ignored
        self._began_at = deck.clock.now()
        self._steps: list[_Step] = []
        self._queue = deque(deck.corrected(self.wanted) if kind in ("", "due") else ())
        self._corrected = {card.id for card in self._queue}
        self._learning: dict[str, tuple[float, StudyCard]] = {}  # with when each is due
        self._has_begun = False
        self._taken_back: _Step | None = None
        self._known_reviews: dict[str, float] = {}

    @property
    def left(self) -> int:
        return len(self._queue) + len(self._learning)

    @property
    def done(self) -> int:
        return sum(step.grade is not None for step in self._steps)

    @property
    def can_undo(self) -> bool:
        return bool(self._steps)

    def current(self) -> CurrentCard | None:
        """Return the card to ask now, skipping any that was answered or removed elsewhere."""
        while self._queue or self._refill():
            if card := self._if_still_asked(self._queue[0]):
                self._queue[0] = card
                misses = self.deck.often_missed(card.id).get(card, 0)
                is_corrected, last_review = card.id in self._corrected, self._last_review(card)
                undone = self._taken_back
                words = undone.words if undone and undone.shown.id == card.id else ""
                is_second_try = self._was_answered(card)
                return CurrentCard(card, is_corrected, is_second_try, misses, last_review, words)
            self._queue.popleft()
        return None

    def cards_ahead(self) -> list[StudyCard]:
        """List the cards that have not been asked yet, in their order."""
        return [*self._queue, *(() if self._has_begun else self._chosen_cards())]

    def suspended_cards(self) -> list[StudyCard]:
        """List the suspended cards of the session's topic, or of every topic."""
        cards = card_actions.suspended_cards(self.deck)
        return [card for card in cards if self.wanted.topic in ("", card.topic)]

    def take_over(self, card_id: str, last_review: float) -> bool:
        """Continue with the card that a lost session showed. False if it was answered since."""
        if card_id not in self._corrected:
            self._begin()
        queued = (card for card in self._queue if card.id == card_id)
        card = next(queued, None) or self.deck.cards.with_id(card_id)
        if not card or not self._as_it_is_now(card) or self._last_review(card) != last_review:
            return False
        self._bring_up(card)
        return True

    def next_times(self) -> dict[Rating, Message]:
        """Say, for each rating, when the card would come back."""
        return {rating: each.when for rating, each in prospects(self.deck, self._queue[0]).items()}

    def rate(self, grade: Grade, words: str) -> Message:
        """Save an answer, and say when the card comes back."""
        card = self._queue[0]
        due, events = card_actions.rate(
            self.deck, card, grade, via=self._via, words=words, second_try=self._was_answered(card)
        )
        self._note_review(card)
        now = self.deck.clock.now()
        if _is_within_the_session(due, now):
            self._learning[card.id] = due, card
        self._go_on(
            _Step(card, Message("review.answer_undone"), card, events, grade=grade, words=words)
        )
        stabilities = self.deck.ledger.stabilities([card.id]) if self.deck.has_exams else []
        returns = _return_of(self.deck, card, due, stabilities[0][1]) if stabilities else due
        return in_words(returns, now)

    def undo(self) -> Message:
        """Take back the latest step, bring its card up again, and say what was taken back."""
        if not self._steps:
            raise UsageError("review.nothing_to_undo")
        step = self._steps[-1]
        if step.edit:
            try:
                card_actions.undo_change(self.deck, step.edit)
            except EditedSince as error:  # keep the later edit, and let earlier steps be undone
                step = step._replace(undone=error.message)
        self.deck.actions.undo(step.changed, step.events)
        self._steps.pop()
        self._corrected |= {step.shown.id} if step.was_corrected else set()
        self._bring_up(step.shown)
        self._taken_back = step
        self.moves += 1
        return step.undone

    def skip(self) -> None:
        self._go_on(None)

    def keep(self) -> None:
        card = self._queue[0]
        self._go_on(_Step(card, Message("review.keep_undone"), card, self.deck.actions.keep(card)))

    def suspend(self) -> None:
        card = self._queue[0]
        events = self.deck.actions.suspend(card)
        self._go_on(_Step(card, Message("review.suspend_undone"), card, events))

    def drop(self, version: str) -> None:
        """Take the card out of its note. Raises `CardChanged` unless it is still at `version`."""
        card = card_actions.card_as_shown(self.deck, self._queue[0].id, version)
        edit = card_actions.change_card(self.deck, card, None)
        self._go_on(_Step(card, Message("review.drop_undone"), card, [], edit))

    def edit(self, card_id: str, version: str, front: str, back: str) -> None:
        """Rewrite a card, which also keeps a corrected one. Saving it twice is no error.

        Raises `CardChanged` unless it is still at `version`.
        """
        card = card_actions.card_named(self.deck, card_id)
        new, edit = replace(card.card, front=front, back=back), None
        if new != card.card:
            edit = card_actions.change_card(
                self.deck, card_actions.card_as_shown(self.deck, card_id, version), new
            )
        step = _Step(card, Message("review.edit_undone"), card, [], edit)
        if card.id in self._corrected and self._queue[0].id == card.id:
            self._go_on(step._replace(events=self.deck.actions.keep(card)))
        elif edit:
            self._steps.append(step)
            self.moves += 1

    def twins(self) -> list[StudyCard]:
        """Return the cards that ask the same as the current one, and are not asked for that."""
        return self.deck.cards.among(self.deck.twins.same_as(self._queue[0].id))

    def part(self, twin_id: str) -> None:
        """Have a twin of the current card asked on its own from now on."""
        card, others = self._queue[0], self.deck.twins.same_as(twin_id)
        if card.id in others:
            twin = card_actions.card_named(self.deck, twin_id)
            events = self.deck.actions.part(twin, others)
            self._steps.append(_Step(card, Message("review.part_undone"), twin, events))
            self.moves += 1

    def summary(self) -> Summary:
        deck, answers = self.deck, [step for step in self._steps if step.grade]
        first_tries = {step.shown.id: step for step in reversed(answers)}.values()
        missed = [step.shown for step in first_tries if step.grade and step.grade.gap]
        still_asked, next_due = map(self._as_it_is_now, reversed(missed)), deck.next_due()
        return Summary(
            asked=len(first_tries),
            right_at_once=len(first_tries) - len(missed),
            missed=list(filter(None, still_asked)),
            still_due=len(deck.due()),
            next_due=in_words(next_due, deck.clock.now()) if next_due else None,
            open_gaps=deck.count_open_gaps(),
            waiting=deck.waiting(),
        )

    def _go_on(self, step: _Step | None) -> None:
        """Move past the current card. A learning card that has come due is asked next."""
        card, self._taken_back = self._queue.popleft(), None
        if step:
            self._steps.append(step._replace(was_corrected=card.id in self._corrected))
        self._corrected.discard(card.id)
        self.moves += 1
        self._bring_back_learning(until=self.deck.clock.now())

    def _refill(self) -> bool:
        """Fill the empty queue with the day's cards, or else the next learning card, due or not."""
        self._begin()
        if not self._queue:
            self._bring_back_learning(until=float("inf"))
        return bool(self._queue)

    def _begin(self) -> None:
        """Queue the day's cards, once. This happens after the corrected cards are dealt with."""
        if not self._has_begun:
            self._has_begun, self._began_at = True, self.deck.clock.now()
            self._queue.extend(self._chosen_cards())

    def _chosen_cards(self) -> list[StudyCard]:
        if self.kind == "new":
            return self.deck.unseen()
        if self.kind == "due":
            return [card for card in self.deck.due() if self.wanted.topic in ("", card.topic)]
        return self.deck.drill(self.wanted, gaps=self.kind == "gaps")

    def _bring_back_learning(self, until: float) -> None:
        if self._learning:
            due, card = min(self._learning.values(), key=lambda pair: pair[0])
            if due <= until:
                del self._learning[card.id]
                self._queue.appendleft(card)

    def _bring_up(self, card: StudyCard) -> None:
        self._learning.pop(card.id, None)
        self._queue = deque([card, *(other for other in self._queue if other.id != card.id)])
        self._note_review(card)

    def _if_still_asked(self, queued: StudyCard) -> StudyCard | None:
        card = self._as_it_is_now(queued)
        return None if not card or self._was_answered_elsewhere(card) else card

    def _as_it_is_now(self, card: StudyCard) -> StudyCard | None:
        """Read a card again. None if it is gone or set aside."""
        if card.id not in self._corrected and card.id in self.deck.set_aside():
            return None
        return self.deck.cards.with_id(card.id) if card.path else card

    def _was_answered(self, card: StudyCard) -> bool:
        return any(step.grade and step.shown.id == card.id for step in self._steps)

    def _was_answered_elsewhere(self, card: StudyCard) -> bool:
        last = self._last_review(card)
        is_since = self._began_at <= last <= self.deck.clock.now() + 1
        return is_since and last != self._known_reviews.get(card.id)

    def _note_review(self, card: StudyCard) -> None:
        self._known_reviews[card.id] = self._last_review(card)

    def _last_review(self, card: StudyCard) -> float:
        schedule = self.deck.ledger.schedules([card.id]).get(card.id)
        return schedule.last_reviewed if schedule else 0


def prospects(deck: Deck, card: StudyCard) -> dict[Rating, Prospect]:
    """Say, for each rating, when a card would come back."""
    now = deck.clock.now()
    return {
        rating: Prospect(
            in_words(_return_of(deck, card, due, stability), now), _is_within_the_session(due, now)
        )
        for rating, (due, stability) in deck.actions.due_times(card).items()
    }


def in_words(due: float, now: float) -> Message:
    """Say when a card comes back: in study days, or if it is being learned, in minutes."""
    seconds, days = due - now, (day_of(due) - day_of(now)).days
    if days > 0 and (_is_a_whole_day(due) or seconds > _LEARN_AHEAD_SECONDS):
        return Message("in_days", days=days)
    if seconds >= 0.95 * 3600:
        return Message("in_hours", hours=round(seconds / 3600))
    return Message("in_minutes", minutes=max(round(seconds / 60), 1))


def _return_of(deck: Deck, card: StudyCard, due: float, stability: float) -> float:
    """Return when a card comes back: when it is due, or earlier for an exam."""
    early = deck.has_exams and deck.agenda.return_day(card.id, stability, due)
    return start_of(early) if early else due


def _is_within_the_session(due: float, now: float) -> bool:
    return due - now <= _LEARN_AHEAD_SECONDS and not _is_a_whole_day(due)


def _is_a_whole_day(due: float) -> bool:
    """Whether a due time is the start of a study day, as a learned card's is."""
    return due == start_of(day_of(due))
