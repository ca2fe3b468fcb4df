"""Opening the recorder's state, and starting over safely when its database is lost."""

from __future__ import annotations

import json
import time
from typing import Any

from study_note.config.places import Places
from study_note.domain.values import Conversation
from study_note.state.consent import Consent
from study_note.state.conversations import ConversationState, ConversationStates
from study_note.state.forgotten import ForgottenKeys
from study_note.state.queue import Queue
from study_note.state.schema import MIGRATIONS
from study_note.state.usage import DailyUsage
from study_note.system import file_stamps
from study_note.system.sqlite import Corrupt, Database, set_aside
from study_note.text.messages import Message

UNLINKED = "unlinked"  # a fact: the conversations whose links wait for the vault to be read
OFFS = "offs"  # a fact: how many times a conversation has been switched off
_RESTART = Message("database.restart_daemon")


class Store:
    """The recorder's consent files and database.

    With `create` false and nothing stored yet, no file is made. `verify` checks its integrity.
    """

    def __init__(self, places: Places, *, create: bool = True, verify: bool = False) -> None:
        self.consent = Consent(places.consent)
        wanted = create or places.database.exists() or places.consent.exists()
        self._path = places.database if wanted else None
        self._was_lost = False
        self.database = self._open(verify)
        self._inode = self._current_inode()
        self.transaction = self.database.transaction
        self.conversations = ConversationStates(self.database)
        self.queue = Queue(self.database)
        self.usage = DailyUsage(self.database)
        self.forgotten = ForgottenKeys(self.database)

    @property
    def is_lost(self) -> bool:
        """Whether the database was deleted, replaced or corrupted while open."""
        return self.database.corrupt or self._current_inode() != self._inode

    def fact(self, name: str) -> Any:
        sql = "SELECT value FROM facts WHERE name = ?"
        return json.loads(self.database.value(sql, name) or "null")

    def message(self, name: str) -> Message | None:
        """Return a fact that holds a message."""
        stored = self.fact(name)
        return Message.from_json(stored) if isinstance(stored, dict | list) else None

    def set_fact(self, name: str, value: object) -> None:
        if value != self.fact(name):
            self.database.run("REPLACE INTO facts VALUES (?, ?)", name, json.dumps(value))

    def erase(self, key: str) -> None:
        """Remove every row about the conversation that has this key."""
        names = self.database.column(
            "SELECT name FROM conversations UNION SELECT conversation FROM turns"
        )
        with self.transaction():
            for name in (name for name in names if Conversation.parse(name).key == key):
                self.database.run("DELETE FROM conversations WHERE name = ?", name)
                self.database.run("DELETE FROM turns WHERE conversation = ?", name)
                self.set_fact(UNLINKED, sorted(set(self.fact(UNLINKED) or ()) - {name}) or None)

    def is_erased(self, conversation: Conversation) -> bool:
        """Whether a conversation was forgotten, and has had no consent since."""
        is_forgotten = bool(self.forgotten.marks_of(conversation.key))
        return is_forgotten and self.conversations[conversation] == ConversationState()

    def _open(self, verify: bool) -> Database:
        try:
            return self._noting_loss(self._connect(verify), Message("database.was_missing"))
        except Corrupt:
            assert self._path
            kept = set_aside(self._path, f".corrupt-{time.time_ns()}")
        self._was_lost = True
        cause = Message("database.was_corrupt", kept=kept)
        return self._noting_loss(self._connect(verify=False), cause)

    def _connect(self, verify: bool) -> Database:
        database = Database(
            self._path, MIGRATIONS, before_migration=self._revoke_if_new, if_corrupt=_RESTART
        )
        try:
            if verify:
                database.verify()
        except BaseException:
            database.close()
            raise
        return database

    def _revoke_if_new(self, _: Database, version: int) -> None:
        # With no record of outcomes, reading on would bring back sections that were deleted.
        if version == 0 and self.consent.was_ever_given():
            self._was_lost = True
            for grant in (*self.consent.all("on"), *self.consent.all("once")):
                self.consent.remove(grant.conversation, grant.kind)
        # Nor is it known which conversations were switched off, so the rules start again.
        rules = self.consent.rules
        for rule in rules.all() if version == 0 else ():
            earlier = rules.earlier_than(rule)
            rules.remove(rule)
            rules.add(rule.folder, rule.host, rule.topic, max(time.time(), rule.since), earlier)

    def _noting_loss(self, database: Database, cause: Message) -> Database:
        if self._was_lost:
            notice = json.dumps((cause + Message("database.all_off")).to_json())
            database.run("REPLACE INTO facts VALUES ('notice', ?)", notice)
        return database

    def _current_inode(self) -> int | None:
        return file_stamps.identity(self._path) if self._path else None
