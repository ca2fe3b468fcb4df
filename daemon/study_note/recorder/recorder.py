"""The recorder's stages, put together. The daemon has one set, and so may a lone command."""

from __future__ import annotations

import asyncio
import os
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from study_note.catalogue.files import Catalogue
from study_note.config.places import Places
from study_note.config.settings import Settings
from study_note.domain.provider import Relays
from study_note.domain.values import Conversation
from study_note.hosts.registry import Hosts
from study_note.models.routes import Routes
from study_note.notes.forgotten import Forgotten
from study_note.notes.indexer import Indexer
from study_note.notes.writer import NoteWriter
from study_note.recorder.consent.opt_in import OptIn
from study_note.recorder.consent.rule_cover import StandingConsent
from study_note.recorder.consent.switch_order import SwitchOrder
from study_note.recorder.logs.admission import Admission
from study_note.recorder.logs.reader import LogReader
from study_note.recorder.queue.drafter import Drafter
from study_note.recorder.queue.job_runner import JobRunner
from study_note.recorder.queue.workers import Workers
from study_note.state.store import Store
from study_note.system.clock import Clock
from study_note.system.threads import in_thread

T = TypeVar("T")

_MOMENT_SECONDS = 1.0  # how long a conversation is kept waiting for a reply


class Recorder:
    """Each stage is given only the parts that it uses. Closing this closes the store too."""

    def __init__(
        self,
        places: Places,
        settings: Settings,
        store: Store,
        relays: Relays,
        *,
        clock: Clock | None = None,
        environment: Mapping[str, str] | None = None,
        for_import: bool = False,
    ) -> None:
        self.places, self.settings, self.store, self.relays = places, settings, store, relays
        self.clock = clock = clock or Clock()
        self.hosts = Hosts(settings.homes)
        # A copy, because loading an SDK removes its variables from the real one.
        self.routes = Routes(settings, relays, dict(environment or os.environ))
        root = settings.notes_dir
        was_used = partial(store.conversations.have_a_note_in, str(root))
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
        self.admission = Admission(settings, store, clock)
        self.reader = LogReader(self.admission, self.hosts, store, self.notes, clock)
        self.drafter = Drafter(settings, self.routes, self.vault, store.usage, clock)
        self.jobs = JobRunner(store, self.forgotten, self.drafter, self.notes, self.indexer, clock)
        self.workers = Workers(store, self.jobs.work, clock, imports=False)
        self.opt_in = OptIn(store, self.forgotten, self.hosts, self.reader, self.notes, clock)
        self.standing = StandingConsent(store, self.forgotten, self.hosts, clock)
        self.switches = SwitchOrder()
        self.notify_watcher: Callable[[Conversation], None] | None = None  # only a daemon has one
        self._reading: dict[Conversation, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._unfinished: set[asyncio.Future[Any]] = set()
        self._overdue: dict[str, asyncio.Future[Any]] = {}

    @property
    def is_daemon(self) -> bool:
        return self.notify_watcher is not None

    def watch(self, conversation: Conversation) -> None:
        if self.notify_watcher:
            self.notify_watcher(conversation)

    async def read(self, conversation: Conversation, *, hurry: bool = False) -> bool:
        """Read a conversation's log into the queue. Return whether to look again soon."""
        async with self._reading[conversation]:
            return await in_thread(self.reader.read, conversation, hurry=hurry)

    async def read_and_work(self, conversation: Conversation) -> bool:
        look_again = await self.read(conversation)
        self.workers.wake(conversation)
        return look_again

    async def unstall(self) -> None:
        """Have the turns that met an obstacle try again."""
        await in_thread(self.store.queue.unstall)
        self.workers.wake_all()

    async def start(self, work: Awaitable[T], *, wait: bool = False) -> T | None:
        """Return the result if it comes at once. Otherwise a daemon goes on, and returns None."""
        if wait or not self.is_daemon:
            return await work
        task = asyncio.ensure_future(work)
        self._unfinished.add(task)
        task.add_done_callback(self._unfinished.discard)
        await asyncio.wait([task], timeout=_MOMENT_SECONDS)
        return task.result() if task.done() else None

    async def start_once(
        self, name: str, work: Callable[[], Awaitable[T]], *, seconds: float
    ) -> T | None:
        """Like `start`, but while such work outlasts its `seconds`, no more of it is begun."""
        if not self.is_daemon:
            return await work()
        if name in self._overdue and not self._overdue[name].done():
            return None
        task = asyncio.ensure_future(work())
        if not (await asyncio.wait([task], timeout=seconds))[0]:
            self._overdue[name] = task
        return task.result() if task.done() else None

    def close(self) -> None:
        self.catalogue.close()
        self.store.database.close()
