"""Being told when a file is written to, or when a folder gains or loses an entry.

watchdog's observer needs a thread for each watch, so its inotify layer is used directly. Only
Linux has watches: macOS and Windows are late to report a file that its writer holds open.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from study_note.system import file_stamps, native

# Events that mean a change. Our own reads cause none of these.
_OF_A_FILE = ("MODIFY", "MOVE_SELF", "DELETE_SELF")
_OF_A_FOLDER = ("CREATE", "DELETE", "MOVED_FROM", "MOVED_TO", "MOVE_SELF", "DELETE_SELF")


class Watches:
    """A set of inotify watches, which call `changed` with a path, on another thread.

    Calls of `keep` must not overlap. With `contents`, a write to a file in a watched folder counts
    as a change of that folder.
    """

    def __init__(self, changed: Callable[[str], None], *, contents: bool = False) -> None:
        self._changed = changed
        self._of_a_folder = (*_OF_A_FOLDER, "MODIFY", "ATTRIB") if contents else _OF_A_FOLDER
        self._watches: dict[str, _Watch] = {}

    def keep(self, paths: Collection[str], *, renewing: Collection[str]) -> set[str]:
        """Watch just these paths, as far as the system allows.

        Those in `renewing` are checked, since another file may have taken the name. Return those
        that were not being watched until now.
        """
        for path, watch in list(self._watches.items()):
            if path not in paths or (path in renewing and not watch.is_current()):
                self._watches.pop(path).end()
        unwatched = set(renewing) - self._watches.keys()
        for path in unwatched if native.HAS_WATCHES else ():
            kinds = self._of_a_folder if os.path.isdir(path) else _OF_A_FILE
            with suppress(OSError):  # it is absent, or inotify has run out
                self._watches[path] = _Watch(path, kinds, self._changed)
        return unwatched

    def is_current(self, path: str) -> bool:
        """Whether the file that has this name now is being watched."""
        return bool((watch := self._watches.get(path)) and watch.is_current())

    def __contains__(self, path: str) -> bool:
        return path in self._watches


class _Watch:
    def __init__(self, path: str, kinds: tuple[str, ...], changed: Callable[[str], None]) -> None:
        from watchdog.observers.inotify_c import CallbackId, InotifyConstants, InotifyFD, Mask

        self._path, self._changed = path, changed
        self._identity = file_stamps.identity(path)
        events = (getattr(InotifyConstants, f"IN_{kind}") for kind in kinds)
        self._inotify = InotifyFD.get_instance()
        self._id = CallbackId(id(self))
        receiver: Any = self
        self._descriptor = self._inotify.add_callback(
            os.fsencode(path), Mask(sum(events)), receiver, self._id
        )
        self._is_alive = True

    def is_current(self) -> bool:
        return self._is_alive and file_stamps.identity(self._path) == self._identity

    def end(self) -> None:
        if self._is_alive:
            with suppress(OSError):
                self._inotify.remove_callbacks([(self._descriptor, self._id)])

    # watchdog calls these.

    def on_event(self, *_: object) -> None:
        self._changed(self._path)

    on_queue_overflow = on_events_lost = on_event

    def on_watch_deleted(self, _: object) -> None:
        self._is_alive = False
        self._changed(self._path)
