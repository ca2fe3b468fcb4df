"""The vault, opened for changing notes."""

from __future__ import annotations

from functools import partial

from study_note.catalogue.files import Catalogue
from study_note.config.places import Places
from study_note.config.settings import Settings
from study_note.notes.forgotten import Forgotten
from study_note.notes.indexer import Indexer
from study_note.notes.writer import NoteWriter
from study_note.state.store import Store
from study_note.system.clock import Clock


class Library:
    """What a use case needs to read and change notes. Closing it closes the store too.

    `for_import` saves work that an import does once, at its end: see `NoteWriter`.
    """

    def __init__(
        self,
        places: Places,
        settings: Settings,
        store: Store,
        clock: Clock,
        *,
        for_import: bool = False,
    ) -> None:
        self.places, self.settings, self.store, self.clock = places, settings, store, clock
        was_used = partial(store.conversations.have_a_note_in, str(settings.notes_dir))
        self.catalogue = Catalogue.of(places, settings, was_used, create=bool(store.database.path))
        self.vault = self.catalogue.vault
        self.forgotten = Forgotten(store, self.vault)
        self.indexer = Indexer(self.catalogue, store)
        self.notes = NoteWriter(
            self.catalogue,
            store,
            self.indexer,
            trusts_catalogue=for_import,
            creates_topics=settings.create_topics,
        )

    def close(self) -> None:
        self.catalogue.close()
        self.store.database.close()
