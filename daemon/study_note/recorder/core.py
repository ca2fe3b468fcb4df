"""The recorder's parts, put together. The daemon has one, and so may a lone command."""

from __future__ import annotations

import asyncio
import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from study_note.config.places import Places
from study_note.config.settings import Settings
from study_note.domain.values import Conversation
from study_note.hosts import Hosts
from study_note.providers.relay import Relays
from study_note.providers.routes import Routes
from study_note.recorder.drafter import Drafter
from study_note.recorder.indexer import Indexer
from study_note.recorder.jobs import JobRunner
from study_note.recorder.reader import LogReader
from study_note.recorder.workers import Workers
from study_note.recorder.writer import NoteWriter
from study_note.state.store import Store
from study_note.system.clock import Clock
from study_note.system.sqlite import DatabaseError
from study_note.system.threads import in_thread
from study_note.vault.folder import Vault

_CATALOGUE_VERSION = 2  # rises when what is catalogued of a file changes


class Recorder:
    def __init__(
        self,
        places: Places,
        settings: Settings,
        store: Store,
        relays: Relays,
        *,
        clock: Clock | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.places, self.settings, self.store = places, settings, store
        self.relays = relays
        self.clock = clock = clock or Clock()
        self.hosts = Hosts(settings.homes)
        self.vault = Vault(settings.notes_dir, lambda: store.has_seen(settings.notes_dir))
        # A copy, because loading an SDK removes its variables from the real one.
        self.routes = Routes(settings, relays, dict(environment or os.environ))
        self.indexer = Indexer(self.vault, store)
        self.notes = NoteWriter(self.vault, store, self.indexer)
        self.reader = LogReader(settings, self.hosts, store, self.notes, clock)
        self.drafter = Drafter(settings, self.routes, self.vault, store.usage, clock)
        self.jobs = JobRunner(self.vault, store, self.notes, self.indexer, self.drafter, clock)
        self.workers = Workers(store, self.jobs.work, clock, imports=False)
        self._reading: dict[Conversation, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._belong_to(settings.notes_dir)

    async def read(self, conversation: Conversation, *, hurry: bool = False) -> bool:
        """Read a conversation's log into the queue. Return whether to look again soon."""
        async with self._reading[conversation]:
            return await in_thread(self.reader.read, conversation, hurry=hurry)

    async def read_and_work(self, conversation: Conversation) -> bool:
        look_again = await self.read(conversation)
        self.workers.wake(conversation)
        return look_again

    async def unstall(self) -> None:
        await in_thread(self.store.queue.unstall)
        self.workers.wake_all()

    async def close(self) -> None:
        await self.workers.close()
        self.store.database.close()

    def _belong_to(self, root: Path) -> None:
        """The catalogue is of one vault. Nothing else is lost by pointing at another."""
        if self.store.fact("vault") != str(root):
            with self.store.transaction():
                self.store.catalogue.clear()
                self.store.set_fact("vault", str(root))
        if self.store.fact("catalogue") != _CATALOGUE_VERSION:
            with suppress(DatabaseError), self.store.transaction():  # a full disk: next time
                self.store.catalogue.distrust()
                self.store.set_fact("catalogue", _CATALOGUE_VERSION)
