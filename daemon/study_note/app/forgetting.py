"""Erasing what is stored about one conversation."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from study_note.app.opening import deck_of, open_recorder
from study_note.app.switching import switch_off
from study_note.catalogue.files import Catalogue
from study_note.catalogue.passages import PassageIndex
from study_note.config.places import Places
from study_note.domain.values import Conversation
from study_note.hosts.source import Log
from study_note.recorder.core import Recorder
from study_note.recorder.optin import SwitchRequest
from study_note.service import client
from study_note.state.queue import Backlog
from study_note.system.sqlite import discard
from study_note.vault import audit, history


class Stored(NamedTuple):
    files: list[Path]
    queued_turns: int


def what_is_stored(places: Places, conversation: Conversation, *, note: bool) -> Stored:
    with open_recorder(places, create=False) as recorder:
        paths = _files_of(recorder.catalogue, conversation, note=note)
        backlog = recorder.store.queue.backlogs().get(conversation, Backlog())
        files = [recorder.vault.root / path for path in paths]
        return Stored(files, backlog.waiting + backlog.failed)


def forget(places: Places, log: Log, *, note: bool) -> list[Path]:
    """Switch it off, and return the erased files. Outcomes stay, so that no turn comes back."""
    conversation = log.conversation
    with open_recorder(places) as recorder:
        _switch_off(recorder, log)
        store = recorder.store
        store.queue.drop_unless_granted(conversation, [])
        store.conversations.update(conversation, notice=None)
        if note:
            with deck_of(recorder.catalogue, places, recorder.settings, recorder.clock) as deck:
                deck.ledger.erase_text_of(str(conversation), deck.cards.ids_in(str(conversation)))
        erased = _remove_files(recorder.catalogue, conversation, note=note)
        if note:
            recorder.notes.remember(conversation, "", topic="")
        if note and erased:
            PassageIndex(recorder.catalogue).read_new_notes()  # to find every link to it
            recorder.indexer.mark_behind()
            recorder.indexer.catch_up(thorough=True)
        if note:
            _clear_caches(places, recorder.catalogue)
        store.database.scrub()
        return [recorder.vault.root / path for path in erased]


def _switch_off(recorder: Recorder, log: Log) -> None:
    """A daemon has to do it, if there is one, because it may have a request open."""
    try:
        client.send(client.request("off", via="terminal", **log.address()), recorder.places)
    except client.NoDaemon:
        request = SwitchRequest(
            log.conversation, "terminal", time.time(), str(log.address()["log"])
        )
        asyncio.run(switch_off(recorder, request))


def _files_of(catalogue: Catalogue, conversation: Conversation, *, note: bool) -> list[str]:
    vault = catalogue.vault
    vault.require()
    found = [*audit.files(vault, conversation), *history.files(vault, conversation)]
    if note:
        catalogue.refresh(thorough=True)
        found += catalogue.paths_of(conversation)
    return found


def _remove_files(catalogue: Catalogue, conversation: Conversation, *, note: bool) -> list[str]:
    vault = catalogue.vault
    if not vault.root.exists():
        return []
    with vault.writing() as writer:
        paths = _files_of(catalogue, conversation, note=note)
        for path in paths:
            writer.remove(path)
        with suppress(OSError):
            vault.path(f"{history.FOLDER}/{conversation.key}").rmdir()
    return paths


def _clear_caches(places: Places, catalogue: Catalogue) -> None:
    """The catalogue of a vault's earlier place holds the note's words too."""
    for cache in places.caches():
        if cache != catalogue.database.path:
            discard(cache)
    catalogue.refresh(thorough=True)
    catalogue.scrub()
