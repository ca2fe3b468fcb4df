"""Telling by one `stat` whether a file has changed, or been replaced."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path


def stamp(path: str | Path) -> tuple[int, int, int] | None:
    """A value that changes when the file does; None if it cannot be seen."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def identity(path: str | Path) -> int | None:
    """A value that changes when another file takes the name; None if there is no such file."""
    seen = stamp(path)
    return seen[0] if seen else None
