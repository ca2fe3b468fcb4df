"""Bringing in reviews: from Anki, or from our own JSON export. Importing twice adds nothing."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from study_note.catalogue.cards.note_cards import answer_digest
from study_note.domain.values import digest
from study_note.export import anki_package, anki_reviews
from study_note.study.days import day_of
from study_note.study.deck import Deck, cardless
from study_note.study.history.events import DerivedIds, Event, Id, as_via
from study_note.study.history.records import GapKind, Rating
from study_note.system import native
from study_note.system.files import read_text
from study_note.text.decoding import decode
from study_note.text.errors import StudyNoteError, UsageError

_ANKI_SUFFIXES = (".apkg", ".colpkg")
_MAX_EXPORT_BYTES = 512 << 20
_EXPORTS_START = re.compile(r'\s*\{\s*("version"\s*:\s*\d+\s*,\s*)?"(notes|cards|reviews|gaps)"')

_CardId = Annotated[Id, Field(min_length=1)]
_Time = Annotated[
    datetime,
    AfterValidator(lambda moment: moment if moment.tzinfo else moment.replace(tzinfo=UTC)),
    Field(ge=datetime(1971, 1, 1, tzinfo=UTC), le=datetime(5000, 1, 1, tzinfo=UTC)),
]


class _Card(BaseModel):
    id: _CardId
    back: str = ""
    due: _Time | None = None


class _Review(BaseModel):
    card: _CardId
    at: _Time
    rating: Rating
    via: str | None = None
    id: Id = ""
    second_try: bool = False


class _Gap(BaseModel):
    card: _CardId
    kind: GapKind
    opened_at: _Time
    closed_at: _Time | None = None
    words: str = ""
    question: str = ""
    topic: str = ""
    id: Id = ""


class _Export(BaseModel):
    version: Literal[1]
    cards: list[_Card] = []
    reviews: list[_Review]
    gaps: list[_Gap] = []


class ImportedReviews(NamedTuple):
    reviews: int
    gaps: int
    known: int  # reviews that this vault had already
    without_a_card: int  # of the new reviews; they count once their note is here


def are_history_files(paths: list[Path]) -> bool:
    kinds = set(map(_is_history_file, paths))
    if len(kinds) > 1:
        raise UsageError("history.mixed")
    return True in kinds


def import_history(deck: Deck, file: Path, *, dry_run: bool) -> ImportedReviews:
    if file.suffix.lower() in _ANKI_SUFFIXES:
        events, export = _from_anki(deck, file), None
    else:
        events = list(_events_in(export := _read_export(file)))
    known = deck.ledger.known_among([event.id for event in events])
    new = [event for event in events if event.id not in known]
    if new and not dry_run:
        deck.ledger.record(new, _words_in(deck, export, events, new) if export else ())
        if export:
            deck.ledger.record(_due_dates(deck, export))
    kinds, in_vault = Counter(event.kind for event in new), deck.cards.outline()
    return ImportedReviews(
        reviews=kinds["review"],
        gaps=kinds["gap"],
        known=sum(event.kind == "review" for event in events) - kinds["review"],
        without_a_card=sum(event.kind == "review" and event.card not in in_vault for event in new),
    )


def _is_history_file(path: Path) -> bool:
    """Whether a file is an Anki package or our JSON export, and not a host's `.json` log."""
    if path.suffix.lower() != ".json" or not path.is_file():
        return path.suffix.lower() in _ANKI_SUFFIXES
    with native.open_to_read(path) as file:
        return bool(_EXPORTS_START.match(decode(file.read(800), errors="replace")))


def _from_anki(deck: Deck, file: Path) -> list[Event]:
    """Convert an Anki package's reviews to events. A review that we exported keeps its id."""
    if not (answers := anki_package.answers_in(file)):
        raise StudyNoteError("anki.no_reviews", file=file)
    named = []
    for card, rows in sorted(answers.items()):
        ours = anki_reviews.originals(rows, deck.ledger.events_of(card))
        for row in rows:
            event_id = ours[row.id].id if row.id in ours else anki_reviews.event_id(card, row.at)
            named.append((event_id, card, row))
    return anki_reviews.as_events(deck, named)


def _read_export(file: Path) -> _Export:
    if file.stat().st_size > _MAX_EXPORT_BYTES:
        raise StudyNoteError("file.too_large", file=file, mib=_MAX_EXPORT_BYTES >> 20)
    try:
        return _Export.model_validate_json(read_text(file))
    except UnicodeDecodeError:
        raise StudyNoteError("file.not_utf8", file=file) from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "JSON"
        raise StudyNoteError(
            "history.bad_export", file=file, place=place, reason=first["msg"]
        ) from None


def _events_in(export: _Export) -> Iterator[Event]:
    """Yield an export's reviews and gaps as events. Missing ids are derived as in migration."""
    derived, used = DerivedIds(), set[str]()
    answers = {card.id: answer_digest(card.back) for card in export.cards if card.back}
    in_that_second = Counter[datetime]()

    def id_of(given: str, card: str, moment: datetime, what: object) -> str:
        own = derived.of(card, moment.timestamp(), what)
        used.add(chosen := given if given and given not in used else own)
        return chosen

    for review in export.reviews:
        card, rating, moment = review.card, review.rating, review.at
        at = moment.timestamp() + in_that_second[moment] / 10**6  # keeps them in order
        in_that_second[moment] += 1
        event_id, via = id_of(review.id, card, moment, rating), as_via(review.via or "")
        answer = answers.get(card, "")
        event = Event(event_id, card, at, "review", rating, via, review.second_try, answer=answer)
        yield replace(event, day=day_of(at))
    for gap in export.gaps:
        event_id = id_of(gap.id, gap.card, gap.opened_at, gap.kind)
        closed_at = gap.closed_at.timestamp() if gap.closed_at else None
        opened_at = gap.opened_at.timestamp()
        yield Event(event_id, gap.card, opened_at, "gap", gap=gap.kind, closed_at=closed_at)


def _words_in(
    deck: Deck, export: _Export, events: list[Event], new: list[Event]
) -> list[tuple[Event, str]]:
    new_ids = {event.id for event in new}
    for card in deck.cards.among({gap.card for gap in export.gaps if gap.words}):
        deck.remember(card)  # so that `forget` can find these words by their note
    for gap in export.gaps:
        if gap.card == cardless(gap.question, "", gap.topic).id:
            deck.remember(cardless(gap.question, "", gap.topic))
    gaps = zip(events[len(export.reviews) :], export.gaps, strict=True)
    return [(event, gap.words) for event, gap in gaps if event.id in new_ids]


def _due_dates(deck: Deck, export: _Export) -> Iterator[Event]:
    """Yield events that keep the export's due dates, except for cards reviewed here since."""
    schedules = deck.ledger.schedules()
    latest = {r.card: r.at.timestamp() for r in sorted(export.reviews, key=lambda r: r.at)}
    for card in export.cards:
        if card.due and card.id in latest and (schedule := schedules.get(card.id)):
            due, at = card.due.timestamp(), schedule.last_reviewed
            if at - latest[card.id] < 1 and due > at and abs(due - schedule.due) >= 1:
                yield Event(digest(f"due {card.id} {due}", 16), card.id, at, "scheduled", due=due)
