"""Keeping forgotten conversations out, whichever computer they were forgotten on."""

from __future__ import annotations

from contextlib import suppress

from study_note.domain.values import Conversation
from study_note.state.consent import Withdrawn
from study_note.state.store import Store
from study_note.text.errors import FORESEEN
from study_note.vault.disk import audit, forget_marks, undo_log
from study_note.vault.disk.folder import Vault
from study_note.vault.disk.forget_marks import Mark


class Forgotten:
    """The marks of forgotten conversations, in the vault and locally. Its methods block."""

    def __init__(self, store: Store, vault: Vault) -> None:
        self._store, self._vault = store, vault

    def names_of_marks(self, conversation: Conversation) -> set[str]:
        """Name the marks of a conversation. With any, no rule and no import may take it."""
        return {*self._in_vault(conversation), *self._store.forgotten.marks_of(conversation.key)}

    def keys(self) -> set[str]:
        """Return the keys of all the forgotten conversations."""
        taken_up = filter(None, map(forget_marks.mark_named, self._store.forgotten.progress()))
        return {mark.key for mark in (*forget_marks.marks(self._vault), *taken_up)}

    def require_no_new_mark(self, conversation: Conversation) -> None:
        """Raise `Withdrawn` if a mark has arrived since the conversation's consent was given."""
        in_vault = self._in_vault(conversation)
        if in_vault and in_vault - set(self._store.forgotten.marks_of(conversation.key)):
            raise Withdrawn

    def take_up(self) -> list[Mark]:
        """Switch off and erase what the new marks name. Call this before giving any consent.

        Return the marks whose notes have yet to be cleared out of study history and the caches.
        """
        if not (marks := forget_marks.marks(self._vault)):
            return []
        progress = self._store.forgotten.progress()
        for mark in marks:
            if mark.name not in progress:
                self._erase_state(mark)
            if progress.get(mark.name, "state") == "state":
                with suppress(*FORESEEN):  # the vault cannot be written now, so it is tried again
                    self._erase_files(mark)
        progress = self._store.forgotten.progress()
        return [mark for mark in marks if progress[mark.name] == "files"]

    def _in_vault(self, conversation: Conversation) -> set[str]:
        key = conversation.key
        return {mark.name for mark in forget_marks.marks(self._vault) if mark.key == key}

    def _erase_state(self, mark: Mark) -> None:
        store = self._store
        with store.transaction():
            if mark.name in store.forgotten.marks_of(mark.key):  # by another process, just now
                return
            store.consent.erase(mark.key)
            store.erase(mark.key)
            store.forgotten.advance(mark.key, mark.name, "state")
        store.database.scrub()

    def _erase_files(self, mark: Mark) -> None:
        with self._vault.writing() as writer:
            for path in (
                *audit.files_of(self._vault, mark.key),
                *undo_log.files_of(self._vault, mark.key),
            ):
                writer.remove(path)
            writer.remove_if_empty(f"{undo_log.FOLDER}/{mark.key}")
        self._store.forgotten.advance(mark.key, mark.name, "files" if mark.with_note else "all")
