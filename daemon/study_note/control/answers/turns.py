"""The answers to the commands that record turns on request."""

from __future__ import annotations

from study_note.app.recording import recent_turns, switch
from study_note.app.recording.switch import SyncState
from study_note.app.resources import Recorder
from study_note.control.answers.warnings import unless_running, warned_of
from study_note.control.protocol import Answer, Command
from study_note.system.threads import in_thread
from study_note.text.messages import Message


async def sync(recorder: Recorder, command: Command) -> Answer:
    progress = await switch.sync(recorder, command.subject, wait=command.wait)
    return _progress(recorder, progress, has_waited=command.wait)


async def last(recorder: Recorder, command: Command) -> Answer:
    request, number = command.switch_request(), _number(command.argument.strip() or "1")
    taken, progress = await switch.record_last(recorder, request, number, wait=command.wait)
    if taken and not taken.found:
        return Answer([Message("last.no_turn")], _counts(progress), ok=False)
    if taken and not taken.queued:
        return Answer([Message("last.nothing_to_add")], _counts(progress))
    if not taken and not progress.log_problem:
        lines = [Message("last.when_answered"), *unless_running(recorder)]
        return Answer(lines, _counts(progress))
    return _progress(recorder, progress, has_waited=command.wait)


async def turns(recorder: Recorder, command: Command) -> Answer:
    recent = await in_thread(
        recent_turns.recent_turns, recorder.library, recorder.hosts, command.subject, command.log
    )
    lines = [
        Message("turns.line", number=number, tick="✓" if is_in_note else " ", question=question)
        for number, question, is_in_note in recent
    ]
    lines.append(Message("turns.how_to_keep") if recent else Message("last.no_turn"))
    facts = [{"number": t.number, "question": t.question, "in_note": t.is_in_note} for t in recent]
    return Answer(lines, {"turns": facts})


async def keep(recorder: Recorder, command: Command) -> Answer:
    request, number = command.switch_request(), _number(command.argument)
    taken, progress = await recent_turns.keep_turn(recorder, request, number, wait=command.wait)
    if not taken.queued:
        return Answer([Message("keep.has_it", number=number)], _counts(progress))
    return _progress(recorder, progress, has_waited=command.wait)


def _number(typed: str) -> int:
    """Parse a number. Anything else gives 0, which every command refuses."""
    typed = typed.strip()
    return int(typed) if typed.isdecimal() and len(typed) < 9 else 0


def _progress(recorder: Recorder, progress: SyncState, *, has_waited: bool) -> Answer:
    waiting, failed, problem, _ = progress.backlog
    data = _counts(progress)
    if progress.log_problem:
        return Answer([progress.log_problem], data, ok=False)
    if not waiting and not failed:
        lines = [Message("sync.up_to_date"), *warned_of(progress.index_problem)]
        if progress.index_problem:
            return Answer(lines, data | {"code": progress.index_problem.code}, ok=False)
        return Answer(lines, data)
    if not has_waited:
        busy = Message("sync.under_way", waiting=waiting)
        return Answer([busy + problem if problem else busy, *unless_running(recorder)], data)
    left = Message("sync.left", waiting=waiting, failed=failed)
    lines = [left + problem if problem else left]
    if not progress.is_on:
        lines.append(Message("sync.retry_with_last"))
    return Answer(lines, data | {"code": (problem or left).code}, ok=False)


def _counts(progress: SyncState) -> dict[str, object]:
    return {"waiting": progress.backlog.waiting, "failed": progress.backlog.failed}
