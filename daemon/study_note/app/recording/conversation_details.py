"""Each conversation's status and what was sent for it, for the web app."""

from __future__ import annotations

import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from study_note.app.recording import lookup, recent_turns, status
from study_note.app.recording.conversations import Listed, list_conversations, stored_title
from study_note.app.resources import models_of
from study_note.config.places import Places
from study_note.drafting.redaction import MASK, Redactor
from study_note.hosts import host_named
from study_note.hosts.contracts.source import Log
from study_note.hosts.registry import Hosts
from study_note.notes.library import Library
from study_note.service import client
from study_note.state.queue import Backlog
from study_note.state.usage import Spent
from study_note.text.errors import FORESEEN, explain
from study_note.text.messages import Message
from study_note.vault.disk import audit

_RECENT, _REQUESTS_IN_A_PAGE = 30, 20
_NO_VAULT_FACTS = status.InVault(0, [], [], [])


class ConversationRow(NamedTuple):
    name: str
    host: str  # as people call it
    listed: Listed
    topic: str
    backlog: Backlog


class Conversations(NamedTuple):
    rows: list[ConversationRow]
    has_more: bool
    spent: Spent
    daily_limit: int
    problems: list[Message]


class SentRequest(NamedTuple):
    """One request, as its audit file has it."""

    at: float
    question: str  # its start
    was_masked: bool
    destination: str
    route: str  # with every parameter
    outcome: Message
    system: str
    message: str

    @property
    def parts(self) -> dict[str, str]:
        """The message's fields that are not empty, as text that a person can read."""
        with suppress(ValueError, AttributeError):
            fields = json.loads(self.message).items()
            return {name: _readable(value) for name, value in fields if value}
        return {}


class Details(NamedTuple):
    name: str
    host: str
    title: str
    is_live: bool  # false if it can only be imported
    is_recording: bool  # it is on, and a daemon runs
    status: status.ConversationStatus
    note: str  # relative to the vault
    route: Message
    turns: list[recent_turns.RecentTurn]
    sent: list[SentRequest]  # one page of them, the latest first
    has_more_sent: bool
    problems: list[Message]


def is_daemon_running(places: Places) -> bool:
    return client.is_running(places)


def conversations(library: Library, page: int, words: str) -> Conversations:
    listed, has_more, problems = list_conversations(library, _RECENT, page=page, words=words)
    store, backlogs, rows = library.store, library.store.queue.backlogs(), []
    for each in listed:
        conversation = each.log.conversation
        topic = store.conversations[conversation].topic or each.note.partition("/")[0]
        host, backlog = host_named(conversation.host).label, backlogs.get(conversation, Backlog())
        rows.append(ConversationRow(str(conversation), host, each, topic, backlog))
    if any(each.is_live for each in listed) and not is_daemon_running(library.places):
        problems.append(Message("status.no_daemon"))
    spent = store.usage.on(library.clock.today())
    return Conversations(rows, has_more, spent, library.settings.daily_request_limit, problems)


def details(library: Library, name: str, page: int = 1) -> Details:
    log = log_named(library.places, name)
    conversation, vault = log.conversation, library.vault
    report = status.gather(library, conversation, _NO_VAULT_FACTS)
    (own,) = report.conversations
    hosts = Hosts(library.settings.homes)
    is_live = bool(hosts.if_live(conversation.host))
    turns, problems = [], list(own.problems)
    try:
        if is_live:
            turns = recent_turns.recent_turns(library, hosts, conversation, str(log.path))
    except FORESEEN as error:
        problems.append(explain(error))
    is_stopped = bool(own.grant) and not is_daemon_running(library.places)
    problems += [Message("status.no_daemon")] * is_stopped
    requests = audit.files(vault, conversation)[::-1][(page - 1) * _REQUESTS_IN_A_PAGE :]
    return Details(
        name=str(conversation),
        host=host_named(conversation.host).label,
        title=stored_title(library, conversation) if not turns else turns[0].question,
        is_live=is_live,
        is_recording=bool(own.grant) and not is_stopped,
        status=own,
        note=Path(own.note).relative_to(vault.root).as_posix() if own.note else "",
        route=status.route_of(models_of(library).routes, library.settings, conversation),
        turns=turns,
        sent=[_sent(audit.read(vault, path)) for path in requests[:_REQUESTS_IN_A_PAGE]],
        has_more_sent=len(requests) > _REQUESTS_IN_A_PAGE,
        problems=list(dict.fromkeys(problems)),
    )


def log_named(places: Places, name: str) -> Log:
    return lookup.resolve(places, name, None)


def _sent(content: dict[str, Any]) -> SentRequest:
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
    system, question = text(content.get("system", "")), _question_in(message)
    return SentRequest(
        at, question, MASK in message, destination, text(route), outcome, system, message
    )


def _readable(value: object) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{name}: {_readable(each)}" for name, each in value.items())
    return "\n\n".join(map(_readable, value)) if isinstance(value, list) else str(value)


def _question_in(message: str) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return Redactor().title(json.loads(message)["question"])
    return ""


def _outcome(stored: str, problem: object) -> Message:
    if stored.startswith("error: "):
        with suppress(KeyError, TypeError):
            return Message("outcome.error", problem=Message.from_json(problem))
        return Message("outcome.error", problem=stored.removeprefix("error: "))
    known = {
        "": Message("outcome.unknown"),
        "answered": Message("outcome.answered"),
        "skip": Message("outcome.skip"),
        "create": Message("outcome.create"),
        "update": Message("outcome.update"),
        "invalid": Message("outcome.invalid"),
        "timeout": Message("outcome.timeout"),
        "cancelled": Message("outcome.cancelled"),
    }
    return known.get(stored) or Message("verbatim", en=stored, zh=stored)
