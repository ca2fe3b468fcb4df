"""Keeping the index in the vault's README true to the catalogue."""

from __future__ import annotations

from study_note.catalogue.files import Catalogue
from study_note.state.store import Store
from study_note.system.logs import log_failure
from study_note.text.errors import explain
from study_note.text.messages import Message
from study_note.vault import index
from study_note.vault.errors import Changed

_BEHIND = "index_behind"  # a fact: true, or the problem that keeps it so


class Indexer:
    def __init__(self, catalogue: Catalogue, store: Store) -> None:
        self._catalogue, self._store = catalogue, store

    @property
    def problem(self) -> Message | None:
        return self._store.message(_BEHIND)

    def mark_behind(self) -> None:
        self._store.set_fact(_BEHIND, self._store.fact(_BEHIND) or True)

    def catch_up(self) -> Message | None:
        """Write the index if it is behind. A failure is returned, since the notes are safe."""
        if not self._store.fact(_BEHIND):
            return None
        try:
            self.write()
        except Exception as error:
            log_failure("index_not_written", error)
            return explain(error)
        return None

    def write(self, *, thorough: bool = False) -> int:
        """Return how many notes it lists. A failure is remembered, for `status` and a retry."""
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

    def _write(self) -> int:
        with self._catalogue.vault.writing() as writer:
            self._catalogue.refresh()
            listing = self._catalogue.listing()
            index.write(writer, ((topic, rows) for topic, _, rows in listing))
            self._store.set_fact(_BEHIND, None)
        return sum(notes for _, notes, _ in listing)
