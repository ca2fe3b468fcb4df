"""From a command to its reply. A conversation, a terminal and a script all end up here."""

from __future__ import annotations

import re
from contextlib import suppress
from importlib import import_module
from typing import Any

from study_note.app.recording import standing_rules
from study_note.app.recording.conversations import language_of
from study_note.app.resources import Recorder
from study_note.config.language import of_locale
from study_note.control.protocol import USAGE, Answer, Command
from study_note.domain.commands import COMMANDS, TYPED
from study_note.hosts import every_host, host_named
from study_note.system.logs import log_failure
from study_note.system.threads import in_thread
from study_note.text import language
from study_note.text.display import shown
from study_note.text.errors import StudyNoteError, UsageError
from study_note.text.messages import Message

_COMMAND_IN_A_REPLY = re.compile(
    rf"(?<![^\s：，。；（])/note(?= (?:{'|'.join(command.word for command in TYPED)})\b)"
)


async def obey(recorder: Recorder, command: Command) -> dict[str, Any]:
    """Carry out a command, and return the reply as it crosses the socket. It never raises."""
    try:
        answer = await _answer(recorder, command)
    except Exception as error:
        if not isinstance(error, StudyNoteError):
            log_failure("command_failed", error, command=command.command[:20])
        answer = Answer.of_failure(error)
    if answer.lines or command.command != "_start":  # or every prompt would be warned
        answer.lines.extend(Message("warning") + warning for warning in recorder.warnings)
    text = shown(answer.text(await _language(recorder, command)))
    return answer.reply(_COMMAND_IN_A_REPLY.sub(_spelling(command.via), text))


async def _answer(recorder: Recorder, command: Command) -> Answer:
    known, conversation = COMMANDS.get(command.command.lower() or "status"), command.conversation
    if conversation and known and known.about == "note":
        host_named(conversation.host)  # refuses an unknown one
    elif conversation:
        recorder.hosts.live(conversation.host)  # refuses a host whose logs are not followed
    if not known or (command.argument.strip() and not known.accepts_argument):
        raise UsageError(USAGE)
    if conversation and known.about == "vault":
        raise UsageError(USAGE)
    if conversation and known.applies_rules and recorder.store.consent.rules.all():
        await in_thread(standing_rules.take_up, recorder, command.switch_request())
    answers = import_module(f"study_note.control.answers.{known.answered_in}")
    answer: Answer = await getattr(answers, known.word)(recorder, command)
    return answer


async def _language(recorder: Recorder, command: Command) -> str:
    if command.language:
        return command.language
    if recorder.library.settings.language != "auto":
        return recorder.library.settings.language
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
