"""Adding and removing exams, and saying how ready the person is for one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from study_note.catalogue.concepts.concept_index import concepts_of
from study_note.catalogue.concepts.coverage import Matcher
from study_note.catalogue.search.passages import PassageIndex, Place
from study_note.study.deck import Deck
from study_note.study.exams import outlook
from study_note.study.exams.agenda import Covered
from study_note.study.exams.outlook import PlannedDay
from study_note.text import language
from study_note.text.errors import StudyNoteError, UsageError
from study_note.text.file_names import folded
from study_note.text.messages import Message
from study_note.vault.study import exam_files, outlines
from study_note.vault.study.exam_files import MOST_ITEMS, Exam

__all__ = ["Exam"]

MAX_OUTLINE_BYTES = 256 << 10
_MOST_NAME_CHARS = 100


class Added(NamedTuple):
    exam: Exam
    left_out: list[str]  # lines of the outline that are no items


class Headline(NamedTuple):
    """What today takes for an exam that is still to come."""

    name: str
    date: date
    days_left: int
    new: int
    reviews: int
    minutes: int

    @property
    def cards(self) -> int:
        return self.new + self.reviews

    @property
    def when(self) -> Message:
        if self.days_left < 0:
            return Message("exam.past", name=self.name, date=self.date)
        if not self.days_left:
            return Message("exam.today", name=self.name)
        return Message("exam.in_days", name=self.name, days=self.days_left)

    @property
    def work(self) -> Message:
        if not self.cards:
            return Message("exam.done_today")
        return Message("exam.work", cards=self.cards, new=self.new, minutes=self.minutes)


class ItemView(NamedTuple):
    title: str
    depth: int
    sections: list[Place]
    cards: int
    recall: float | None  # on the day, with no more study; None if it has no card
    concepts: list[str]
    lacking: list[str]  # its parts that no note has
    is_corrected: bool
    has_items_below: bool
    suggestions: list[str]

    @property
    def summary(self) -> Message:
        if not self.sections:
            return Message("exam.item_nothing")
        if self.recall is None:
            return Message("exam.item_no_cards", sections=len(self.sections))
        percent = round(100 * self.recall)
        return Message("exam.item", sections=len(self.sections), cards=self.cards, percent=percent)

    @property
    def needs_asking(self) -> bool:
        return not self.has_items_below and bool(self.lacking or not self.sections)

    @property
    def question(self) -> str:
        """A question to take to the chat, in the outline's language."""
        subject = ", ".join(self.lacking) if self.sections else self.title
        return Message("exam.question", subject=subject).words(language.detect(subject))


class Readiness(NamedTuple):
    headline: Headline
    path: Path
    topics: tuple[str, ...]
    cards: int
    unseen: int
    if_stopping: float
    if_following: float
    items: list[ItemView]
    plan: list[PlannedDay]

    @property
    def without_notes(self) -> float | None:
        leaves = [item for item in self.items if not item.has_items_below]
        return sum(not item.sections for item in leaves) / len(leaves) if leaves else None

    @property
    def verdict(self) -> Message:
        now, then = (round(100 * share) for share in (self.if_stopping, self.if_following))
        said = (
            Message("exam.verdict", now=now, then=then) if self.cards else Message("exam.no_cards")
        )
        if self.without_notes is None:
            return said + Message("exam.no_outline")
        return said + Message("exam.uncovered", percent=round(100 * self.without_notes))


def add(deck: Deck, name: str, day: str, topics: Sequence[str], outline: str, spoken: str) -> Added:
    name, vault = " ".join(name.split()), deck.catalogue.vault
    if not exam_files.key_of(name) or len(name) > _MOST_NAME_CHARS:
        raise UsageError("exam.bad_name", most=_MOST_NAME_CHARS)
    if len(outline.encode(errors="replace")) > MAX_OUTLINE_BYTES:
        raise too_long()
    items, left_out = outlines.read(outline)
    if outline.strip() and not items:
        raise StudyNoteError("exam.no_items")
    if len(items) > MOST_ITEMS:
        raise too_long()
    known = tuple(dict.fromkeys(map(deck.catalogue.topic_named, filter(None, topics))))
    exam = Exam(name, _date_of(day, deck.today), known, tuple(items), exam_files.path_for(name))
    with vault.writing() as writer:
        others = exam_files.read_all(vault)[0]
        taken = [
            each.path
            for each in others
            if exam_files.key_of(each.name) == exam_files.key_of(name)
            or folded(each.path) == folded(exam.path)
        ]
        if taken or vault.read(exam.path) is not None:
            raise StudyNoteError("exam.exists", name=name, path=vault.root / [*taken, exam.path][0])
        writer.replace(exam.path, exam_files.text_of(exam, spoken), expected=None)
    deck.notice_exams()
    return Added(exam, left_out)


def too_long() -> StudyNoteError:
    return StudyNoteError("exam.long_outline", kib=MAX_OUTLINE_BYTES >> 10, most=MOST_ITEMS)


def every_exam(deck: Deck) -> list[Headline]:
    return [_headline(deck, exam) for exam in deck.agenda.exams]


def problems(deck: Deck) -> list[Message]:
    return deck.agenda.problems


