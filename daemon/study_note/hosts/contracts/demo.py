"""The ability to make up a log in a host's format, for `study-note demo`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from pathlib import Path

from study_note.hosts.contracts.source import Log


class DemoLog(ABC):
    log: Log

    @abstractmethod
    def __init__(self, folder: Path) -> None:
        """Begin a conversation's log below `folder`."""

    @abstractmethod
    def add_turn(self, question: str, answer: str) -> None: ...
