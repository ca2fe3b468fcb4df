"""Giving consent: what `on`, `last` and `import` check and store."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace

from study_note.control.protocol import Command
from study_note.domain.values import Conversation
from study_note.hosts.contract import Log, LogError
from study_note.recorder.core import Recorder
from study_note.state.consent import Grant
from study_note.text import language
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message
from study_note.vault.errors import Absent

NO_TURN = Message("last.no_turn")


class OptIn:
    """Its methods block."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._store = recorder, recorder.store

    def on(self, conversation: Conversation, command: Command, endpoint: str) -> Grant:
        """Consent is stored last, so that whatever fails leaves recording off."""
        log = self._checked_log(conversation, command)
        if command.argument.strip():
            self._recorder.notes.pin(conversation, command.argument)
        host = self._recorder.hosts[conversation.host]
        blank = host.reuses_blank and (not log or host.blank_until(log) == math.inf)
        old = self._store.consent.get(conversation)
        cursor = host.end_cursor(log) if log else ""
        if old and not blank:
            grant = replace(old, endpoint=endpoint or old.endpoint, blank=False)
        else:
            grant = Grant(
                conversation=conversation,
                kind="on",
                cursor=cursor,
                since=math.floor(self._recorder.clock.now() * 1000) / 1000,  # as logs count time
                via=command.via,
                log=str(log.path) if log else command.log,
                endpoint=endpoint,
                blank=blank,
            )
        with self._store.transaction():
            state = self._store.conversations[conversation]
            self._store.conversations.update(
                conversation,
                log=str(log.path) if log else command.log,
                pauses=tuple((start, end or grant.since) for start, end in state.pauses),
                paused_cursors=tuple((start, end or cursor) for start, end in state.paused_cursors),
                notice=None,
            )
            self._store.set_fact("notice", None)
        self._store.consent.give(grant)
        return grant

    def last(self, conversation: Conversation, command: Command, endpoint: str, turns: int) -> None:
        if not (log := self._checked_log(conversation, command)):
            raise LogError(NO_TURN)
        self.once(conversation, via=command.via, endpoint=endpoint)
        self._store.conversations.update(
            conversation,
            log=str(log.path),
            wanted=turns,
            wanted_at=self._recorder.clock.now(),
            wanted_cursor=self._recorder.hosts[conversation.host].end_cursor(log),
            notice=None,
            log_problem=None,
        )

    def once(self, conversation: Conversation, *, via: str, endpoint: str) -> Grant:
        """Consent for named turns alone. It renews, so that turns already queued stay covered."""
        consent = self._store.consent
        old = consent.get(conversation, "once")
        grant = Grant(
            conversation=conversation,
            kind="once",
            since=old.since if old else self._recorder.clock.now(),
            via=via,
            endpoint=endpoint or consent.endpoint_of(conversation),
        )
        consent.give(grant)
        return grant

    def note_log(self, conversation: Conversation, command: Command) -> None:
        """An `off` marks its place in the log, even in a conversation that was never on."""
        if command.log and not self._store.conversations[conversation].log:
            self._store.conversations.update(conversation, log=command.log)

    def language_of(self, command: Command) -> str:
        """The language in which a conversation is held; empty if nothing shows it yet."""
        if not (conversation := command.conversation):
            return ""
        if known := self._store.conversations[conversation].language:
            return known
        log = self._recorder.reader.locate(conversation, command.log)
        question = self._recorder.hosts[conversation.host].preview(log).question if log else ""
        return language.detect(question) if question else ""

    def _checked_log(self, conversation: Conversation, command: Command) -> Log | None:
        host = self._recorder.hosts[conversation.host]
        log = self._recorder.reader.locate(conversation, command.log)
        found = (
            [x for x in host.recognise(log.path) if x.conversation == conversation] if log else []
        )
        if command.subagent or any(x.subagent for x in found):
            raise StudyNoteError("on.subagent")
        if log:
            host.preview(log)  # refuses a format that we cannot read
        elif not command.log:
            raise LogError("log.not_found", conversation=conversation)
        with suppress(Absent):  # its turns will wait
            self._recorder.notes.open(conversation)  # refuses a note that is damaged or gone
        return log
