"""The answers that say how things stand: facts for programs, and lines for people."""

from __future__ import annotations

import os
from collections.abc import Iterator
from datetime import UTC, datetime

from study_note import __version__
from study_note.app.admin.health import Finding, check_recording
from study_note.app.recording import status as reports
from study_note.app.recording.status import ConversationStatus, Grant, Status
from study_note.app.resources import Recorder
from study_note.control.answers import rules
from study_note.control.answers.warnings import unless_running
from study_note.control.protocol import USAGE, Answer, Command, problem_fields
from study_note.system.threads import in_thread
from study_note.text.messages import Message

_MOST_NAMED = 10


async def status(recorder: Recorder, command: Command) -> Answer:
    conversation = command.conversation
    most = _MOST_NAMED if command.extra.get("text_only") else None
    status, of_one = await reports.status(recorder, conversation, most), bool(conversation)
    route = reports.route_of(recorder.models.routes, recorder.library.settings, conversation)
    limit = f"/{status.daily_limit}" if status.daily_limit else ""
    unpaired = sum(each.unpaired_answers for each in status.conversations)
    lines = [
        *status.exams,
        *unless_running(recorder),
        *([Message("status.daemon", pid=os.getpid())] if recorder.is_daemon and not of_one else []),
        *(_about_one(status.conversations[0]) if of_one else _about_all(status)),
        Message("status.folder", notes_dir=status.notes_dir),
        Message("status.turns", waiting=status.waiting, failed=status.failed),
        Message("status.route", route=route),
        Message("status.today", limit=limit, **status.spent._asdict()),
        Message("status.review", due=status.cards_due),
        *status.cards_waiting,
        *([Message("status.asked_again", again=status.asked_again)] if status.asked_again else []),
        *([Message("status.unpaired", answers=unpaired)] if unpaired else []),
        *_problems(status, named=not of_one),
    ]
    data = {
        "running": recorder.is_daemon,
        "pid": os.getpid() if recorder.is_daemon else None,
        "version": __version__,
        "notes_dir": str(status.notes_dir),
        "route": str(route),
        "today": {**status.spent._asdict(), "limit": status.daily_limit},
        "waiting": status.waiting,
        "failed": status.failed,
        "cards_due": status.cards_due,
        "asked_again": status.asked_again,
        **problem_fields([*status.problems, *recorder.warnings]),
        "rules": [rules.facts(rule) for rule in status.rules],
        "conversations": [_facts(each) for each in status.conversations],
    }
    return Answer(lines, data)


async def help(_recorder: Recorder, _command: Command) -> Answer:
    return Answer([USAGE])


async def _line(recorder: Recorder, command: Command) -> Answer:
    """Give the text for a host's status line, which stays on this computer."""
    now = await in_thread(reports.latest_news, recorder.library, command.subject)
    if now.has_problem:
        return Answer([Message("line.problem")])
    if now.is_writing:
        return Answer([Message("line.writing")])
    if now.sections:
        return Answer([Message("line.saved", title=now.latest_title[:50], sections=now.sections)])
    return Answer([Message("line.recording")] if now.is_on else [])


async def _health(recorder: Recorder, command: Command) -> Answer:
    """Check recording for `doctor`. The argument lists the hosts."""
    findings = await check_recording(recorder, command.argument.split())
    findings += [Finding("recording", False, warning) for warning in recorder.warnings]
    return Answer([], {"findings": [(c, ok, m.to_json()) for c, ok, m in findings]})


def _facts(status: ConversationStatus) -> dict[str, object]:
    grant = status.grant
    return {
        "id": str(status.conversation),
        "on": bool(grant),
        "since": _since(grant).isoformat(timespec="seconds") if grant else None,
        "via": grant.via if grant else None,
        "rule": status.rule.folder if status.rule else None,
        "topic": status.topic or None,
        "note": status.note or None,
        "copies": status.copies,
        "waiting": status.backlog.waiting,
        "failed": status.backlog.failed,
        "damaged_records": status.damaged_records,
        "unpaired_answers": status.unpaired_answers,
        **problem_fields(status.problems),
    }


def _about_one(status: ConversationStatus) -> Iterator[Message]:
    if grant := status.grant:
        yield Message("status.on", when=_to_the_minute(grant), via=_via(grant, status))
    else:
        yield Message("status.off")
    yield Message("status.topic", topic=status.topic or Message("status.topic_by_model"))
    yield Message("status.note", note=status.note or Message("status.no_note"))


def _about_all(status: Status) -> Iterator[Message]:
    on = [(each.grant, each) for each in status.conversations if each.grant]
    yield Message("status.recording", on=status.on)
    for grant, each in sorted(on, key=lambda pair: -pair[0].since)[:_MOST_NAMED]:
        when, via = _to_the_minute(grant), _via(grant, each)
        yield Message("status.conversation", name=grant.conversation, when=when, via=via)
    yield from map(rules.line, status.rules)


def _via(grant: Grant, status: ConversationStatus) -> Message | str:
    return Message("always.via", folder=status.rule.folder) if status.rule else grant.via


def _problems(status: Status, *, named: bool) -> Iterator[Message]:
    """Yield the warnings. A problem that several conversations share is reported once."""
    yield from (Message("warning") + problem for problem in status.problems)
    affected: dict[Message, list[str]] = {}
    for each in status.conversations:
        for problem in each.problems:
            if problem not in status.problems:
                affected.setdefault(problem, []).append(str(each.conversation))
    for problem, (first, *others) in affected.items():
        more = f" (+{len(others)})" if others else ""
        who = f" {first}{more}:" if named else ""
        yield Message("warning.about", who=who) + problem


def _to_the_minute(grant: Grant) -> str:
    return f"{_since(grant):%Y-%m-%d %H:%M}"


def _since(grant: Grant) -> datetime:
    return datetime.fromtimestamp(grant.since, UTC).astimezone()
