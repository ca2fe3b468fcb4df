"""The ability to be used from other agents: a set of tools for `mcp --tools NAME`.

The host's folder also has a `skill.md`, which teaches a model to use them.
"""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Protocol

from study_note.text.messages import Message


@dataclass
class Call:
    """One call of a tool, which runs on a thread of its own."""

    doing: str = ""  # reported as progress
    cancelled: threading.Event = field(default_factory=threading.Event)


class StudyPages(Protocol):
    def require_free(self, path: Path) -> None:
        """Raise unless a page and its Markdown could be written there."""

    def write(self, path: Path, title: str, markdown: str) -> list[Path]: ...


class Companion(ABC):
    tools: ClassVar[Sequence[str]]  # the names of its methods that are tools
    instructions: ClassVar[str]

    def __init__(
        self, home: Path | None, environment: Mapping[str, str], call: Call, pages: StudyPages
    ) -> None:
        self.home, self.environment, self.call, self.pages = home, environment, call, pages

    @classmethod
    @abstractmethod
    def variables(cls, environment: Mapping[str, str]) -> dict[str, str]:
        """Pick what the server needs from the terminal in which `setup` runs. No key is kept."""

    @abstractmethod
    def check(self) -> Message:
        """Check, with no paid request, that the commands behind the tools exist. Raise if not."""
