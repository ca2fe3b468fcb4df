"""The answers to `on`, `off` and the other commands about a conversation's note."""

from __future__ import annotations

import time

from study_note.app.recording import note_changes, recent_turns, standing_rules, switch
from study_note.app.recording.status import latest_news
from study_note.app.recording.switch import Progress
from study_note.control import rule_replies
from study_note.control.protocol import Answer, Command
from study_note.domain.values import Conversation
from study_note.recorder.consent.opt_in import SwitchRequest
from study_note.recorder.recorder import Recorder
from study_note.system.threads import in_thread
from study_note.text.messages import Message


async def on(recorder: Recorder, conversation: Conversation, command: Command) -> Answer:
    done = await switch.switch_on(recorder, request_of(conversation, command), command.argument)
    lines = [
        Message("on.done", folder=done.folder),
        Message("on.written_by", route=done.route),
    ]
    if not recorder.store.consent.rules.all():
        lines.append(Message("on.forks_start_off"))
    if done.may_lapse:
        lines.append(Message("on.lapses"))
    return Answer(lines + _warning(done.warning) + _unless_running(recorder))


async def always(recorder: Recorder, conversation: Conversation, command: Command) -> Answer:
    request = request_of(conversation, command)
    word, rest = [*command.argument.split(maxsplit=1), "", ""][:2]
    if word.lower() == "off":
        return rule_replies.ended(
            await in_thread(standing_rules.end_rules_from_inside, recorder, request)
        )
    if word.lower() in ("list", "status"):  # its host may upload the reply, so no other is named
        folder = await in_thread(standing_rules.folder_of, recorder, request)
        return rule_replies.listed(recorder.store.consent.rules.over(folder, conversation.host))
    topic = rest if word.lower() == "on" else command.argument
    rule, done = await standing_rules.add_rule_from_inside(recorder, request, topic)
    answer = rule_replies.added(rule)
    answer.lines[1:1] = [
        Message("always.this_one_too", folder=done.folder),
        Message("on.written_by", route=done.route),
    ]
    answer.lines.extend(_warning(done.warning) + _unless_running(recorder))
    return answer


async def _start(recorder: Recorder, conversation: Conversation, command: Command) -> Answer:
    """A hook says that a conversation starts. `once` is for a hook that sees every prompt."""
    request, only_once = request_of(conversation, command), command.argument == "once"
    if not (rule := await in_thread(standing_rules.greet, recorder, request, only_once=only_once)):
        return Answer([])
    recorder.watch(conversation)
    return Answer([Message("always.greeting", folder=rule.folder), *_unless_running(recorder)])


async def off(recorder: Recorder, conversation: Conversation, command: Command) -> Answer:
    notice = await switch.switch_off(recorder, request_of(conversation, command))
    return Answer([Message("off.done"), *([notice] if notice else [])], {"confirmed": True})


async def sync(recorder: Recorder, conversation: Conversation, command: Command) -> Answer:
    progress = await switch.sync(recorder, conversation, wait=command.wait)
    return _progress(recorder, progress, has_waited=command.wait)


async def last(recorder: Recorder, conversation: Conversation, command: Command) -> Answer:
    request, number = request_of(conversation, command), _number(command.argument.strip() or "1")
    taken, progress = await switch.record_last(recorder, request, number, wait=command.wait)
    if taken and not taken.found:
        return Answer([Message("last.no_turn")], _counts(progress), ok=False)
    if taken and not taken.queued:
        return Answer([Message("last.nothing_to_add")], _counts(progress))
    if not taken and not progress.log_problem:
        lines = [Message("last.when_answered"), *_unless_running(recorder)]
        return Answer(lines, _counts(progress))
    return _progress(recorder, progress, has_waited=command.wait)


async def turns(recorder: Recorder, conversation: Conversation, command: Command) -> Answer:
    recent = await in_thread(recent_turns.recent_turns, recorder, conversation, command.log)
    lines = [
        Message("turns.line", number=number, tick="✓" if is_in_note else " ", question=question)
        for number, question, is_in_note in recent
    ]
    lines.append(Message("turns.how_to_keep") if recent else Message("last.no_turn"))
    facts = [{"number": t.number, "question": t.question, "in_note": t.is_in_note} for t in recent]
    return Answer(lines, {"turns": facts})


