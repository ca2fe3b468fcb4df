"""Installing in OpenCode's settings folder: the quiz skill, and a plugin that brings the rest."""

from __future__ import annotations

from pathlib import Path

from study_note.config.installation import Installation
from study_note.hosts.contracts.installer import SLOW_CALL_SECONDS, Installer, script
from study_note.system import xdg
from study_note.system.edits import Edit
from study_note.text.messages import Message


class OpenCodeInstaller(Installer):
    def __init__(self, home: Path) -> None:
        super().__init__(Path(xdg.folder("CONFIG"), "opencode"))  # `home` holds data, not settings

    def edits(self, installation: Installation | None) -> list[Edit]:
        here = Path(__file__).parent
        parts = [here / "providers.js", here / "plugin.js"]
        plugin = script(parts, "opencode", installation, timeout=1000 * SLOW_CALL_SECONDS)
        # The terminal plugin has a subfolder: version 2 needs one, and version 1 ignores it.
        replies = (here / "tui.js").read_text(encoding="utf-8") if installation else None
        contents: dict[str, object] = {
            "study-note.js": plugin,
            "study-note-replies/tui.js": replies,
        }
        return self.own_files("plugins", contents) + self.our_skills(installation)

    def side_effects(self, installation: Installation) -> list[Message]:
        return [Message("opencode.installs_a_package")]
