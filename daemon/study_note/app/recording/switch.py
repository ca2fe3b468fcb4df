"""Switching a conversation's recording on and off, and having its turns recorded now."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from study_note.domain.values import Conversation
from study_note.hosts import host_named
from study_note.hosts.contracts.source import QUIET_SECONDS
from study_note.recorder.consent.opt_in import SwitchRequest
from study_note.recorder.logs.reader import QueuedCounts
from study_note.recorder.recorder import Recorder
from study_note.service.client import PATIENCE_SECONDS
from study_note.state.queue import Backlog
from study_note.system.threads import in_thread
from study_note.text.errors import FORESEEN, StudyNoteError, UsageError, explain
from study_note.text.messages import Message
from study_note.vault.disk.folder import Vault

__all__ = ["SwitchRequest"]

MAX_LAST = 1000


class SwitchedOn(NamedTuple):
    folder: Path
    route: Message
    may_lapse: bool  # the conversation is empty, and the host may reuse it
    warning: Message | None


class SyncState(NamedTuple):
    """The state of a conversation's queue, with any problem of its log or the index."""

    backlog: Backlog
    is_on: bool
    log_problem: Message | None
    index_problem: Message | None


async def switch_on(
    recorder: Recorder, request: SwitchRequest, topic: str, rule: str = ""
) -> SwitchedOn:
    conversation = request.conversation
    async with recorder.switches.locks[conversation]:
        request = await admitted(recorder, request)
        grant = await in_thread(recorder.opt_in.on, request, topic, rule)
    warning = await in_thread(recorder.library.indexer.catch_up)
    warning = warning or await in_thread(_vault_problem, recorder.library.vault)
    await recorder.workers.unstall()
    recorder.watch(conversation)
    folder = recorder.library.vault.root / recorder.store.conversations[conversation].topic
    return SwitchedOn(
        folder, recorder.models.routes.label_for(conversation.host), grant.blank, warning
    )


async def switch_off(recorder: Recorder, request: SwitchRequest) -> Message | None:
    """Switch recording off, unless a later `on` came first. Return a notice of dropped turns."""
    conversation, store = request.conversation, recorder.store
    recorder.switches.note_off(conversation, request.sent_at)
    async with recorder.switches.locks[conversation]:
        if not recorder.switches.was_switched_on_after(conversation, request.sent_at):
            await in_thread(store.consent.switch_off, conversation)
            await recorder.workers.stop(conversation)
            await in_thread(recorder.opt_in.remember_log, request)
            await recorder.read(conversation)
    recorder.watch(conversation)
    return store.conversations[conversation].notice


async def sync(recorder: Recorder, conversation: Conversation, *, wait: bool) -> SyncState:
    """Record the waiting turns now, and retry the failed ones."""

    async def hurry() -> None:
        await recorder.read(conversation, hurry=True)
        recorder.models.resume_routes()
        await in_thread(recorder.store.queue.retry_now, conversation)
        await recorder.workers.unstall()
        recorder.watch(conversation)

    await _settle_switch(recorder, conversation)
    if not recorder.store.consent.get(conversation):
        raise StudyNoteError("sync.is_off")
    await recorder.start(hurry(), wait=wait)
    return await progress_of(recorder, conversation, wait=wait)


async def record_last(
    recorder: Recorder, request: SwitchRequest, turns: int, *, wait: bool
) -> tuple[QueuedCounts | None, SyncState]:
    """Record those of the last turns that the note lacks.

    The `QueuedCounts` is None while the request waits for an unfinished turn.
    """
    conversation = request.conversation
    if not 1 <= turns <= MAX_LAST:
        raise UsageError("last.bad_number", max_last=MAX_LAST)
    async with recorder.switches.locks[conversation]:
        request = await admitted(recorder, request)
        recorder.reader.taken.pop(conversation, None)  # first, as the watcher may serve it at once
        await in_thread(recorder.opt_in.last, request, turns)
    recorder.models.resume_routes()
    turn_is_open = await recorder.start(recorder.read(conversation), wait=wait)
    if wait and turn_is_open:
        await recorder.library.clock.pause(QUIET_SECONDS, asyncio.Event())
        await recorder.read(conversation)
    recorder.watch(conversation)
    taken = recorder.reader.taken.get(conversation)
    has_work = bool(taken and taken.queued)
    return taken, await progress_of(recorder, conversation, wait=wait and has_work)


async def start_new_note(recorder: Recorder, request: SwitchRequest) -> Message | None:
    """Switch off, and forget a note that was deleted. Return why the index is behind, if it is."""
    await in_thread(recorder.library.notes.require_gone, request.conversation)
    await switch_off(recorder, request)
    await in_thread(recorder.library.notes.let_go, request.conversation)
    return await in_thread(recorder.library.indexer.catch_up)


async def admitted(recorder: Recorder, request: SwitchRequest) -> SwitchRequest:
    """Refuse a consent that is stale or overtaken by `off`, and fill in its endpoint."""
    conversation = request.conversation
    await _settle_switch(recorder, conversation)
    recorder.switches.admit_on(conversation, request.sent_at, PATIENCE_SECONDS)
    endpoint = request.endpoint or recorder.store.consent.endpoint_of(conversation)
    if not endpoint and host_named(conversation.host).relays:
        # A terminal does not know the endpoint, but with one bridge connected there is no doubt.
        connected = await recorder.models.routes.relays.endpoints()
        endpoint = connected[0] if len(connected) == 1 else ""
    return replace(request, endpoint=endpoint)


async def _settle_switch(recorder: Recorder, conversation: Conversation) -> None:
    """Process an `off` that the daemon missed, or a consent that has expired."""
    grant = recorder.store.consent.get(conversation)
    if not grant or grant.blank:
        await recorder.read(conversation)


async def progress_of(recorder: Recorder, conversation: Conversation, *, wait: bool) -> SyncState:
    if wait:
        await recorder.workers.settle(conversation)
    store = recorder.store
    index_problem = await in_thread(recorder.library.indexer.catch_up)
    backlogs = await in_thread(store.queue.backlogs)
    return SyncState(
        backlog=backlogs.get(conversation, Backlog()),
        is_on=bool(store.consent.get(conversation)),
        log_problem=store.conversations[conversation].log_problem,
        index_problem=index_problem,
    )


def _vault_problem(vault: Vault) -> Message | None:
    try:
        vault.require()
    except FORESEEN as error:
        return explain(error)
    return None
