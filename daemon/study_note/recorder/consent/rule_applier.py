"""Switching on the conversations that a standing rule covers."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from study_note.domain.values import Conversation
from study_note.hosts.contracts.source import (
    MISSHAPEN,
    REQUEST_FOLDER,
    Beginning,
    LiveSource,
    Log,
    LogError,
)
from study_note.hosts.registry import Hosts
from study_note.notes.library import Library
from study_note.recorder.consent.opt_in import SwitchRequest
from study_note.state.consent import Grant
from study_note.state.rules import Rule
from study_note.system.clock import as_logs_count

VIA = "always"
_SYNCED_WITHIN_SECONDS = 86400


class RuleApplier:
    """Adds standing rules, and switches on the conversations that they cover. Its methods block."""

    def __init__(self, library: Library, hosts: Hosts) -> None:
        self._store, self._hosts, self._clock = library.store, hosts, library.clock
        self._forgotten, self._one_at_a_time = library.forgotten, threading.Lock()

    def add_rule(self, folder: str, host: str, topic: str) -> Rule:
        """Store a rule that covers no conversation which is there now, whatever the clock says."""
        now, earlier = as_logs_count(self._clock.now()), []
        for name, source in self._hosts.all_live().items():
            if host in ("", name):
                earlier += [log.conversation.key for log in _dated_from(now, source)]
        return self._store.consent.rules.add(folder, host, topic, now, earlier)

    def consider(self, found: Log) -> bool:
        """Switch a conversation on if a rule covers it. False if its log does not show that yet."""
        if self._is_settled(found.conversation):
            return True
        try:
            source = self._hosts.live(found.conversation.host)
            log = source.locate(found.conversation, found.path)
            if not log or not (beginning := source.beginning(log)):
                return False
            if not found.subagent:
                self._switch_on(log, beginning)
        except (LogError, *MISSHAPEN):
            pass  # not a log that we could record
        return True

    def consider_named(self, request: SwitchRequest, log: Log | None, *, starts: bool) -> None:
        """Like `consider`, for a command's conversation. One that `starts` may have no log yet."""
        conversation, beginning = request.conversation, None
        if request.subagent:
            return
        with suppress(LogError, *MISSHAPEN):
            if log:
                beginning = self._hosts.live(conversation.host).beginning(log)
            if beginning or starts:
                folder = (beginning and beginning.folder) or request.folder
                at = beginning.at if beginning else self._clock.now()
                place = log or Log(conversation, Path(request.log))
                self._switch_on(place, Beginning(folder, at), request.endpoint)

    def _switch_on(self, log: Log, beginning: Beginning, endpoint: str = "") -> None:
        conversation, consent = log.conversation, self._store.consent
        rules = consent.rules.over(beginning.folder, conversation.host)
        made_before = (rule for rule in rules if rule.since <= beginning.at)
        key, earlier_than = conversation.key, consent.rules.earlier_than
        rule = next((rule for rule in made_before if key not in earlier_than(rule)), None)
        if not rule or os.path.basename(beginning.folder).startswith(REQUEST_FOLDER):
            return
        if self._hosts.as_its_content_says(log).subagent:
            return
        path = str(log.path) if log.path.name else ""
        with self._one_at_a_time:
            old = consent.get(conversation)
            if old and old.rule and endpoint and not old.endpoint:  # only a hook knows the endpoint
                self._give(replace(old, endpoint=endpoint))
            elif not self._is_settled(conversation):
                topic = self._store.conversations[conversation].topic or rule.topic
                self._store.conversations.update(conversation, log=path, topic=topic)
                grant = Grant(
                    conversation=conversation,
                    kind="on",
                    since=as_logs_count(beginning.at),
                    via=VIA,
                    log=path,
                    endpoint=endpoint,
                    rule=rule.key,
                )
                self._give(grant)

    def _give(self, grant: Grant) -> None:
        self._store.consent.give(grant)
        if self._was_switched_off(grant.conversation):  # just now, by another process
            self._store.consent.remove(grant.conversation, "on")

    def _is_settled(self, conversation: Conversation) -> bool:
        return bool(self._store.consent.get(conversation)) or self._was_switched_off(conversation)

    def _was_switched_off(self, conversation: Conversation) -> bool:
        # Read the `.off` file first, because it is removed only after the pause is stored.
        is_marked = self._store.consent.get(conversation, "off")
        has_paused = self._store.conversations[conversation].pauses
        return bool(is_marked or has_paused or self._forgotten.names_of_marks(conversation))


def _dated_from(moment: float, source: LiveSource) -> Iterator[Log]:
    """Yield the logs that claim to begin at a moment or later."""
    with suppress(LogError, OSError):  # a rule could not read these logs either
        for log in source.logs():
            with suppress(LogError, OSError, *MISSHAPEN):
                # A file's time may come from the slow clock too, if it was copied or synced.
                if source.last_active(log) < moment - _SYNCED_WITHIN_SECONDS:
                    continue
                if (beginning := source.beginning(log)) and beginning.at > moment:
                    yield log
