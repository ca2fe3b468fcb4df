"""What an export or a folder of logs holds. Listing stores nothing and sends nothing."""

from __future__ import annotations

import math
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import NamedTuple

from study_note.domain.values import Conversation
from study_note.hosts.contracts.source import Log, Reading
from study_note.hosts.registry import Hosts
from study_note.recorder.imports.filter import ImportFilter
from study_note.text.errors import FORESEEN, StudyNoteError, UsageError, explain
from study_note.text.messages import Message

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
        started_at = datetime.fromtimestamp(self.started_at).astimezone()
        return {
            "id": str(self.conversation),
            "title": self.title or self.first_question,
            "turns": self.turns,
            "started_at": started_at.isoformat(timespec="seconds"),
        }


class Listing(NamedTuple):
    offers: list[Offer]  # the newest first
    problems: list[Message]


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
        since=_start_of(since) if since else -math.inf,
        before=_start_of(until, days_later=1) if until else math.inf,
        redo=redo,
    )


def list_importable(
    paths: list[Path], wanted: ImportFilter, *, exports_only: bool = False
) -> Listing:
    hosts, offers, problems = Hosts(), dict[Conversation, Offer](), list[Message]()
    has_any = False
    for path in paths:
        for log, reading in hosts.read_under(path, problems.append, exports_only=exports_only):
            has_any = True
            try:
                offer = _offer(hosts, log, reading, wanted)
            except FORESEEN as error:
                problems.append(explain(error))
                continue
            if offer and offer.turns >= offers.get(log.conversation, offer).turns:
                offers[log.conversation] = offer
    if not (has_any or problems or exports_only):
        raise nothing_found(hosts, paths)
    return Listing(sorted(offers.values(), key=lambda offer: -offer.started_at), problems)


def nothing_found(hosts: Hosts, paths: list[Path]) -> StudyNoteError:
    advice = next(filter(None, map(hosts.advice_on, paths)), None)
    return StudyNoteError(advice or Message("import.no_log", paths=", ".join(map(str, paths))))


def _offer(hosts: Hosts, log: Log, reading: Reading, wanted: ImportFilter) -> Offer | None:
    if log.subagent or not wanted.takes_name(log.conversation):
        return None
    turns = list({turn.id: turn for turn in reading.poll() if not turn.inherited}.values())
    title = hosts.title_of(log, reading)
    if not (turns and wanted.takes_content(title, turns)):
        return None
    started_at = min(turn.began_at for turn in turns)
    question = turns[0].question[:_TITLE_LENGTH]
    return Offer(log.conversation, title[:_TITLE_LENGTH], question, len(turns), started_at)


def _start_of(typed: str, days_later: int = 0) -> float:
    try:
        day = date.fromisoformat(typed) + timedelta(days_later)
        return datetime.combine(day, time()).timestamp()
    except (ValueError, OverflowError):
        raise UsageError("import.bad_date", typed=typed) from None
