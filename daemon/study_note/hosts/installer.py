"""The ability to install the note command and the tutor in a host."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from study_note.config.installation import TUTOR, Installation
from study_note.system.edits import Edit
from study_note.text.messages import Message


class Installer(ABC):
    """It only plans. Its methods raise `SetupError` for a file that they cannot change safely."""

    def __init__(self, home: Path) -> None:
        self.home = home

    @abstractmethod
    def edits(self, installation: Installation | None) -> list[Edit]:
        """Plan the changes that install our parts, or with None, that remove them."""

    def removals(self) -> list[Callable[[], list[Edit]]]:
        """Plan the removal in steps, of which one may fail and leave the others to be done."""
        return [lambda: self.edits(None)]

    def side_effects(self, installation: Installation) -> list[Message]:
        return []

    def earlier_vault(self) -> Path | None:
        """Find the notes that a tool which we replace has written."""
        return None

    def quiz_skill(self, installation: Installation | None, folder: str = "skills") -> Edit:
        """Plan the skill that teaches the host's model to use the tutor."""
        text = None
        if installation and installation.wants(TUTOR):
            text = Path(__file__).with_name("quiz_skill.md").read_text(encoding="utf-8")
        return Edit.of_own_file(self.home, f"{folder}/study-note-quiz/SKILL.md", text)
