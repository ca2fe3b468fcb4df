"""Doing what the daemon would have done with a command, when none is running."""

from __future__ import annotations

import asyncio
from typing import Any

from study_note.app.cleanup import tidy_up
from study_note.app.resources import open_recorder
from study_note.config import language
from study_note.config.places import Places
from study_note.control import commands
from study_note.control.protocol import Answer, Command, parse
from study_note.recorder.recorder import Recorder
from study_note.text.display import shown
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message

_MAKE_NO_FILE = ("status", "off", "turns")


def obey(message: dict[str, Any]) -> dict[str, Any]:
    command = parse(Command, message | {"sent_at": None})
    try:
        with open_recorder(Places(), create=command.command not in _MAKE_NO_FILE) as recorder:
            if command.command == "status":
                tidy_up(recorder.places, recorder.settings, recorder.catalogue, recorder.clock)
            return asyncio.run(_work(recorder, command))
    except StudyNoteError as error:
        if command.command != "off":
            raise
        # The client has withdrawn the consent already, and that is what counts.
        lines = [Message("off.done"), Message("warning") + error.message]
        answer = Answer(lines, {"confirmed": True})
        return answer.reply(shown(answer.text(language.chosen())))


async def _work(recorder: Recorder, command: Command) -> dict[str, Any]:
    try:
        return await commands.obey(recorder, command)
    finally:
        await recorder.workers.close()
