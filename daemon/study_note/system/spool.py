"""Putting values aside for later, so that a large job takes little memory."""

from __future__ import annotations

import os
import pickle
import tempfile
import threading
import weakref
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")

_IN_MEMORY_BYTES = 8 << 20


class Spool(Generic[T]):
    """Stores values in memory, and past a few megabytes in a nameless file in `folder`.

    Only this process can read that file, and it is gone when the process ends.
    """

    def __init__(self, folder: Path) -> None:
        place = str(folder) if folder.is_dir() else None
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=place)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def put(self, value: T) -> int:
        """Store a value, and return the number with which `get` gives it back."""
        with self._lock:
            position = self._file.seek(0, os.SEEK_END)
            pickle.dump(value, self._file)
            return position

    def get(self, position: int) -> T:
        with self._lock:
            self._file.seek(position)
            value: T = pickle.load(self._file)
            return value
