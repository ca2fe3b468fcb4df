"""Doing what the daemon would have done with a command, when none is running."""

from __future__ import annotations

import asyncio
from typing import Any

from study_note.app.cleanup import tidy_up
from study_note.app.resources import Recorder, open_recorder
from study_note.config import language
from study_note.config.places import Places
from study_note.control import dispatch
from study_note.control.protocol import Answer, Command, parse
from study_note.domain.commands import COMMANDS
from study_note.text.display import shown
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message


def obey(message: dict[str, Any], places: Places | None) -> dict[str, Any]:
    command, places = parse(Command, message | {"sent_at": None}), places or Places()
    known = COMMANDS.get(command.command)
    try:
        with open_recorder(places, create=not (known and known.changes_nothing)) as recorder:
            if command.command == "status":
                library = recorder.library
                tidy_up(places, library.settings, library.catalogue, library.clock)
            return asyncio.run(_work(recorder, command))
    except StudyNoteError as error:
        if command.command != "off":
            raise
        # The client has withdrawn the consent already, and that is what counts.
        lines = [Message("off.done"), Message("warning") + error.message]
        answer = Answer(lines, {"confirmed": True})
        return answer.reply(shown(answer.text(command.language or language.chosen())))


async def _work(recorder: Recorder, command: Command) -> dict[str, Any]:
    try:
        return await dispatch.obey(recorder, command)
    finally:
        await recorder.workers.close()
