"""Locks between processes. The kernel frees each when its holder ends, however that happens."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from study_note.system import native


class Locked(Exception):
    """Another process holds the lock."""


@contextmanager
def holding(
    path: Path, seconds: float, *, while_waiting: Callable[[], object] = lambda: None
) -> Iterator[None]:
    """Hold a lock, or raise `Locked` after `seconds`. `while_waiting` may raise to give up."""

    def should_give_up() -> bool:
        while_waiting()
        return False

    lock = FileLock(path, mode=0o600, fallback_to_soft=False)
    with _acquired(lock, seconds, should_give_up):
        yield


@contextmanager
def holding_with_pid(path: Path, seconds: float) -> Iterator[None]:
    """Like `holding`, and others can ask `pid_in` who holds it."""

    def sign(descriptor: int) -> None:
        os.truncate(descriptor, 0)
        with suppress(OSError):  # a full disk
            os.write(descriptor, b" " * native.LOCKED_BYTES + str(os.getpid()).encode())

    with _acquired(FileLock(path, mode=0o600, on_acquired=sign), seconds, None):
        yield


def pid_in(path: Path) -> int | None:
    """Return the process id that `holding_with_pid` last wrote to a lock's file, if any."""
    with suppress(OSError, ValueError), native.open_to_read(path) as file:
        file.seek(native.LOCKED_BYTES)
        return int(file.read())
    return None


def is_held(path: Path) -> bool:
    try:
        with holding(path, 0):
            return False
    except Locked:
        return True


def holding_in_turn(path: Path) -> AbstractAsyncContextManager[object]:
    """Wait for a lock for as long as it takes, without holding up the event loop."""
    from filelock import AsyncFileLock  # imported late, to save an idle daemon's memory

    return AsyncFileLock(path, mode=0o600, run_in_executor=False)


@contextmanager
def _acquired(lock: FileLock, seconds: float, give_up: Callable[[], bool] | None) -> Iterator[None]:
    try:
        lock.acquire(seconds, poll_interval=0.005, cancel_check=give_up)
    except Timeout:
        raise Locked from None
    try:
        yield
    finally:
        lock.release()
