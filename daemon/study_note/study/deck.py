"""Which cards to ask, and what an answer does to a card's schedule and gaps."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from study_note.catalogue.cards.card_index import CardIndex, Repeat
from study_note.catalogue.cards.note_cards import StudyCard
from study_note.catalogue.cards.twins import TwinIndex
from study_note.catalogue.files import Catalogue
from study_note.config.settings import Settings
from study_note.domain.values import Card, digest
from study_note.study.days import day_of, start_of, start_of_week
from study_note.study.history.ledger import Ledger
from study_note.study.history.records import Gap, GapKind, Rating
from study_note.study.plan import Choice, DayPlan, Planner
from study_note.study.twins import Twins
from study_note.system import file_stamps
from study_note.system.clock import Clock
from study_note.text.messages import Message
from study_note.vault.disk.walk import CONCEPTS, EXAMS

if TYPE_CHECKING:
    from study_note.study.actions import Actions
    from study_note.study.exams.agenda import Agenda


class Subset(NamedTuple):
    topic: str = ""
    tag: str = ""  # or any name of a concept
    exam: str = ""


EVERY_CARD = Subset()
_MOST_COMPARED = 300  # of a day's cards, at a time


class _Basis(NamedTuple):
    """What a day's plan is made from."""

    notes: object
    twins: int
    history: object
    day: date
    new_per_day: int
    exams: object  # their files, and the choices that decide what covers their items


# For each open catalogue: the versions that its cached plans are valid for, and the plans.
_plans: WeakKeyDictionary[Catalogue, tuple[_Basis, dict[Subset, DayPlan]]] = WeakKeyDictionary()
_twins: WeakKeyDictionary[Catalogue, tuple[_Basis, Twins]] = WeakKeyDictionary()


class Rated(NamedTuple):
    due: float
    events: list[str]  # to undo it


class Waiting(NamedTuple):
    """The cards that today leaves out."""

    new: int  # past the day's limit
    limit: int

    def messages(self) -> list[Message]:
        return [Message("review.new_waiting", cards=self.new, limit=self.limit)] if self.new else []


