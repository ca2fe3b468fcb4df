"""What an export or a folder of logs holds. Listing stores nothing and sends nothing."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from typing import NamedTuple

from study_note.domain.values import Conversation
from study_note.hosts.registry import Hosts
from study_note.notes.library import Library
from study_note.recorder.imports.filter import ImportFilter
from study_note.recorder.imports.reading import ImportReader, LogContent
from study_note.text import dates
from study_note.text.errors import FORESEEN, UsageError
from study_note.text.messages import Message

__all__ = ["ImportFilter"]

_TITLE_LENGTH = 100


class Offer(NamedTuple):
    conversation: Conversation
    title: str
    first_question: str
    turns: int
    started_at: float

    @property
    def label(self) -> str:
        return " ".join((self.title or self.first_question).split())

    @property
    def day(self) -> date:
        return date.fromtimestamp(self.started_at)

    def to_json(self) -> dict[str, object]:
        started_at = datetime.fromtimestamp(self.started_at, UTC).astimezone()
        return {
            "id": str(self.conversation),
            "title": self.title or self.first_question,
            "turns": self.turns,
            "started_at": started_at.isoformat(timespec="seconds"),
        }


class Offers(NamedTuple):
    offers: list[Offer]  # the newest first
    problems: list[Message]
    remarks: list[Message]


def filter_of(
    sessions: list[str] | None = None,
    match: str | None = None,
    since: str | None = None,
    until: str | None = None,
    *,
    redo: bool = False,
) -> ImportFilter:
    """Read an import's options. An empty one is refused, since it would choose everything."""
    given = [("--match", match), ("--since", since), ("--until", until)]
    for option, value in (*given, *(("--session", session) for session in sessions or ())):
        if value is not None and not value.strip():
            raise UsageError("option.empty", option=option)
    if redo and not sessions:
        raise UsageError("import.redo_needs_session")
    return ImportFilter(
        sessions=tuple(sessions or ()),
        words=match or "",
        since=_span_of(since).start if since else -math.inf,
        before=_span_of(until).end if until else math.inf,
        redo=redo,
    )


def list_importable(
    paths: list[Path], wanted: ImportFilter, *, exports_only: bool = False
) -> Offers:
    hosts, offers, problems = Hosts(), dict[Conversation, Offer](), list[Message]()
    reader = ImportReader(hosts, wanted, problems)
    for content in reader.read(paths, exports_only=exports_only):
        conversation = content.log.conversation
        try:
            offer = _offer(content, hosts.title_of(content.log, content.reading), wanted)
        except FORESEEN as error:
            reader.fail(conversation, error)
            continue
        if offer and offer.turns >= offers.get(conversation, offer).turns:
            offers[conversation] = offer
    if not exports_only:
        reader.require_any(paths)
    newest_first = sorted(offers.values(), key=lambda offer: -offer.started_at)
    return Offers(newest_first, problems, reader.remarks())


def imported_among(library: Library, offers: Iterable[Offer]) -> set[Conversation]:
    """Tell which of the offered conversations have a note, or were imported and made none."""
    with suppress(*FORESEEN):
        library.catalogue.refresh()
    with_a_note, states = (
        set(library.catalogue.identities()),
        library.store.conversations.imported(),
    )
    offered = (offer.conversation for offer in offers)
    return {each for each in offered if each in states or str(each) in with_a_note}


def _offer(content: LogContent, title: str, wanted: ImportFilter) -> Offer | None:
    turns = list({turn.id: turn for turn in content.turns if not turn.inherited}.values())
    if not (turns and wanted.takes_content(title, turns)):
        return None
    started_at, question = min(turn.began_at for turn in turns), turns[0].question[:_TITLE_LENGTH]
    return Offer(content.log.conversation, title[:_TITLE_LENGTH], question, len(turns), started_at)


def _span_of(typed: str) -> dates.Span:
    if not (span := dates.span_of(typed)):
        raise UsageError("import.bad_date", typed=typed)
    return span
