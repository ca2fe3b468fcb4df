"""Giving consent: what `on`, `last` and `import` check and store."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, replace

from study_note.domain.values import Conversation
from study_note.hosts.contracts.source import Log, LogError
from study_note.hosts.registry import Hosts
from study_note.notes.library import Library
from study_note.recorder.logs.reader import locate_log
from study_note.state.consent import Grant
from study_note.system.clock import as_logs_count
from study_note.text.errors import StudyNoteError
from study_note.vault.errors import Absent


@dataclass(frozen=True, slots=True)
class SwitchRequest:
    """Who switches which conversation. `docs/protocol.md` explains the fields."""

    conversation: Conversation
    via: str
    sent_at: float
    log: str = ""
    subagent: bool = False
    endpoint: str = ""
    folder: str = ""


class OptIn:
    """Checks and stores consent. Its methods block."""

    def __init__(self, library: Library, hosts: Hosts) -> None:
        self._store, self._notes, self._hosts = library.store, library.notes, hosts
        self._forgotten, self._clock = library.forgotten, library.clock

    def on(self, request: SwitchRequest, topic: str, rule: str = "") -> Grant:
        """Switch recording on. The consent is stored last, so that any failure leaves it off.

        With the key of a `rule`, a new consent ends when that rule does.
        """
        conversation, log = request.conversation, self.checked_log(request)
        if topic.strip():
            self._notes.pin(conversation, topic)
        source = self._hosts.live(conversation.host)
        blank = source.reuses_blank and (not log or source.blank_until(log) == math.inf)
        old = self._store.consent.get(conversation)
        cursor = source.end_cursor(log) if log else ""
        path = str(log.path) if log else request.log
        if old and not blank:
            grant = replace(old, endpoint=request.endpoint or old.endpoint, blank=False)
            if old.rule and not rule:  # an explicit `on` outlasts the rule
                grant = replace(grant, rule="", via=request.via)
        else:
            grant = Grant(
                conversation=conversation,
                kind="on",
                cursor=cursor,
                since=as_logs_count(self._clock.now()),
                via=request.via,
                log=path,
                endpoint=request.endpoint,
                blank=blank and not rule,
                rule=rule,
            )
        with self._store.transaction():
            state = self._store.conversations[conversation]
            self._store.conversations.update(
                conversation,
                log=path,
                pauses=tuple((start, end or grant.since) for start, end in state.pauses),
                paused_cursors=tuple((start, end or cursor) for start, end in state.paused_cursors),
                notice=None,
            )
            self._store.set_fact("notice", None)
        self._store.consent.give(grant)
        return grant

    def last(self, request: SwitchRequest, turns: int) -> None:
        conversation, log = request.conversation, self.checked_log(request)
        if not log:
            raise LogError("last.no_turn")
        self.once(conversation, via=request.via, endpoint=request.endpoint)
        self._store.conversations.update(
            conversation,
            log=str(log.path),
            wanted=turns,
            wanted_at=self._clock.now(),
            wanted_cursor=self._hosts.live(conversation.host).end_cursor(log),
            notice=None,
            log_problem=None,
        )

    def once(self, conversation: Conversation, *, via: str, endpoint: str = "") -> Grant:
        """Give consent for named turns only.

        An earlier one keeps its time, to cover queued turns.
        """
        self._forgotten.take_up()
        consent = self._store.consent
        old = consent.get(conversation, "once")
        grant = Grant(
            conversation=conversation,
            kind="once",
            since=old.since if old else self._clock.now(),
            via=via,
            endpoint=endpoint or consent.endpoint_of(conversation),
        )
        consent.give(grant)
        return grant

    def remember_log(self, request: SwitchRequest) -> None:
        """Store the request's log if none is known, so that an `off` can mark its place in it."""
        conversation, states = request.conversation, self._store.conversations
        if request.log and not (states[conversation].log or self._store.is_erased(conversation)):
            states.update(conversation, log=request.log)

    def checked_log(self, request: SwitchRequest) -> Log | None:
        self._forgotten.take_up()
        conversation = request.conversation
        source = self._hosts.live(conversation.host)
        log = locate_log(self._hosts, self._store, conversation, request.log)
        if request.subagent or (log and self._hosts.as_its_content_says(log).subagent):
            raise StudyNoteError("on.subagent")
        if log:
            source.preview(log)  # refuses a format that we cannot read
        elif not request.log:
            raise LogError("log.not_found", conversation=conversation)
        with suppress(Absent):  # with the vault missing, turns will wait
            self._notes.open(conversation)  # refuses a note that is damaged or gone
        return log
