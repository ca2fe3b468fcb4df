"""The daemon's log: events and ids, never conversation text or keys."""

from __future__ import annotations

import os
import traceback
from contextlib import suppress
from pathlib import Path

import structlog

from study_note.text.errors import StudyNoteError

log = structlog.get_logger()


class _Stderr:
    def info(self, line: str) -> None:
        with suppress(OSError):  # a full disk must not turn each report into another failure
            os.write(2, f"{line}\n".encode())

    warning = error = info


def configure(*, quiet: bool) -> None:
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.LogfmtRenderer(key_order=["timestamp", "level", "event"]),
        ],
        wrapper_class=structlog.make_filtering_bound_logger("error" if quiet else "info"),
        logger_factory=lambda *_: _Stderr(),
    )


def log_failure(event: str, error: Exception, **fields: object) -> None:
    """Log a failure's kind and, for a bug, its place. Its message might quote private text."""
    if isinstance(error, StudyNoteError | OSError):
        log.warning(event, error=type(error).__name__, **fields)
    else:
        frames = traceback.extract_tb(error.__traceback__)
        place = " ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
        log.error(event, error=type(error).__name__, place=place, **fields)
