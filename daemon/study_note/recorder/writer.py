"""A conversation's note: finding it wherever it was put, and changing it."""

from __future__ import annotations

import posixpath
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from study_note.domain.values import Conversation, Draft, Turn
from study_note.recorder.indexer import Indexer
from study_note.state.store import Store
from study_note.vault import compose, copies, history, plugin, topics
from study_note.vault.errors import Absent, Changed, VaultError
from study_note.vault.folder import Vault, Writer
from study_note.vault.note import Note, conversation_of, parse

_WRITE_TRIES = 3


class Missing(VaultError):
    """The note was deleted or moved out, and is never made again unasked."""


class FoundNote(NamedTuple):
    path: str
    note: Note


class NoteWriter:
    def __init__(self, vault: Vault, store: Store, indexer: Indexer) -> None:
        self._vault, self._store, self._indexer = vault, store, indexer
        self.lately_written = deque[str](maxlen=20)

    def last_seen(self, conversation: Conversation) -> str:
        """Where its note was in this vault, as we remember it or else as the plugin did."""
        state, root = self._store.conversations[conversation], str(self._vault.root)
        if root in state.notes:
            return state.notes[root]
        topic, path = plugin.remembered(self._vault, conversation)
        if topic or path:
            self.remember(conversation, path, topic=state.topic or topic)
        return path

    def remember(self, conversation: Conversation, path: str, **more: object) -> None:
        with self._store.transaction():
            notes = self._store.conversations[conversation].notes | {str(self._vault.root): path}
            self._store.conversations.update(conversation, notes=notes, **more)

    def open(self, conversation: Conversation) -> FoundNote | None:
        """Return None if it has no note yet. Raises `Damaged`, `Missing` or `Absent`."""
        last_seen = self.last_seen(conversation)
        try:
            if found := self._read(conversation, self._catalogued(conversation, last_seen)):
                return found
        except VaultError:
            pass  # the note may have moved, and another file have taken its name
        self._indexer.refresh()
        if found := self._read(conversation, self._catalogued(conversation, last_seen)):
            return found
        if last_seen:
            path = self._vault.root / last_seen
            raise Missing("note.missing", path=path)
        return None

    def has_note(self, conversation: Conversation) -> bool:
        """Like `open`, but a conversation that never had a note does not need the vault."""
        try:
            return bool(self.open(conversation))
        except Absent:
            if self.last_seen(conversation):
                raise
            return False

    def write(
        self, conversation: Conversation, turn: Turn, draft: Draft, permit: Callable[[], object]
    ) -> None:
        """Apply a draft to the note as it is now, so an edit made meanwhile is kept."""
        with self._vault.writing(permit) as writer:
            for _ in range(_WRITE_TRIES - 1):
                with suppress(Changed):
                    return self._write(writer, conversation, turn, draft)
            return self._write(writer, conversation, turn, draft)

    def pin(self, conversation: Conversation, typed: str) -> str:
        """Pin a topic, and move the note into its folder."""
        topic = topics.from_typed(typed, topics.existing(self._vault.root))
        if (folder := self._vault.path(topic)).is_file():
            raise VaultError("topic.is_a_file", folder=folder)
        if not self.has_note(conversation):
            self._store.conversations.update(conversation, topic=topic)
            return topic
        with self._vault.writing() as writer:
            path = self._existing(conversation).path
            if path.partition("/")[0] != topic:
                old, path = path, f"{topic}/{posixpath.basename(path)}"
                self._indexer.mark_index_behind()
                writer.move(old, path)
            self.remember(conversation, path, topic=topic)
        return topic

    def undo(self, conversation: Conversation) -> None:
        self._existing(conversation)
        with self._vault.writing() as writer:
            self._indexer.mark_index_behind()
            turn_id = history.undo(writer, conversation, *self._existing(conversation))
        self._store.queue.mark_undone(conversation, turn_id)

    def require_gone(self, conversation: Conversation) -> None:
        try:
            found = self.open(conversation)
        except Missing:
            found = None
        if found:
            path = self._vault.root / found.path
            raise VaultError("new.note_exists", path=path)

    def let_go(self, conversation: Conversation) -> None:
        """Forget a note that is gone, so that the next turn starts another."""
        with self._store.transaction():
            if self.last_seen(conversation):
                self.remember(conversation, "")
                self._indexer.mark_index_behind()

    def _write(self, writer: Writer, conversation: Conversation, turn: Turn, draft: Draft) -> None:
        found = self.open(conversation)
        path, note = found or self._begin(conversation, turn, draft)
        changed_at = max(time.time(), self._store.conversations[conversation].changed_at + 0.001)
        if not note.holder_of(turn, this_answer=True):
            change = compose.apply(note, turn, draft)
            history.record(writer, conversation, turn, change, changed_at)
            writer.replace(path, change.text, expected=note.text if found else None)
            self.lately_written.append(path)
        with self._store.transaction():
            self.remember(conversation, path, changed_at=changed_at)
            self._indexer.mark_index_behind()

    def _begin(self, conversation: Conversation, turn: Turn, draft: Draft) -> FoundNote:
        decision, day = draft.decision, date.fromtimestamp(turn.began_at)
        chosen = topics.matching(decision.topic, topics.existing(self._vault.root))
        topic = self._store.conversations[conversation].topic or chosen or topics.INBOX
        title = decision.document_title or decision.title
        path = f"{topic}/{topics.note_name(title, conversation.key, day)}"
        if (taken := self._vault.read(path)) is not None:
            parse(taken, self._vault.root / path)  # most likely ours, and damaged: this says how
        return FoundNote(path, compose.new_note(title, draft.language, day, conversation))

    def _existing(self, conversation: Conversation) -> FoundNote:
        if found := self.open(conversation):
            return found
        raise VaultError("note.none_yet")

    def _catalogued(self, conversation: Conversation, last_seen: str) -> str:
        paths = self._store.catalogue.paths_of(conversation)
        return copies.live_one(self._vault.root, paths, last_seen) if paths else last_seen

    def _read(self, conversation: Conversation, path: str) -> FoundNote | None:
        text = self._vault.read(path) if path else None
        if text is None:
            return None
        note = parse(text, self._vault.root / path)
        return FoundNote(path, note) if conversation_of(note.meta) == conversation else None
