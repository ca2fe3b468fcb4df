"""The recorder's stages, put together. The daemon has one set, and so may a lone command."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from study_note.domain.values import Conversation
from study_note.hosts.registry import Hosts
from study_note.models.service import Models
from study_note.notes.library import Library
from study_note.recorder.consent.opt_in import OptIn
from study_note.recorder.consent.rule_applier import RuleApplier
from study_note.recorder.consent.switch_order import SwitchOrder
from study_note.recorder.logs.enqueuer import Enqueuer
from study_note.recorder.logs.reader import LogReader
from study_note.recorder.queue.drafter import Drafter
from study_note.recorder.queue.job_runner import JobRunner
from study_note.recorder.queue.workers import Workers
from study_note.system.threads import in_thread
from study_note.text.messages import Message

T = TypeVar("T")

_MOMENT_SECONDS = 1.0  # how long a conversation is kept waiting for a reply


class Recorder:
    """The stages from a host's log to a note. Only recording and importing need these."""

    def __init__(self, library: Library, models: Models) -> None:
        self.library, self.models, self.store = library, models, library.store
        self.hosts = Hosts(library.settings.homes)
        self.enqueuer = Enqueuer(library.settings, library.store, library.clock)
        self.reader = LogReader(library, self.hosts, self.enqueuer)
        jobs = JobRunner(library, Drafter(library.settings, models))
        self.workers = Workers(library.store, jobs.work, library.clock, imports=False)
        self.opt_in = OptIn(library, self.hosts)
        self.standing = RuleApplier(library, self.hosts)
        self.switches = SwitchOrder()
        self.notify_watcher: Callable[[Conversation], None] | None = None  # only a daemon has one
        self.warnings: tuple[Message, ...] = ()  # about the daemon itself; every reply has them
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

    async def start(self, work: Awaitable[T], *, wait: bool = False) -> T | None:
        """Run `work`, and return its result.

        Unless `wait` is set, a daemon returns None after a second, and finishes in the background.
        """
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
        """Like `start`, waiting `seconds`. While a run of this name is overdue, no other starts."""
        if not self.is_daemon:
            return await work()
        if name in self._overdue and not self._overdue[name].done():
            return None
        task = asyncio.ensure_future(work())
        if not (await asyncio.wait([task], timeout=seconds))[0]:
            self._overdue[name] = task
        return task.result() if task.done() else None
