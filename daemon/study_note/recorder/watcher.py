"""Noticing that an opted-in log has changed.

watchdog wakes us for the few conversations that were active lately, since each watch costs a
thread. A slow `stat` covers the rest, and is the backstop for all.
"""

from __future__ import annotations

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from study_note.domain.values import Conversation
from study_note.recorder.core import Recorder
from study_note.system.files import stamp
from study_note.system.logs import log_failure
from study_note.system.threads import cancel, in_thread

MAX_WATCHES = 5
_SOON_SECONDS = 2.0
_ROUND_SECONDS = 8.0
_SIDE_BY_SIDE = 2
# macOS reports nothing for a file that its writer holds open.
_EVENTS_ARE_RELIABLE = sys.platform == "linux"
# Our own reads cause events too, but none of these.
_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileModifiedEvent,
    events.FileCreatedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
]


@dataclass
class _Followed:
    log: Path | None = None
    signs: dict[str, object] = field(default_factory=dict)  # each path's last stamp
    active_at: float = 0
    look_again: bool = False

    def has_changed(self, stamp: Callable[[str], object]) -> bool:
        return self.look_again or any(stamp(path) != old for path, old in self.signs.items())


class _Handler(events.FileSystemEventHandler):
    def __init__(self, notify: Callable[[str, bool], object]) -> None:
        self._notify = notify

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        with suppress(RuntimeError):  # the loop has closed; raising would kill the observer
            path = os.fsdecode(event.dest_path or event.src_path)
            self._notify(path, not isinstance(event, events.FileModifiedEvent))


class Watcher:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._followed: dict[Conversation, _Followed] = {}
        self._noticed: set[Conversation] = set()
        self._readers: dict[Conversation, asyncio.Task[None]] = {}
        self._slots = asyncio.Semaphore(_SIDE_BY_SIDE)
        self._observer = Observer()
        self._watches: dict[tuple[str, int], ObservedWatch] = {}
        self._rewatching = asyncio.Lock()
        self._consent_stamp: object = "never seen"
        self._round_at = 0.0
        self._reminders: dict[Conversation, asyncio.TimerHandle] = {}
        self._closed = False
        loop = asyncio.get_running_loop()
        self._handler = _Handler(lambda *event: loop.call_soon_threadsafe(self._changed, *event))
        self._observer.start()

    def notice(self, conversation: Conversation) -> None:
        """Have a conversation's log read and its queue worked. Bursts make one read."""
        self._noticed.add(conversation)
        if conversation not in self._readers and not self._closed:
            self._readers[conversation] = asyncio.create_task(self._read(conversation))

    @property
    def pause(self) -> float:
        """The seconds until the next `tick`. Waking up is most of what an idle daemon costs."""
        return _SOON_SECONDS if self._unwatched() else _ROUND_SECONDS

    async def tick(self) -> None:
        followed, now = self._unwatched(), self._recorder.clock.now()
        if not followed or abs(now - self._round_at) >= _ROUND_SECONDS:
            followed, self._round_at = dict(self._followed), now
        for conversation in await in_thread(self._poll, followed):
            self.notice(conversation)

    async def close(self) -> None:
        self._closed = True
        await cancel(self._readers.values())
        self._observer.stop()
        await in_thread(self._observer.join)

    def _poll(self, followed: dict[Conversation, _Followed]) -> set[Conversation]:
        stamp_once = cache(stamp)  # conversations share folders
        changed = {c for c, state in followed.items() if state.has_changed(stamp_once)}
        store = self._recorder.store
        if (current := stamp(store.consent.folder)) != self._consent_stamp:
            on = {grant.conversation for grant in store.consent.all("on")}
            on.update(store.conversations.having("wanted"))
            changed |= on ^ self._followed.keys()
            changed |= {grant.conversation for grant in store.consent.all("off")}
            changed |= {c for c, backlog in store.queue.backlogs().items() if backlog.waiting}
            self._consent_stamp = current
        return changed

    def _changed(self, path: str, may_be_successor: bool) -> None:
        for conversation, state in self._lately_active().items():
            beside = state.log and str(state.log.parent) == os.path.dirname(path)
            if beside and (may_be_successor or path.startswith(str(state.log))):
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
            async with self._rewatching:
                if (wanted := self._folders_to_watch()) != self._watches.keys():
                    await in_thread(self._rewatch, wanted)
            look_again = await self._recorder.read(conversation)
            if state:
                state.look_again = look_again
            self._recorder.workers.wake(conversation)
        except Exception as error:
            log_failure("read_failed", error, conversation=conversation.key)
            self._followed[conversation] = before = before or _Followed()
            before.look_again = True
        self._remind(conversation)

    def _remind(self, conversation: Conversation) -> None:
        """Some answers have no closing record, and are final only once the log stays still."""
        if earlier := self._reminders.pop(conversation, None):
            earlier.cancel()
        if (state := self._lately_active().get(conversation)) and state.look_again:
            loop = asyncio.get_running_loop()
            self._reminders[conversation] = loop.call_later(
                _SOON_SECONDS, self.notice, conversation
            )

    def _look(self, conversation: Conversation) -> _Followed | None:
        """Take the stamps before reading, so that a write during the read shows afterwards."""
        recorder = self._recorder
        grant = recorder.store.consent.get(conversation)
        state = recorder.store.conversations[conversation]
        if not grant and not state.wanted:
            return None
        log = recorder.reader.locate(conversation)
        active_at = max(state.wanted_at, grant.since if grant else 0)
        if not log and not state.log:
            return _Followed(active_at=active_at, look_again=True)
        path = log.path if log else Path(state.log)
        host = recorder.hosts[conversation.host]
        signs = host.signs_of_life(path)
        with suppress(OSError):
            active_at = max(active_at, host.last_active(log) if log else 0)
        return _Followed(
            path.parent.resolve() / path.name, {str(s): stamp(s) for s in signs}, active_at
        )

    def _lately_active(self) -> dict[Conversation, _Followed]:
        ranked = sorted(self._followed.items(), key=lambda item: -item[1].active_at)
        return dict(ranked[:MAX_WATCHES])

    def _unwatched(self) -> dict[Conversation, _Followed]:
        """Of those that were active lately, the ones for which no event may come."""
        watched = {folder for folder, _ in self._watches} if _EVENTS_ARE_RELIABLE else set()
        active = self._lately_active().items()
        return {c: s for c, s in active if not s.log or os.path.dirname(s.log) not in watched}

    def _folders_to_watch(self) -> set[tuple[str, int]]:
        # A folder that was deleted and made again needs a new watch, hence the inode.
        folders = {str(s.log.parent) for s in self._lately_active().values() if s.log}
        return {(folder, seen[0]) for folder in folders if (seen := stamp(folder))}

    def _rewatch(self, wanted: set[tuple[str, int]]) -> None:
        for key in self._watches.keys() - wanted:
            with suppress(KeyError, OSError):
                self._observer.unschedule(self._watches.pop(key))
        for key in wanted - self._watches.keys():
            with suppress(OSError):  # inotify can run out, and then polling is enough
                watch = self._observer.schedule(self._handler, key[0], event_filter=_EVENTS)
                self._watches[key] = watch
