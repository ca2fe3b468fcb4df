"""The answers to the commands that start and stop recording."""

from __future__ import annotations

from study_note.app.recording import standing_rules, switch
from study_note.app.resources import Recorder
from study_note.control.answers import rules
from study_note.control.answers.warnings import unless_running, warned_of
from study_note.control.protocol import Answer, Command
from study_note.system.threads import in_thread
from study_note.text.messages import Message


async def on(recorder: Recorder, command: Command) -> Answer:
    done = await switch.switch_on(recorder, command.switch_request(), command.argument)
    lines = [
        Message("on.done", folder=done.folder),
        Message("on.written_by", route=done.route),
    ]
    if not recorder.store.consent.rules.all():
        lines.append(Message("on.forks_start_off"))
    if done.may_lapse:
        lines.append(Message("on.lapses"))
    return Answer(lines + warned_of(done.warning) + unless_running(recorder))


async def off(recorder: Recorder, command: Command) -> Answer:
    notice = await switch.switch_off(recorder, command.switch_request())
    return Answer([Message("off.done"), *([notice] if notice else [])], {"confirmed": True})


async def always(recorder: Recorder, command: Command) -> Answer:
    request = command.switch_request()
    word, rest = [*command.argument.split(maxsplit=1), "", ""][:2]
    if word.lower() == "off":
        return rules.ended(await in_thread(standing_rules.end_rules_from_inside, recorder, request))
    if word.lower() in ("list", "status"):  # only this folder's: the host may upload the reply
        folder = await in_thread(standing_rules.folder_of, recorder, request)
        return rules.listed(recorder.store.consent.rules.over(folder, command.subject.host))
    topic = rest if word.lower() == "on" else command.argument
    rule, done = await standing_rules.add_rule_from_inside(recorder, request, topic)
    answer = rules.added(rule)
    answer.lines[1:1] = [
        Message("always.this_one_too", folder=done.folder),
        Message("on.written_by", route=done.route),
    ]
    answer.lines.extend(warned_of(done.warning) + unless_running(recorder))
    return answer


async def new(recorder: Recorder, command: Command) -> Answer:
    problem = await switch.start_new_note(recorder, command.switch_request())
    return Answer([Message("new.done"), *warned_of(problem)])


async def _start(recorder: Recorder, command: Command) -> Answer:
    """Tell a conversation that a rule records it. A hook that sees every prompt sends `once`."""
    request, only_once = command.switch_request(), command.argument == "once"
    if not (rule := await in_thread(standing_rules.greet, recorder, request, only_once=only_once)):
        return Answer([])
    recorder.watch(command.subject)
    return Answer([Message("always.greeting", folder=rule.folder), *unless_running(recorder)])
