"""Keeping the index in the vault's README, and the links between notes, up to date."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from study_note.catalogue.files import Catalogue
from study_note.catalogue.links.tag_index import TagIndex
from study_note.domain.values import Conversation
from study_note.state.store import UNLINKED, Store
from study_note.system.logs import log_failure
from study_note.text.errors import explain
from study_note.text.messages import Message
from study_note.vault.disk import index
from study_note.vault.errors import Changed

if TYPE_CHECKING:
    from study_note.notes.linker import Linker

_BEHIND = "index_behind"  # a stored fact: true, or why the index cannot be written


class Indexer:
    def __init__(self, catalogue: Catalogue, store: Store) -> None:
        self._catalogue, self._store = catalogue, store

    @cached_property
    def linker(self) -> Linker:
        from study_note.notes.linker import Linker  # imported late, to save an idle daemon's memory

        return Linker(self._catalogue)

    @property
    def problem(self) -> Message | None:
        return self._store.message(_BEHIND)

    def mark_behind(self) -> None:
        self._store.set_fact(_BEHIND, self._store.fact(_BEHIND) or True)

    def catch_up(self, *, thorough: bool = False) -> Message | None:
        """Write the index if it is behind. A failure is returned, since the notes are safe."""
        if not self._store.fact(_BEHIND):
            return None
        try:
            self.write(thorough=thorough)
        except Exception as error:
            log_failure("index_not_written", error)
            return explain(error)
        return None

    def write(self, *, thorough: bool = False) -> int:
        """Write the index, and return its number of notes. A failure is stored, and raised."""
        try:
            if thorough:
                self._catalogue.refresh(thorough=True)  # the slow part, outside the writer lock
            try:
                return self._write()
            except Changed:
                return self._write()
        except Exception as error:
            self._store.set_fact(_BEHIND, explain(error).to_json())
            raise
        finally:
            self._repair_links(thorough=thorough)

    def follow_edits(self) -> None:
        """Walk the whole vault, and have links follow the notes that were moved by hand."""
        self._catalogue.refresh(thorough=True)
        if self._catalogue.has_seen_a_link():
            self._repair_links(thorough=False)

    def prepare_links(self, conversation: Conversation) -> bool:
        """Return whether links can be found at once. If not, `link_waiting` adds them later."""
        self._catalogue.refresh()
        if self.linker.read_if_quick():
            return True
        waiting = self._store.fact(UNLINKED) or []
        self._store.set_fact(UNLINKED, sorted({*waiting, str(conversation)}))
        return False

    def link_waiting(self) -> None:
        """Add the links that waited for a large vault to be read.

        It stops when a turn is waiting.
        """
        store = self._store
        if not (names := store.fact(UNLINKED)) or not self.linker.read_while(self._is_free):
            return
        for conversation in map(Conversation.parse, names):
            if store.consent.get(conversation) or store.consent.get(conversation, "once"):
                self.linker.link_all(self._catalogue.paths_of(conversation)[:1])
        store.set_fact(UNLINKED, sorted(set(store.fact(UNLINKED)) - set(names)) or None)

    def _is_free(self) -> bool:
        backlogs = self._store.queue.backlogs().values()
        return not any(backlog.waiting and not backlog.problem for backlog in backlogs)

    def _write(self) -> int:
        self._catalogue.catch_up()  # a title may have been edited in place
        with self._catalogue.vault.writing() as writer:
            self._catalogue.refresh()
            listing = self._catalogue.listing()
            rows = ((topic, rows) for topic, _, rows in listing)
            index.write(writer, rows, TagIndex(self._catalogue).most_shared())
            self._store.set_fact(_BEHIND, None)
        return sum(notes for _, notes, _ in listing)

    def _repair_links(self, *, thorough: bool) -> None:
        try:
            if self._catalogue.may_have_stale_links():
                self.linker.repair(thorough=thorough)
        except Exception as error:  # a stale link stays unchecked, and is tried again
            log_failure("links_not_repaired", error)