class Deck:
    """The vault's cards, as the catalogue last saw them, with their schedules and gaps.

    With `briefly` and no history, only part of a large vault is read: enough for one day.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        ledger: Ledger,
        settings: Settings,
        clock: Clock,
        *,
        briefly: bool = False,
    ) -> None:
        self.catalogue, self.ledger, self.settings, self.clock = catalogue, ledger, settings, clock
        self.cards = CardIndex(catalogue, ledger.cards_of, briefly=briefly and not ledger.version)
        self._twin_index = TwinIndex(catalogue)
        self._planner = Planner(self.cards, ledger, clock)
        self._compared_at: object = None  # the version of the notes
        self._agenda: tuple[object, Agenda] | None = None
        self.notice_exams()
        self._with_open_gaps: tuple[_Basis | None, list[str]] = None, []

    @cached_property
    def actions(self) -> Actions:
        # Imported late, to save an idle daemon's memory.
        from study_note.study.actions import Actions

        return Actions(self.ledger, self.clock, self.settings.desired_retention)

    @property
    def today(self) -> date:
        return day_of(self.clock.now())

    def due(self, wanted: Subset = EVERY_CARD) -> list[StudyCard]:
        return self._plan(wanted).due(self.clock.now())

    def waiting(self) -> Waiting:
        plan = self._plan(EVERY_CARD)
        if plan.unseen is None:
            plan.unseen = (
                len(plan.outline.keys() - plan.accounted_for)
                if plan.outline
                else self.cards.count_other_than(plan.accounted_for)
            )
        return Waiting(plan.unseen, self.settings.new_cards_per_day)

    def drill(self, wanted: Subset = EVERY_CARD, *, gaps: bool = False) -> list[StudyCard]:
        """Return what is due. For a topic, a tag or the gaps, return all cards, due or not."""
        only = self.ids_in(wanted)
        if gaps:
            missed = {gap.card: gap for gap in self.open_gaps(wanted.topic)}
            with_no_card = [self._cardless_of(gap) for gap in missed.values() if gap.has_no_card]
            cards = self.cards.among(missed if only is None else missed.keys() & only)
            return cards + ([] if wanted.tag or wanted.exam else with_no_card)
        if only is not None and self.find_twins_of(only):
            only = self.ids_in(wanted)
        due = self.due(wanted)
        others = (
            (set() if wanted.exam else only or set()) - self.set_aside() - {card.id for card in due}
        )
        return due + self.cards.among(others)

    def ids_in(self, wanted: Subset) -> set[str] | None:
        """Name a subset's cards, each by its lead, which may lie outside it. None: every card."""
        limits = [self.cards.ids_in_topic(wanted.topic)] if wanted.topic else []
        if wanted.tag:
            from study_note.catalogue.search.scope import passages_tagged  # saves the daemon memory

            limits.append(self.cards.ids_of(passages_tagged(self.catalogue, wanted.tag)))
        if wanted.exam:
            limits.append(self.agenda.cards_of(self.agenda.named(wanted.exam)))
        return set.intersection(*map(self.twins.leads_of, limits)) if limits else None

    @property
    def has_exams(self) -> bool:
        return bool(self._exams)

    @property
    def agenda(self) -> Agenda:
        from study_note.study.exams.agenda import Agenda  # only a vault with an exam loads this
        from study_note.vault.study import exam_files

        basis = self.cards.version(), self._exams
        if not self._agenda or self._agenda[0] != basis:
            exams, problems = exam_files.read_all(self.catalogue.vault)
            self._agenda = basis, Agenda(self, exams, problems)
        return self._agenda[1]

    def notice_exams(self) -> None:
        """Take in the changes to the exams' files. A long-lived deck does so before each use."""
        vault = self.catalogue.vault
        paths = [f"{EXAMS}/{name}" for name in vault.names_in(EXAMS)]
        paths += [f"{CONCEPTS}/{name}" for name in vault.names_in(CONCEPTS)] if paths else []
        self._exams = tuple((path, file_stamps.stamp(vault.root / path)) for path in paths)

    @property
    def twins(self) -> Twins:
        basis = self._basis()
        if self.catalogue not in _twins or _twins[self.catalogue][0] != basis:
            left_out = {*(card.id for card in self.corrected()), *self.ledger.merged()}
            _twins[self.catalogue] = basis, Twins(self._twin_index, self.ledger, left_out)
        return _twins[self.catalogue][1]

    def find_twins_of(self, cards: Collection[str]) -> bool:
        """Compare some cards with all the others, and return whether that found a new twin."""
        return self._twin_index.compare(list(cards)[:_MOST_COMPARED])

    def find_every_twin(self) -> None:
        """Compare all the cards now. In a large vault, they otherwise wait until they are due."""
        self.cards.read_new_notes()
        self._twin_index.compare_new(every_card=True)

    def unseen(self) -> list[StudyCard]:
        """Return the new cards that today's limit leaves out."""
        return self.cards.other_than(self._plan(EVERY_CARD).accounted_for)

    def coming_due(self, days: int, only: Collection[str] | None = None) -> dict[date, int]:
        """Count, for today and so many more days, the cards that are not due yet but will be."""
        today, due_now = self.today, {card.id for card in self.due()}
        ends = [start_of(today + timedelta(days=ahead + 1)) for ahead in range(days + 1)]
        counts, ahead = Counter[int](), 0
        for card, due in self.due_between(-1, ends[-1] - 0.001):
            while due >= ends[ahead]:
                ahead += 1
            if card not in due_now and (only is None or card in only):
                counts[ahead] += 1
        return {today + timedelta(days=ahead): counts[ahead] for ahead in sorted(counts)}

    def next_due(self) -> float | None:
        """Return when the next card comes due, of those that are still asked."""
        return next((due for _, due in self.due_between(self.clock.now(), math.inf)), None)

    def due_between(self, after: float, until: float) -> Iterator[tuple[str, float]]:
        """Yield the cards that come due then and are still asked, each with its time, in order."""
        coming = self.ledger.coming_due(after, until)
        in_vault, set_aside = self.cards.outline() if coming else {}, self.set_aside()
        return ((card, due) for card, due in coming if card in in_vault and card not in set_aside)

    def asked_again(self) -> list[Repeat]:
        """Return the questions of the past week that had been asked before."""
        began_at = start_of_week(self.today)
        return [each for each in self.cards.repeats() if each.at >= began_at]

    def problems(self) -> list[Message]:
        """Name the notes and the files of history that could not be read."""
        self.cards.read_new_notes()
        of_exams = self.agenda.problems if self.has_exams else []
        return self.catalogue.problems() + self.ledger.problems() + of_exams

    def corrected(self, wanted: Subset = EVERY_CARD) -> list[StudyCard]:
        """The cards of corrected sections, until the person keeps or drops them."""
        kept = self.ledger.kept()
        waiting = [card for card in self.cards.corrected() if kept.get(card.id) != card.correction]
        only = self.ids_in(wanted) if waiting else None
        return [card for card in waiting if only is None or card.id in only]

    def set_aside(self) -> set[str]:
        """The cards that are not asked: corrected, suspended, merged, or the same as another."""
        corrected = (card.id for card in self.corrected())
        return {*corrected, *self.ledger.suspended(), *self.ledger.merged(), *self.twins.spares}

    def often_missed(self, only: str = "") -> dict[StudyCard, int]:
        """Count the misses of the cards that keep being missed, and have not been rewritten."""
        missed = self.ledger.often_missed(only)
        cards = self.cards.among(missed) if missed else []
        return {c: missed[c.id][0] for c in cards if missed[c.id][1] in ("", c.text_digest)}

    def rate(
        self,
        card: StudyCard,
        rating: Rating,
        *,
        via: str,
        gap: GapKind | None,
        words: str = "",
        second_try: bool = False,
    ) -> Rated:
        """Save an answer at once.

        A second try comes after the answer was shown, so it does not count towards closing a gap.
        """
        self.cards.read_new_notes()  # first, so that the history is not locked meanwhile
        with self.ledger.transaction():
            plans, twins = self._current_plans(), self.twins
            events = self.actions.rate(card, rating, via, gap, words, second_try=second_try)
            owner = self.ledger.merged().get(card.id, card.id)
            due, basis = self.ledger.schedules([owner])[owner].due, self._basis()
        # An answer to one of a plan's cards changes nothing else in that plan.
        still_true = {key: plan for key, plan in plans.items() if card.id in plan.due_at}
        for plan in still_true.values():
            plan.due_at[card.id] = due
        _plans[self.catalogue] = basis, still_true
        if card.id not in twins.spares:
            _twins[self.catalogue] = basis, twins
        return Rated(due, events)

    def note_cardless_gap(self, card: StudyCard, kind: GapKind, words: str) -> None:
        """Record a miss on a question that is in no note. An answer that is known stays."""
        known = self.ledger.remembered(card.id)
        with_answer = replace(card, card=known[0]) if known and not card.card.back else card
        self.actions.note_gap(with_answer, kind, words)

    def gaps(
        self, *, only_open: bool = False, of_cards: Collection[str] | None = None
    ) -> list[Gap]:
        """List the gaps, oldest first, each with its card's current topic and question.

        With `only_open`, the gaps of dropped cards are left out.
        """
        gaps = self.ledger.gaps(only_open=only_open, of_cards=of_cards)
        cards = {card.id: card for card in self.cards.among({gap.card for gap in gaps})}
        current = []
        for gap in gaps:
            if card := cards.get(gap.card):
                gap = gap._replace(topic=card.topic, question=card.card.front, note=card.note)
            if card or gap.has_no_card or not only_open:
                current.append(gap)
        return current

    def open_gaps(self, topic: str = "") -> list[Gap]:
        """List the open gaps that a drill would ask: not those of the cards that are set aside."""
        set_aside = self.set_aside()
        gaps = (gap for gap in self.gaps(only_open=True) if gap.card not in set_aside)
        return [gap for gap in gaps if topic.casefold() in ("", gap.topic.casefold())]

    def cards_with_open_gaps(self) -> list[str]:
        """Name the cards of `open_gaps` without reading them, the latest missed first."""
        basis = self._basis()
        if self._with_open_gaps[0] != basis:  # a page asks several times
            cards = self.ledger.cards_with_open_gaps()
            in_vault, set_aside = self.cards.outline() if cards else {}, self.set_aside()
            present = (card for card, has_no_card in cards if has_no_card or card in in_vault)
            self._with_open_gaps = basis, [card for card in present if card not in set_aside]
        return self._with_open_gaps[1]

    def count_open_gaps(self) -> int:
        return len(self.cards_with_open_gaps())

    def topic_named(self, typed: str) -> str:
        """Find the topic that a person means, including one that only a cardless gap has."""
        if typed and self.open_gaps(typed) and not self.catalogue.paths(typed):
            return typed
        return self.catalogue.topic_named(typed)

    def remember(self, card: StudyCard) -> int:
        return self.ledger.remember(card.card, card.note, card.topic)

    def _cardless_of(self, gap: Gap) -> StudyCard:
        known = self.ledger.remembered(gap.card)
        return cardless(gap.question, known[0].back if known else "", gap.topic)

    def _plan(self, wanted: Subset) -> DayPlan:
        while wanted not in (plans := self._current_plans()):
            new_per_day = 0 if wanted.exam else self.settings.new_cards_per_day
            for_exams = self.agenda.added_today() if self.has_exams else []
            choice = Choice(self.ids_in(wanted), self.set_aside(), new_per_day, for_exams)
            plan = self._planner.plan(choice, self.twins.lead_of)
            if not self.find_twins_of([card.id for card in plan.cards]):
                plans[wanted] = plan
                break
        return plans[wanted]

    def _current_plans(self) -> dict[Subset, DayPlan]:
        basis = self._basis()
        made_from, plans = _plans.get(self.catalogue, (basis, {}))
        if made_from != basis:
            only_notes_differ = made_from._replace(notes=basis.notes, twins=basis.twins) == basis
            old = plans.get(EVERY_CARD) if only_notes_differ and not basis.exams else None
            kept = old and self._planner.kept(old, self.set_aside())
            plans = {EVERY_CARD: kept} if kept else {}
        _plans[self.catalogue] = basis, plans
        return plans

    def _basis(self) -> _Basis:
        notes, new_per_day = self.cards.version(), self.settings.new_cards_per_day
        if notes != self._compared_at:
            self._twin_index.compare_new()
            self._compared_at = notes
        twins = self._twin_index.count()
        return _Basis(notes, twins, self.ledger.version, self.today, new_per_day, self._exams)


def cardless(question: str, answer: str, topic: str) -> StudyCard:
    return StudyCard(Card(question, answer, digest(f"gap {question}", 12)), note="", topic=topic)
