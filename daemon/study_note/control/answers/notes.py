"""The answers to the commands that show or change notes."""

from __future__ import annotations

from study_note.app.recording import note_changes
from study_note.app.resources import Recorder
from study_note.control.answers.warnings import warned_of
from study_note.control.protocol import Answer, Command
from study_note.domain.values import Conversation
from study_note.system.threads import in_thread
from study_note.text.messages import Message


async def topic(recorder: Recorder, command: Command) -> Answer:
    name, problem = await in_thread(
        note_changes.pin_topic, recorder.library, command.subject, command.argument
    )
    return Answer([Message("topic.done", topic=name), *warned_of(problem)], {"topic": name})


async def undo(recorder: Recorder, command: Command) -> Answer:
    problem = await in_thread(note_changes.undo, recorder.library, command.subject)
    return Answer([Message("undo.done"), *warned_of(problem)])


async def reindex(recorder: Recorder, command: Command) -> Answer:
    number = await note_changes.reindex(recorder, wait=command.wait)
    if number is None:
        return Answer([Message("reindex.under_way")])
    return Answer([Message("reindex.done", notes=number)], {"notes": number})


async def _panel(recorder: Recorder, command: Command) -> Answer:
    """Give a host's side panel what it shows. The argument names the conversation."""
    from study_note.app.recording.panel import panel_for

    conversation, version = Conversation.parse(command.argument), command.extra.get("note_version")
    panel = await in_thread(panel_for, recorder.library, conversation, str(version))
    return Answer([], panel._asdict())
