"""A conversation's note: finding it wherever it was put, and changing it."""

from __future__ import annotations

import posixpath
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from study_note.catalogue.files import Catalogue
from study_note.domain.values import NO_PATH, Conversation, Draft, Turn, VaultPath, WayBack
from study_note.notes.indexer import Indexer
from study_note.notes.rewrite import Rewrite
from study_note.state.store import Store
from study_note.text.file_names import folded
from study_note.vault.disk import copies, plugin_state, topics, undo_log
from study_note.vault.disk.folder import Writer
from study_note.vault.errors import Absent, Changed, VaultError
from study_note.vault.format import compose
from study_note.vault.format.note import Note, conversation_of, parse

_WRITE_TRIES = 3


class Missing(VaultError):
    """The note was deleted or moved out, and is never made again unasked."""


class FoundNote(NamedTuple):
    path: VaultPath
    note: Note


class NoteWriter:
    """Finds, writes and moves conversations' notes.

    With `trusts_catalogue`, the vault is not walked for a conversation with no known note, and no
    links are added. That is for an import, which walks once and adds all its links at the end.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        store: Store,
        indexer: Indexer,
        *,
        trusts_catalogue: bool,
        creates_topics: bool,
    ) -> None:
        self.vault = catalogue.vault
        self._catalogue, self._store, self._indexer = catalogue, store, indexer
        self._trusts_catalogue, self._creates_topics = trusts_catalogue, creates_topics

    def last_seen(self, conversation: Conversation) -> str:
        """Return the last known path of a conversation's note, from our state or the plugin's."""
        state, root = self._store.conversations[conversation], str(self.vault.root)
        if root in state.notes:
            return state.notes[root]
        topic, path = plugin_state.remembered(self.vault, conversation)
        if topic or path:
            self.remember(conversation, VaultPath(path), topic=state.topic or topic)
        return path

    def remember(self, conversation: Conversation, path: VaultPath, **more: object) -> None:
        with self._store.transaction():
            notes = self._store.conversations[conversation].notes | {str(self.vault.root): path}
            self._store.conversations.update(conversation, notes=notes, **more)

    def open(self, conversation: Conversation) -> FoundNote | None:
        """Find and parse a conversation's note.

        Returns None if it has none yet. Raises `Damaged`, `Missing` or `Absent`.
        """
        last_seen = self.last_seen(conversation)
        path = self._catalogued(conversation, last_seen)
        if not path and self._trusts_catalogue:
            self.vault.require()
            return None
        with suppress(VaultError):  # the note may have moved, and another file have taken its name
            if found := self._read(conversation, path):
                return found
        self._catalogue.refresh()
        found = self._read(conversation, self._catalogued(conversation, last_seen))
        if last_seen and not found:
            raise Missing("note.missing", path=self.vault.root / last_seen)
        return found

    def write(
        self,
        conversation: Conversation,
        turn: Turn,
        draft: Draft,
        way_back: WayBack,
        permit: Callable[[], object],
    ) -> None:
        """Apply a draft to the note as it is now, so that an edit made meanwhile is kept."""
        link = not self._trusts_catalogue and self._indexer.prepare_links(conversation)
        with self.vault.writing(permit) as writer:
            for _ in range(_WRITE_TRIES - 1):
                with suppress(Changed):
                    return self._apply(writer, conversation, turn, draft, way_back, link=link)
            return self._apply(writer, conversation, turn, draft, way_back, link=link)

    def begin(
        self, conversation: Conversation, turn: Turn, draft: Draft, way_back: WayBack
    ) -> FoundNote:
        """Make the empty note, not yet saved, in which a conversation's first section will go."""
        decision, day = draft.decision, date.fromtimestamp(turn.began_at)
        chosen = topics.proposed(decision.topic, self.vault.root, may_be_new=self._creates_topics)
        topic = self._store.conversations[conversation].topic or chosen
        title = turn.chat_title or decision.document_title or decision.title
        path = topics.path_in(
            self.vault.root, topic, topics.note_name(title, conversation.key, day)
        )
        if (taken := self.vault.read(path)) is not None:
            # This is probably our note, damaged, and parsing it raises the reason.
            parse(taken, self.vault.root / path)
        note = compose.new_note(title, draft.language, day, conversation, way_back, turn.project)
        return FoundNote(path, note)

    def save(
        self,
        writer: Writer,
        conversation: Conversation,
        path: VaultPath,
        changes: Sequence[undo_log.Entry],
        *,
        old: str | None,
        new: str,
    ) -> None:
        """Record the changes, and then replace the note's text. Raises `Changed`."""
        changed_at = self._store.conversations[conversation].changed_at
        for change in changes:
            changed_at = max(time.time(), changed_at + 0.001)  # even if the clock was set back
            undo_log.record(writer, conversation, change, changed_at)
        writer.replace(path, new, expected=old)
        with self._store.transaction():
            filing = {"filed_in": posixpath.dirname(path)} if old is None else {}
            self.remember(conversation, path, changed_at=changed_at, **filing)
            self._indexer.mark_behind()

    def finish_rewrite(
        self,
        conversation: Conversation,
        rewrite: Rewrite,
        path: VaultPath,
        permit: Callable[[], object],
    ) -> VaultPath | None:
        """Save a rewrite, with any edit made meanwhile. Return the path, unless nothing changed.

        `path` is for a conversation that has no note yet.
        """
        with self.vault.writing(permit) as writer:
            found = self.open(conversation)
            if found and found.note.text != rewrite.original.text:
                drafts, rewrite = rewrite.drafts, Rewrite(found.note, rewrite.supersedes)
                for turn, draft in drafts:
                    rewrite.add(turn, draft)
            if not (finished := rewrite.finished()):
                return None
            (text, entry), path = finished, found.path if found else path
            old = found.note.text if found else None
            self.save(writer, conversation, path, [entry], old=old, new=text)
            return self._out_of_the_inbox(writer, conversation, path, rewrite)

    def confirm(self, conversation: Conversation, path: VaultPath) -> None:
        """Store a note's path and mark the index as behind, as after a write cut by a crash."""
        with self._store.transaction():
            self.remember(conversation, path)
            self._indexer.mark_behind()

    def pin(self, conversation: Conversation, typed: str) -> str:
        """Pin a topic, and move the note into its folder."""
        topic = topics.from_typed(typed, topics.existing(self.vault.root))
        if (folder := self.vault.path(topic)).is_file():
            raise VaultError("topic.is_a_file", folder=folder)
        if not self._has_note(conversation):
            self._store.conversations.update(conversation, topic=topic)
            return topic
        with self.vault.writing() as writer:
            path = self._existing(conversation).path
            if folded(path.partition("/")[0]) != folded(topic):
                old_path, path = path, topics.path_in(self.vault.root, topic, path)
                self._indexer.mark_behind()
                writer.move(old_path, path)
            self.remember(conversation, path, topic=topic)
        return topic

    def undo(self, conversation: Conversation) -> None:
        self._existing(conversation)  # before the lock, which would create the vault
        with self.vault.writing() as writer:
            self._indexer.mark_behind()
            path, note = self._existing(conversation)
            entry = undo_log.undo(writer, conversation, path, note)
        self._store.queue.mark_undone(conversation, entry.meta["turn_id"])
        if entry.is_a_rewrite:  # history holds no links
            self._indexer.linker.link_all([path])

    def require_gone(self, conversation: Conversation) -> None:
        with suppress(Missing):
            if found := self.open(conversation):
                raise VaultError("new.note_exists", path=self.vault.root / found.path)

    def open_unless_missing(self, conversation: Conversation) -> FoundNote | None:
        """Like `open`, for a person who has asked to have a deleted note again."""
        try:
            return self.open(conversation)
        except Missing:
            return None

    def let_go(self, conversation: Conversation) -> None:
        """Forget a note that is gone, so that the next turn starts another."""
        if self.last_seen(conversation):
            self.confirm(conversation, NO_PATH)

    def _apply(
        self,
        writer: Writer,
        conversation: Conversation,
        turn: Turn,
        draft: Draft,
        way_back: WayBack,
        *,
        link: bool,
    ) -> None:
        found = self.open(conversation)
        path, note = found or self.begin(conversation, turn, draft, way_back)
        if note.holder_of(turn, this_answer=True):
            self.confirm(conversation, path)
            return
        change = compose.apply(note, turn, draft)
        new = change.text
        if link:
            new = self._indexer.linker.with_links(path, new, only=change.section_id)
        entries, old = [undo_log.entry_for(turn, change)], note.text if found else None
        self.save(writer, conversation, path, entries, old=old, new=new)

    def _out_of_the_inbox(
        self, writer: Writer, conversation: Conversation, path: VaultPath, rewrite: Rewrite
    ) -> VaultPath:
        """File a rewritten note under the topic that its model chose, unless it has one."""
        is_pinned = self._store.conversations[conversation].topic
        if is_pinned or not topics.is_inbox(posixpath.dirname(path)) or not rewrite.drafts:
            return path
        named = rewrite.drafts[0][1].decision.topic
        topic = topics.proposed(named, self.vault.root, may_be_new=self._creates_topics)
        if not self.vault.path(filed := topics.path_in(self.vault.root, topic, path)).exists():
            writer.move(path, filed)
            self.remember(conversation, path := filed, filed_in=topic)
        return path

    def _has_note(self, conversation: Conversation) -> bool:
        """Whether a conversation has a note. A missing vault raises only if it ever had one."""
        try:
            return bool(self.open(conversation))
        except Absent:
            if self.last_seen(conversation):
                raise
            return False

    def _existing(self, conversation: Conversation) -> FoundNote:
        if found := self.open(conversation):
            return found
        raise VaultError("note.none_yet")

    def _catalogued(self, conversation: Conversation, last_seen: str) -> VaultPath:
        paths = self._catalogue.paths_of(conversation)
        return copies.live_one(self.vault.root, paths, last_seen) if paths else VaultPath(last_seen)

    def _read(self, conversation: Conversation, path: VaultPath) -> FoundNote | None:
        text = self.vault.read(path) if path else None
        if text is None:
            return None
        note = parse(text, self.vault.root / path)
        return FoundNote(path, note) if conversation_of(note.meta) == conversation else None
