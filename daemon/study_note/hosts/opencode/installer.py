"""Installing in OpenCode's settings folder: the quiz skill, and a plugin that brings the rest."""

from __future__ import annotations

from pathlib import Path

from study_note.config import folders
from study_note.config.installation import Installation
from study_note.hosts.installer import Installer, script
from study_note.system.edits import Edit
from study_note.text.messages import Message


class OpenCodeInstaller(Installer):
    def __init__(self, home: Path) -> None:
        super().__init__(Path(folders.xdg("CONFIG"), "opencode"))  # its home has only its data

    def edits(self, installation: Installation | None) -> list[Edit]:
        plugin = script(Path(__file__).with_name("plugin.js"), "opencode", installation)
        own = Edit.of_own_file(self.home, "plugins/study-note.js", plugin)
        return [own, *self.our_skills(installation)]

    def side_effects(self, installation: Installation) -> list[Message]:
        return [Message("opencode.installs_a_package")]
