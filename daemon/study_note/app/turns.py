"""Reading the finished turns of a log, with no settings and no state."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path

from study_note.domain.values import Turn
from study_note.hosts.registry import Hosts
from study_note.hosts.source import LogError
from study_note.text.messages import Message


def turns_in(path: Path, warn: Callable[[Message], None] = lambda _: None) -> Iterator[Turn]:
    """Yield the turns that could be recorded, as they are read: a log can be huge."""
    for log, reading in Hosts().read_named(path):
        if log.subagent:
            continue
        is_understood = False
        for turn in reading.poll():
            is_understood = True
            if not (turn.inherited or turn.carried):
                yield turn
        if reading.damaged:
            warn(Message("log.passed_over", path=path, damaged=reading.damaged))
        if reading.unfamiliar:
            problem = Message("log.unknown_records", path=path)
            if not is_understood:
                raise LogError(problem)
            warn(problem)
