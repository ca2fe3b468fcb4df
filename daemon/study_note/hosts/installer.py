"""The ability to install the note command and the tutor in a host."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from study_note.config.installation import TUTOR, Installation
from study_note.hosts.json_file import JsonFile
from study_note.system.edits import Edit, read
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

    def own_files(self, folder: str, contents: dict[str, object]) -> list[Edit]:
        """Plan files of ours, each from its text or its JSON value. None removes one."""
        return [
            Edit.of_own_file(self.home, f"{folder}/{name}", _text(content))
            for name, content in contents.items()
        ]

    def tutor_server(self, server: dict[str, object] | None, name: str = "mcp.json") -> list[Edit]:
        """Plan our entry under `mcpServers`, in a file that is the person's."""
        if not server and "study-note" not in (read(self.home / name) or ""):
            return []
        file = JsonFile(self.home / name)
        present = file.get(["mcpServers"], dict).get("study-note")
        if not server:
            file.remove(["mcpServers", "study-note"])
        elif present != server:
            file.put(["mcpServers", "study-note"], server)
        return [Edit(file.path, file.original, file.text)]


def script(template: Path, host: str, installation: Installation | None) -> str | None:
    """Return a JavaScript bridge whole: how to reach us, the shared part, and the host's own."""
    if not installation:
        return None
    reach = {
        "command": [*installation.program, "hook", host],
        "variables": installation.places.variables,
        "tutor": installation.mcp_server,
    }
    parts = (Path(__file__).with_name("call_hook.js"), template)
    return "\n".join(
        [
            "// `study-note setup` wrote this file, and `study-note uninstall` removes it.",
            f"const studyNote = {json.dumps(reach, indent=2)}\n",
            *(part.read_text(encoding="utf-8") for part in parts),
        ]
    )


def _text(content: object) -> str | None:
    if content is None or isinstance(content, str):
        return content
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"
