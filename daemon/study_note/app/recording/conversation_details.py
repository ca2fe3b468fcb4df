"""Seeing how each conversation stands, and switching it, from a process that is not the daemon."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from study_note.app.recording import lookup, note_changes, recent_turns, status, switch
from study_note.app.recording.conversations import Listed, list_conversations
from study_note.app.resources import open_recorder
from study_note.config.places import Places
from study_note.drafting.redaction import Redactor
from study_note.hosts import host_named
from study_note.hosts.contracts.source import Log
from study_note.recorder.consent.opt_in import SwitchRequest
from study_note.recorder.recorder import Recorder
from study_note.service import client
from study_note.state.queue import Backlog
from study_note.state.usage import Spent
from study_note.system.threads import in_thread
from study_note.text.errors import FORESEEN, StudyNoteError, explain
from study_note.text.messages import Message
from study_note.vault.disk import audit

_VIA = "web"
_RECENT, _MOST_REQUESTS = 30, 20
_NO_VAULT_FACTS = status.InVault(0, [], [], [])


class Row(NamedTuple):
    name: str
    host: str  # as people call it
    listed: Listed
    topic: str
    backlog: Backlog


class Conversations(NamedTuple):
    rows: list[Row]
    spent: Spent
    daily_limit: int
    problems: list[Message]


class Sent(NamedTuple):
    """One request, as its audit file has it."""

    at: float
    destination: str
    route: str  # with every parameter
    outcome: Message
    system: str
    message: str


class Details(NamedTuple):
    name: str
    host: str
    is_live: bool  # and not only imported
    status: status.ConversationStatus
    note: str  # relative to the vault
    route: Message
    turns: list[recent_turns.RecentTurn]
    sent: list[Sent]  # the latest first
    problems: list[Message]


def is_daemon_running(places: Places) -> bool:
    try:
        return bool(client.exchange(client.request("help"), places, 1)["ok"])
    except (client.NoDaemon, client.NoAnswer):
        return False


def conversations(recorder: Recorder) -> Conversations:
    store, mask = recorder.store, Redactor(recorder.settings.secret_patterns)
    listed, problems = list_conversations(
        recorder.hosts, recorder.catalogue, store.consent, mask, _RECENT
    )
    backlogs, rows = store.queue.backlogs(), []
    for each in listed:
        conversation = each.log.conversation
        topic = store.conversations[conversation].topic or each.note.partition("/")[0]
        host, backlog = host_named(conversation.host).label, backlogs.get(conversation, Backlog())
        rows.append(Row(str(conversation), host, each, topic, backlog))
    problems += [] if is_daemon_running(recorder.places) else [Message("status.no_daemon")]
    spent = store.usage.on(recorder.clock.today())
    return Conversations(rows, spent, recorder.settings.daily_request_limit, problems)


def details(recorder: Recorder, name: str) -> Details:
    log = log_named(recorder.places, name)
    conversation, vault = log.conversation, recorder.vault
    report = status.gather(recorder, conversation, _NO_VAULT_FACTS)
    (own,) = report.conversations
    is_live = bool(recorder.hosts.if_live(conversation.host))
    turns, problems = [], list(own.problems)
    try:
        if is_live:
            turns = recent_turns.recent_turns(recorder, conversation, str(log.path))
    except FORESEEN as error:
        problems.append(explain(error))
    latest = reversed(audit.files(vault, conversation)[-_MOST_REQUESTS:])
    return Details(
        name=str(conversation),
        host=host_named(conversation.host).label,
        is_live=is_live,
        status=own,
        note=own.note.removeprefix(f"{vault.root}/"),
        route=report.route,
        turns=turns,
        sent=[_sent(audit.read(vault, path)) for path in latest],
        problems=list(dict.fromkeys(problems)),
    )


def log_named(places: Places, name: str) -> Log:
    return lookup.resolve(places, name, None)


class Orders(NamedTuple):
    """The commands for one conversation. A refusal is raised, worded in `language`."""

    places: Places
    name: str
    language: str

    def switch_on(self) -> None:
        self._give("on", "", lambda recorder, request: switch.switch_on(recorder, request, ""))

    def switch_off(self) -> None:
        self._give("off", "", switch.switch_off)

    def pin_topic(self, topic: str) -> None:
        def here(recorder: Recorder, request: SwitchRequest) -> Awaitable[object]:
            parts = recorder.notes, recorder.indexer
            return in_thread(note_changes.pin_topic, *parts, request.conversation, topic)

        self._give("topic", topic, here)

    def keep_turn(self, number: int) -> None:
        def here(recorder: Recorder, request: SwitchRequest) -> Awaitable[object]:
            return recent_turns.keep_turn(recorder, request, number, wait=True)

        self._give("keep", str(number), here)

    def retry(self) -> None:
        def here(recorder: Recorder, request: SwitchRequest) -> Awaitable[object]:
            return switch.sync(recorder, request.conversation, wait=True)

        self._give("sync", "", here)

    def _give(
        self, word: str, argument: str, here: Callable[[Recorder, SwitchRequest], Awaitable[object]]
    ) -> None:
        """Send a command to the daemon, which may have a request open. With none, do it `here`."""
        log = log_named(self.places, self.name)
        fields = {"via": _VIA, "language": self.language, **log.address()}
        with suppress(client.NoDaemon):
            reply = client.send(client.request(word, argument, **fields), self.places)
            if not reply["ok"]:
                raise StudyNoteError("verbatim", en=reply["text"], zh=reply["text"])
            return

        async def work(recorder: Recorder) -> None:
            path = str(log.address()["log"])
            request = SwitchRequest(log.conversation, _VIA, time.time(), path, log.subagent)
            try:
                await here(recorder, request)
            finally:
                await recorder.workers.close()

        with open_recorder(self.places) as recorder:
            asyncio.run(work(recorder))


def _sent(content: dict[str, Any]) -> Sent:
    def text(value: object) -> str:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    match content.get("messages"):
        case [{"content": str(message)}]:
            pass
        case other:  # the plugin's files have another shape
            message = text(other or content)
    at, outcome = 0.0, _outcome(text(content.get("outcome") or ""), content.get("problem"))
    with suppress(ValueError):
        at = datetime.fromisoformat(text(content.get("recorded_at"))).timestamp()
    route = content.get("route", "")
    named = route.values() if isinstance(route, dict) else ()
    destination = " · ".join(value for value in named if isinstance(value, str))
    return Sent(at, destination, text(route), outcome, text(content.get("system", "")), message)


def _outcome(stored: str, problem: object) -> Message:
    if stored.startswith("error: "):
        with suppress(KeyError, TypeError):
            return Message("outcome.error", problem=Message.from_json(problem))
        return Message("outcome.error", problem=stored.removeprefix("error: "))
    known = {
        "": Message("outcome.unknown"),
        "skip": Message("outcome.skip"),
        "create": Message("outcome.create"),
        "update": Message("outcome.update"),
        "invalid": Message("outcome.invalid"),
        "timeout": Message("outcome.timeout"),
        "cancelled": Message("outcome.cancelled"),
    }
    return known.get(stored) or Message("verbatim", en=stored, zh=stored)