async def keep(recorder: Recorder, conversation: Conversation, command: Command) -> Answer:
    request, number = request_of(conversation, command), _number(command.argument)
    taken, progress = await recent_turns.keep_turn(recorder, request, number, wait=command.wait)
    if not taken.queued:
        return Answer([Message("keep.has_it", number=number)], _counts(progress))
    return _progress(recorder, progress, has_waited=command.wait)


async def topic(recorder: Recorder, conversation: Conversation, command: Command) -> Answer:
    name, problem = await in_thread(
        note_changes.pin_topic, recorder.notes, recorder.indexer, conversation, command.argument
    )
    return Answer([Message("topic.done", topic=name), *_warning(problem)], {"topic": name})


async def undo(recorder: Recorder, conversation: Conversation, _: Command) -> Answer:
    problem = await in_thread(note_changes.undo, recorder.notes, recorder.indexer, conversation)
    return Answer([Message("undo.done"), *_warning(problem)])


async def new(recorder: Recorder, conversation: Conversation, command: Command) -> Answer:
    problem = await switch.start_new_note(recorder, request_of(conversation, command))
    return Answer([Message("new.done"), *_warning(problem)])


async def _line(recorder: Recorder, conversation: Conversation, _: Command) -> Answer:
    """The answer for a host's status line, which stays on this computer."""
    now = await in_thread(latest_news, recorder.store, recorder.notes, conversation)
    if now.has_problem:
        return Answer([Message("line.problem")])
    if now.is_writing:
        return Answer([Message("line.writing")])
    if now.sections:
        return Answer([Message("line.saved", title=now.latest_title[:50], sections=now.sections)])
    return Answer([Message("line.recording")] if now.is_on else [])


async def reindex(recorder: Recorder, command: Command) -> Answer:
    number = await note_changes.reindex(recorder, wait=command.wait)
    if number is None:
        return Answer([Message("reindex.under_way")])
    return Answer([Message("reindex.done", notes=number)], {"notes": number})


FOR_A_CONVERSATION = {
    each.__name__: each
    for each in (on, always, off, sync, last, turns, keep, topic, undo, new, _line, _start)
}


def _number(typed: str) -> int:
    """Return 0, which every command refuses, for what is no number."""
    typed = typed.strip()
    return int(typed) if typed.isdecimal() and len(typed) < 9 else 0


def request_of(conversation: Conversation, command: Command) -> SwitchRequest:
    sent_at = command.sent_at or time.time()
    return SwitchRequest(
        conversation,
        command.via,
        sent_at,
        command.log,
        command.subagent,
        command.endpoint,
        command.folder,
    )


def _progress(recorder: Recorder, progress: Progress, *, has_waited: bool) -> Answer:
    waiting, failed, problem, _ = progress.backlog
    data = _counts(progress)
    if progress.log_problem:
        return Answer([progress.log_problem], data, ok=False)
    if not waiting and not failed:
        lines = [Message("sync.up_to_date"), *_warning(progress.index_problem)]
        if progress.index_problem:
            return Answer(lines, data | {"code": progress.index_problem.code}, ok=False)
        return Answer(lines, data)
    if not has_waited:
        busy = Message("sync.under_way", waiting=waiting)
        return Answer([busy + problem if problem else busy, *_unless_running(recorder)], data)
    left = Message("sync.left", waiting=waiting, failed=failed)
    lines = [left + problem if problem else left]
    if not progress.is_on:
        lines.append(Message("sync.retry_with_last"))
    return Answer(lines, data | {"code": (problem or left).code}, ok=False)


def _counts(progress: Progress) -> dict[str, object]:
    return {"waiting": progress.backlog.waiting, "failed": progress.backlog.failed}


def _warning(problem: Message | None) -> list[Message]:
    return [Message("warning") + problem] if problem else []


def _unless_running(recorder: Recorder) -> list[Message]:
    return [] if recorder.is_daemon else [Message("status.no_daemon")]
