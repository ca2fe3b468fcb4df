"""Noticing that an opted-in log has changed.

Where the system has watches, they wake us at once, and a slow `stat` of every log is only the
backstop. Elsewhere the conversations that were active last are polled more often than the rest.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from study_note.domain.values import Conversation
from study_note.recorder.logs.new_logs import NewLogs
from study_note.recorder.logs.reader import LogReader
from study_note.state.store import Store
from study_note.system import file_stamps, native
from study_note.system.clock import Clock
from study_note.system.logs import log_failure
from study_note.system.threads import cancel, in_thread
from study_note.system.watches import Watches

POLLED_OFTEN = 5  # conversations
_SOON_SECONDS = 2.0
_ROUND_SECONDS = 8.0
_BACKSTOP_SECONDS = 30.0
_SETTLING_SECONDS = 1.0  # an editor may empty the settings file before it writes it
_SIDE_BY_SIDE = 2


@dataclass
class _Followed:
    stamps: dict[str, object] = field(default_factory=dict)  # of the paths that show its changes
    active_at: float = 0
    look_again: bool = False

    def has_changed(self, stamp: Callable[[str], object]) -> bool:
        return self.look_again or any(stamp(path) != old for path, old in self.stamps.items())


class Watcher:
    """Calls `work` for each recorded conversation whose log has changed.

    `work` reads the log, and returns whether to read it again even with no change. Call `tick`
    after each `pause`, and when `due` is set because one of the daemon's `own_files` has changed.
    """

    def __init__(
        self,
        store: Store,
        reader: LogReader,
        new_logs: NewLogs,
        clock: Clock,
        work: Callable[[Conversation], Awaitable[bool]],
        *,
        own_files: list[Path],
        due: asyncio.Event,
    ) -> None:
        self._store, self._reader, self._clock, self._work = store, reader, clock, work
        self._new_logs = new_logs
        self._own_files, self._due = set(map(str, own_files)), due
        self._followed: dict[Conversation, _Followed] = {}
        self._noticed: set[Conversation] = set()
        self._readers: dict[Conversation, asyncio.Task[None]] = {}
        self._slots = asyncio.Semaphore(_SIDE_BY_SIDE)
        self._loop = asyncio.get_running_loop()
        self._watches = Watches(self._changed_elsewhere)
        self._rewatching = asyncio.Lock()
        self._consent_stamp: object = "never seen"
        self._round_at = 0.0
        self._timers: dict[Conversation | None, asyncio.TimerHandle] = {}
        self._closed = self._is_about_to_look = False

    def notice(self, conversation: Conversation) -> None:
        """Have a conversation's log read and its queue worked. A burst of calls makes one read."""
        self._noticed.add(conversation)
        if conversation not in self._readers and not self._closed:
            self._readers[conversation] = asyncio.create_task(self._read(conversation))

    @property
    def pause(self) -> float:
        """The seconds until the next `tick`. Waking up is most of what an idle daemon costs."""
        if self._polled_often():
            return _SOON_SECONDS
        is_all_watched = all(map(self._is_watched, self._followed.values()))
        return _BACKSTOP_SECONDS if native.HAS_WATCHES and is_all_watched else _ROUND_SECONDS

    async def tick(self) -> None:
        self._is_about_to_look = False
        followed, now = self._polled_often(), self._clock.now()
        if not followed or abs(now - self._round_at) >= _ROUND_SECONDS:
            followed, self._round_at = dict(self._followed), now
        watched = self._new_logs.paths
        changed = await in_thread(self._new_logs.look)
        await self._rewatch(self._own_files | changed)
        if changed - watched:  # a log may have come before the watch did
            self._due.set()
        for conversation in await in_thread(self._poll, followed):
            self.notice(conversation)

    async def close(self) -> None:
        self._closed = True
        await cancel(self._readers.values())
        self._watches.keep((), renewing=())

    def _poll(self, followed: dict[Conversation, _Followed]) -> set[Conversation]:
        stamp_once = cache(file_stamps.stamp)  # conversations share folders
        changed = {each for each, state in followed.items() if state.has_changed(stamp_once)}
        consent_stamp = file_stamps.stamp(self._store.consent.folder)
        if consent_stamp != self._consent_stamp:
            changed |= self._switched()
            self._consent_stamp = consent_stamp
        return changed

    def _switched(self) -> set[Conversation]:
        """Find what another process has switched on or off, or has left waiting."""
        consent = self._store.consent
        on = {grant.conversation for grant in consent.all("on")}
        on.update(self._store.conversations.having("wanted"))
        off = {grant.conversation for grant in consent.all("off")}
        waiting = {
            each for each, backlog in self._store.queue.backlogs().items() if backlog.waiting
        }
        return (on ^ self._followed.keys()) | off | waiting

    def _changed_elsewhere(self, path: str) -> None:
        with suppress(RuntimeError):  # the loop has closed, and raising would end every watch
            self._loop.call_soon_threadsafe(self._changed, path)

    def _changed(self, path: str) -> None:
        if path in self._own_files:
            self._after(_SETTLING_SECONDS, None, self._due.set)
        elif path in self._new_logs.paths and not self._is_about_to_look:
            self._is_about_to_look = True  # a fixed delay, since the changes may never stop
            self._loop.call_later(_SETTLING_SECONDS, self._due.set)
        for conversation, state in self._followed.items():
            if path in state.stamps:
                self.notice(conversation)

    async def _read(self, conversation: Conversation) -> None:
        try:
            while conversation in self._noticed:
                self._noticed.discard(conversation)
                async with self._slots:
                    await self._read_once(conversation)
        finally:
            del self._readers[conversation]

    async def _read_once(self, conversation: Conversation) -> None:
        before = self._followed.get(conversation)
        try:
            state = await in_thread(self._look, conversation)
            if state:
                self._followed[conversation] = state
            else:
                self._followed.pop(conversation, None)
            if not await in_thread(self._is_still_watched, state, before):
                await self._rewatch(set(state.stamps) if state else set())
            look_again = await self._work(conversation)
        except Exception as error:
            log_failure("read_failed", error, conversation=conversation.key)
            state = self._followed[conversation] = before or _Followed()
            look_again = True
        if not state:
            return
        state.look_again = look_again or not state.stamps
        if look_again:  # some answers have no closing record, and are final once the log is still
            self._after(_SOON_SECONDS, conversation, lambda: self.notice(conversation))
        if not self._is_watched(state) and (not before or self._is_watched(before)):
            self._due.set()  # cut a long pause short, to start polling

    def _look(self, conversation: Conversation) -> _Followed | None:
        """Stamp a conversation's log files, or return None if it is not followed.

        This comes before reading, so that a write during the read shows afterwards.
        """
        grant = self._store.consent.get(conversation)
        state = self._store.conversations[conversation]
        if not grant and not state.wanted:
            return None
        signs, last_active = self._reader.signs_of_life(conversation)
        active_at = max(state.wanted_at, grant.since if grant else 0, last_active)
        return _Followed({str(path): file_stamps.stamp(path) for path in signs}, active_at)

    async def _rewatch(self, renewing: set[str]) -> None:
        async with self._rewatching:
            of_logs = (state.stamps for state in self._followed.values())
            wanted = self._own_files.union(self._new_logs.paths, *of_logs)
            await in_thread(self._watches.keep, wanted, renewing=renewing & wanted)

    def _after(self, seconds: float, key: Conversation | None, call: Callable[[], None]) -> None:
        if earlier := self._timers.pop(key, None):
            earlier.cancel()
        self._timers[key] = self._loop.call_later(seconds, call)

    def _is_watched(self, state: _Followed) -> bool:
        existing = [path for path, stamp in state.stamps.items() if stamp]
        return bool(existing) and all(path in self._watches for path in existing)

    def _is_still_watched(self, state: _Followed | None, before: _Followed | None) -> bool:
        """Whether no watch needs renewing, which would go through every conversation."""
        if not (state and before and state.stamps.keys() == before.stamps.keys()):
            return False
        return all(self._watches.is_current(path) for path, stamp in state.stamps.items() if stamp)

    def _polled_often(self) -> dict[Conversation, _Followed]:
        ranked = sorted(self._followed.items(), key=lambda item: -item[1].active_at)
        return {each: s for each, s in ranked[:POLLED_OFTEN] if not self._is_watched(s)}
