"""One task per busy conversation: its turns in order, and conversations side by side."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from study_note.domain.values import Conversation
from study_note.recorder.queue.retry import time_to_wait
from study_note.state.consent import Withdrawn
from study_note.state.queue import Job
from study_note.state.store import Store
from study_note.system import locks
from study_note.system.clock import Clock
from study_note.system.logs import log_failure
from study_note.system.threads import cancel, in_thread

SIDE_BY_SIDE = 4
WORTH_WAITING = 20.0  # seconds; `sync` waits through a shorter backoff
_AFTER_TROUBLE = 2.0


@dataclass
class _Worker:
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    at_rest: asyncio.Event = field(default_factory=asyncio.Event)
    was_unstalled: bool = False  # since its latest attempt began


class Workers:
    def __init__(
        self, store: Store, work: Callable[[Job], Awaitable[None]], clock: Clock, *, imports: bool
    ) -> None:
        self._store, self._work, self._clock, self._imports = store, work, clock, imports
        self._slots = asyncio.Semaphore(SIDE_BY_SIDE)
        self._running: dict[Conversation, tuple[_Worker, asyncio.Task[None]]] = {}
        self._closed = False

    def wake(self, conversation: Conversation) -> None:
        if self._closed:
            return
        if conversation not in self._running:
            worker = _Worker()
            task = asyncio.create_task(self._run(conversation, worker))
            self._running[conversation] = worker, task
        worker, _ = self._running[conversation]
        worker.at_rest.clear()
        worker.woken.set()

    async def unstall(self) -> None:
        """Retry now the turns that are waiting on an obstacle, such as the network.

        An attempt that is under way is made again if it meets one.
        """
        for worker, _ in self._running.values():
            worker.was_unstalled = True
        await in_thread(self._store.queue.unstall)
        for conversation in self._running:
            self.wake(conversation)

    async def settle(self, conversation: Conversation) -> None:
        """Work until every turn is done, or the next one must wait for long."""
        self.wake(conversation)
        if running := self._running.get(conversation):
            await running[0].at_rest.wait()

    async def stop(self, conversation: Conversation) -> None:
        """Cancel the work under way, and wait for it."""
        if running := self._running.get(conversation):
            await cancel([running[1]])
            self._retire(conversation, running[0])  # it may never have started

    async def close(self) -> None:
        self._closed = True
        await asyncio.gather(*map(self.stop, list(self._running)))

    async def _run(self, conversation: Conversation, worker: _Worker) -> None:
        try:
            while True:
                worker.woken.clear()
                try:
                    rest = await self._step(conversation, worker)
                except Withdrawn:
                    return
                except Exception as error:  # even the queue cannot be written
                    log_failure("queue_failed", error, conversation=conversation.key)
                    rest = _AFTER_TROUBLE, True
                if worker.woken.is_set():
                    continue
                if rest is None:
                    return
                seconds, stuck = rest
                if stuck:
                    worker.at_rest.set()
                if seconds:
                    await self._clock.pause(seconds, worker.woken)
        finally:
            self._retire(conversation, worker)

    async def _step(self, conversation: Conversation, worker: _Worker) -> tuple[float, bool] | None:
        """Work one turn if it is due. Return how long to pause and whether it is stuck."""
        if not (job := await self._next(conversation)):
            return None
        if delay := time_to_wait(job, self._clock.now()):
            return delay, job.stalls > 0 or delay > WORTH_WAITING
        # An import beside the daemon must not have a second request open for one note.
        async with locks.holding_in_turn(self._store.consent.lock_file(conversation)), self._slots:
            job = await self._next(conversation)  # another process may have taken it
            if job and not time_to_wait(job, self._clock.now()):
                worker.was_unstalled = False
                await self._work(job)
                if worker.was_unstalled:  # the obstacle that the attempt met may be gone
                    await in_thread(self._store.queue.unstall)
        return 0, False

    async def _next(self, conversation: Conversation) -> Job | None:
        return await in_thread(self._store.queue.next, conversation, imports=self._imports)

    def _retire(self, conversation: Conversation, worker: _Worker) -> None:
        worker.at_rest.set()
        if conversation in self._running and self._running[conversation][0] is worker:
            del self._running[conversation]
