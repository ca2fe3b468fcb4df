"""A recorder inside a command's own process, beside the daemon or in its absence."""

from __future__ import annotations

import asyncio
from contextlib import closing
from typing import Any

from study_note.config import settings as config
from study_note.config.places import Places
from study_note.config.settings import Settings
from study_note.control.protocol import Command
from study_note.control.switchboard import RemoteRelays
from study_note.recorder.commands import Commands
from study_note.recorder.core import Recorder
from study_note.service import client
from study_note.state.store import Store
from study_note.system import logs
from study_note.text.errors import StudyNoteError


def open_recorder(
    places: Places, settings: Settings | None = None, *, create: bool = True
) -> Recorder:
    logs.configure(quiet=True)
    settings = settings or config.load(places.config_file)
    if (daemon := client.about(places)) and daemon["vault"] != str(settings.notes_dir):
        raise StudyNoteError(
            "daemon.other_vault", vault=daemon["vault"], notes_dir=settings.notes_dir
        )
    store = Store(places, create=create, verify=not daemon)  # a daemon sees to that itself
    return Recorder(places, settings, store, RemoteRelays(places))


def obey(message: dict[str, Any]) -> dict[str, Any]:
    """Do what the daemon would have done with a command."""
    command = Command.model_validate(message | {"sent_at": None})
    recorder = open_recorder(Places(), create=command.command not in ("status", "off", "_routes"))

    async def work() -> dict[str, Any]:
        try:
            return await Commands(recorder, notice=None).obey(command)
        finally:
            await recorder.workers.close()

    with closing(recorder.store.database):
        return asyncio.run(work())
