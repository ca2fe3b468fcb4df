"""From a command to its reply. A conversation, a terminal and a script all end up here."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from study_note.app.admin.health import Finding, check_recording
from study_note.app.recording import standing_rules
from study_note.app.recording.conversations import language_of
from study_note.app.recording.status import status
from study_note.config.language import of_locale
from study_note.control import note_commands, status_reply
from study_note.control.protocol import Answer, Command
from study_note.hosts import every_host, host_named
from study_note.recorder.recorder import Recorder
from study_note.system.logs import log_failure
from study_note.system.threads import in_thread
from study_note.text import language
from study_note.text.display import shown
from study_note.text.errors import StudyNoteError, UsageError
from study_note.text.messages import Message

_STUDY_WORDS = ("search", "_search", "due", "rate", "gaps", "_panel")
# Words after `off` never stop it from working.
_TAKE_AN_ARGUMENT = ("on", "off", "topic", "last", "keep", "always", "_start")
_FOR_ANY_NOTE = ("topic", "undo")  # of a saved or an imported conversation too
# The daemon may not have found a new conversation's log yet.
_SEE_RULES_FIRST = ("status", "on", "always", "sync")
_COMMAND_IN_A_REPLY = re.compile(
    r"(?<![^\s：，。；（])/note"
    r"(?= (?:on|off|status|sync|topic|last|turns|keep|undo|new|reindex|search|always)\b)"
)


async def obey(
    recorder: Recorder, command: Command, warnings: tuple[Message, ...] = ()
) -> dict[str, Any]:
    """`warnings` are about the daemon itself, and go into every reply."""
    try:
        answer = await _dispatch(recorder, command, warnings)
    except Exception as error:
        if not isinstance(error, StudyNoteError):
            log_failure("command_failed", error, command=command.command[:20])
        answer = Answer.of_failure(error)
    if answer.lines or command.command != "_start":  # or every prompt would be warned
        answer.lines.extend(Message("warning") + warning for warning in warnings)
    text = shown(answer.text(await _language(recorder, command)))
    return answer.reply(_COMMAND_IN_A_REPLY.sub(_spelling(command.via), text))


async def _dispatch(recorder: Recorder, command: Command, warnings: tuple[Message, ...]) -> Answer:
    word, conversation = command.command.lower() or "status", command.conversation
    if conversation and word in _FOR_ANY_NOTE:
        host_named(conversation.host)  # refuses an unknown one
    elif conversation:
        recorder.hosts.live(conversation.host)  # refuses any other
    if word == "_health":
        findings = await check_recording(recorder, command.argument.split())
        findings += [Finding("recording", False, warning) for warning in warnings]
        return Answer([], {"findings": [(c, ok, m.to_json()) for c, ok, m in findings]})
    if word == "help":
        return Answer([Message("command.usage")])
    if word in _STUDY_WORDS:
        from study_note.control import study_commands

        if not conversation:  # whose host might upload the notes' text
            return await in_thread(study_commands.answer, word, recorder, command)
        if word == "search":
            return await in_thread(study_commands.search_in_a_conversation, recorder, command)
    if command.argument.strip() and word not in _TAKE_AN_ARGUMENT:
        raise UsageError("command.usage")
    if conversation and word in _SEE_RULES_FIRST and recorder.store.consent.rules.all():
        await in_thread(
            standing_rules.take_up, recorder, note_commands.request_of(conversation, command)
        )
    if word == "status":
        report = await status(recorder, conversation)
        return status_reply.answer(report, warnings, of_one=bool(conversation))
    if word == "reindex":
        return await note_commands.reindex(recorder, command)
    if word not in note_commands.FOR_A_CONVERSATION:
        raise UsageError("command.usage")
    if not conversation:
        raise UsageError("conversation.not_named")
    return await note_commands.FOR_A_CONVERSATION[word](recorder, conversation, command)


async def _language(recorder: Recorder, command: Command) -> str:
    if command.language:
        return command.language
    if recorder.settings.language != "auto":
        return recorder.settings.language
    if conversation := command.conversation:
        with suppress(Exception):  # a reply in the wrong language is better than none
            if known := await in_thread(language_of, recorder, conversation, command.log):
                return known
    return "zh" if language.detect(command.argument) == "zh" else of_locale(command.locale)


def _spelling(via: str) -> str:
    """Say how a note command is typed where this one came from."""
    spellings = {"terminal": "study-note", "python": "study-note"}
    for host in every_host():
        spellings |= host.spellings
    return spellings.get(via, "/note")