def coming(deck: Deck) -> list[Headline]:
    return [_headline(deck, exam) for exam in deck.agenda.coming] if deck.has_exams else []


def named(deck: Deck, typed: str) -> Exam:
    return deck.agenda.named(typed)


def has_own_words(deck: Deck, exam: Exam) -> bool:
    """Whether an exam's file holds more than what `add` could write again."""
    plain = exam._replace(items=tuple(item._replace(concepts=None) for item in exam.items))
    written = [exam_files.text_of(plain, each) for each in ("en", "zh")]
    return deck.catalogue.vault.read(exam.path) not in written


def remove(deck: Deck, exam: Exam) -> Message:
    with deck.catalogue.vault.writing() as writer:
        writer.remove(exam.path)
    deck.notice_exams()
    return Message("exam.removed", name=exam.name)


def correct_match(deck: Deck, typed: str, title: str, concepts: Sequence[str] | None) -> None:
    """Say which concepts cover an item. None lets it be matched by its words again."""
    exam, vault, known = named(deck, typed), deck.catalogue.vault, concepts_of(deck.catalogue)
    names = None if concepts is None else [known.named(each).name for each in concepts]
    title = next(
        (i.title for i in exam.items if i.title.casefold() == title.strip().casefold()), title
    )
    with vault.writing() as writer:
        old = vault.read(exam.path) or ""
        if (new := exam_files.with_concepts(old, title, names)) is None:
            raise UsageError("exam.no_item", title=title, path=vault.root / exam.path)
        writer.replace(exam.path, new, expected=old)
    deck.notice_exams()


def readiness(deck: Deck, typed: str) -> Readiness:
    exam = (agenda := deck.agenda).named(typed)
    cards, expected = agenda.cards_of(exam), outlook.outlook(deck, exam)
    memories = agenda.memories(set(cards))
    chances = dict.fromkeys(cards, 0.0) | {c: m.recall_on(exam.date) for c, m in memories.items()}
    matcher = Matcher(deck.catalogue, exam.topics) if exam.items else None
    return Readiness(
        headline=_headline(deck, exam),
        path=deck.catalogue.vault.root / exam.path,
        topics=exam.topics,
        cards=len(cards),
        unseen=len(cards) - len(memories),
        if_stopping=expected.if_stopping,
        if_following=expected.if_following,
        items=[_view(deck, each, chances, matcher) for each in agenda.items_of(exam) if matcher],
        plan=expected.plan,
    )


def as_json(ready: Readiness) -> dict[str, object]:
    def of_item(item: ItemView) -> dict[str, object]:
        counts = {"title": item.title, "sections": len(item.sections), "cards": item.cards}
        question = item.question if item.needs_asking else None
        return counts | {"recall": item.recall and round(item.recall, 3), "question": question}

    return {
        **headline_as_json(ready.headline),
        "topics": ready.topics,
        "cards": ready.cards,
        "unseen": ready.unseen,
        "recall": round(ready.if_stopping, 3),
        "recall_with_plan": round(ready.if_following, 3),
        "without_notes": ready.without_notes,
        "items": list(map(of_item, ready.items)),
        "plan": [day._asdict() | {"date": str(day.date)} for day in ready.plan],
    }


def headline_as_json(each: Headline) -> dict[str, object]:
    today = {"new": each.new, "reviews": each.reviews, "minutes": each.minutes}
    return {"name": each.name, "date": str(each.date), "days_left": each.days_left, "today": today}


def _headline(deck: Deck, exam: Exam) -> Headline:
    days_left = (exam.date - deck.today).days
    new, reviews = map(len, outlook.today_for(deck, exam)) if days_left >= 0 else (0, 0)
    minutes = outlook.minutes_for(deck, new, reviews)
    return Headline(exam.name, exam.date, days_left, new, reviews, minutes)


def _view(deck: Deck, covered: Covered, chances: dict[str, float], matcher: Matcher) -> ItemView:
    item, (passages, concepts, lacking), has_items_below = covered
    its_own = [chances[c] for c in deck.twins.leads_of(deck.cards.ids_of(passages)) if c in chances]
    return ItemView(
        title=item.title,
        depth=item.depth,
        sections=PassageIndex(deck.catalogue).places_of(sorted(passages)),
        cards=len(its_own),
        recall=sum(its_own) / len(its_own) if its_own else None,
        concepts=concepts,
        lacking=[] if has_items_below else lacking,
        is_corrected=item.concepts is not None,
        has_items_below=has_items_below,
        suggestions=[] if passages else matcher.suggestions_for(item.title),
    )


def _date_of(typed: str, today: date) -> date:
    if ahead := re.fullmatch(r"(?i)\+?(\d{1,3}) ?([dw])", typed.strip()):
        day: date | None = today + timedelta(int(ahead[1]) * (7 if ahead[2] in "wW" else 1))
    else:
        day = exam_files.date_in(typed)
    if not day:
        raise UsageError("exam.bad_date", typed=typed, example=today + timedelta(days=12))
    if not 0 <= (day - today).days <= outlook.MOST_DAYS:
        raise UsageError("exam.date_out_of_reach", date=day, days=outlook.MOST_DAYS)
    return day
