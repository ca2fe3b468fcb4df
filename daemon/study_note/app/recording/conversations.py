"""The recent conversations of every host, and the language in which one is held."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from study_note.config.settings import Settings
from study_note.domain.values import Conversation
from study_note.drafting.redaction import Redactor
from study_note.hosts import host_named
from study_note.hosts.contracts.source import Log
from study_note.hosts.registry import Hosts
from study_note.notes.library import Library
from study_note.recorder.recorder import Recorder
from study_note.text import language
from study_note.text.errors import FORESEEN, explain
from study_note.text.messages import Message
from study_note.vault.errors import Absent

_TITLE_CHARS = 80
_COMPLETED = 50


class Listed(NamedTuple):
    log: Log
    short_name: str  # enough of its name to tell it from the others
    title: str | None  # None: its log cannot be read
    is_on: bool
    note: str  # relative to the vault
    active_at: float


def list_conversations(library: Library, limit: int) -> tuple[list[Listed], list[Message]]:
    """List recent conversations, newest first, and the problems of hosts that cannot be read."""
    hosts, mask = Hosts(library.settings.homes), Redactor(library.settings.secret_patterns)
    catalogue, consent = library.catalogue, library.store.consent
    with suppress(Absent):
        catalogue.refresh()
    logs, problems = recent_logs(hosts, limit)
    names = [str(log.conversation) for log, _ in logs]
    listed = [
        Listed(
            log=log,
            short_name=_short_name(hosts, log.conversation, names),
            title=_title(hosts, log, mask),
            is_on=bool(consent.get(log.conversation)),
            note=next(iter(catalogue.paths_of(log.conversation)), ""),
            active_at=active_at,
        )
        for log, active_at in logs
    ]
    return listed, problems


def names_for_completion(settings: Settings, typed: str) -> list[str]:
    """Name the recent conversations that begin with what was typed."""
    names = (str(log.conversation) for log, _ in recent_logs(Hosts(settings.homes), _COMPLETED)[0])
    return [name for name in names if name.startswith(typed)]


def recent_logs(hosts: Hosts, limit: int) -> tuple[list[tuple[Log, float]], list[Message]]:
    """Return the newest logs with their times, and the problems. Older logs are not opened."""
    dated, problems = [], []
    for name, source in hosts.all_live().items():
        try:
            for log in source.logs():
                with suppress(OSError):
                    dated.append((log, source.last_active(log)))
        except FORESEEN as error:
            problems.append(Message("labelled", label=host_named(name).label, text=explain(error)))
    dated.sort(key=lambda pair: -pair[1])
    return list(islice(_without_subagents(hosts, dated), limit)), problems


def language_of(recorder: Recorder, conversation: Conversation, log_hint: str) -> str:
    """Return a conversation's language, or "" if nothing shows it yet."""
    if known := recorder.store.conversations[conversation].language:
        return known
    log = recorder.reader.locate(conversation, log_hint)
    question = recorder.hosts.live(conversation.host).preview(log).question if log else ""
    return language.detect(question) if question else ""


def _without_subagents(hosts: Hosts, dated: list[tuple[Log, float]]) -> Iterator[tuple[Log, float]]:
    for log, active_at in dated:
        with suppress(*FORESEEN):
            log = hosts.as_its_content_says(log)
        if not log.subagent:
            yield log, active_at


def _title(hosts: Hosts, log: Log, mask: Redactor) -> str | None:
    try:
        preview = hosts.live(log.conversation.host).preview(log)
    except FORESEEN:
        return None
    title = mask((preview.title or preview.question)[:2000])
    return " ".join(title.split())[:_TITLE_CHARS]


def _short_name(hosts: Hosts, conversation: Conversation, names: list[str]) -> str:
    name = str(conversation)
    usual = len(f"{conversation.host}:") + hosts.live(conversation.host).telling_length
    for length in range(usual, len(name)):
        if not any(other != name and other.startswith(name[:length]) for other in names):
            return name[:length]
    return name
