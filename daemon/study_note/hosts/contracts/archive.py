"""The ability to take copies of notes into a host's own store, as a target of `export`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

from study_note.text.messages import Message


class Document(NamedTuple):
    key: str  # the same in every export of this note
    path: str
    title: str
    markdown: str


class Archive(ABC):
    def __init__(self, configured_home: Path | None) -> None:
        self.configured_home = configured_home

    @abstractmethod
    def store(self, name: str, documents: list[Document]) -> Message:
        """Add or update the documents in the place called `name`, and say where that is."""

    @abstractmethod
    def index(self, name: str, documents: list[Document]) -> Message:
        """Make these documents the knowledge base called `name`, and say where that is."""
