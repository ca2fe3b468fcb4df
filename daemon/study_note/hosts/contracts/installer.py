"""The ability to install the note command and the tutor in a host."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

from study_note.config.installation import MANAGE, TUTOR, Installation, this_program
from study_note.hosts import HOSTS, every_host
from study_note.hosts.running.json_file import JsonFile
from study_note.system.edits import Edit
from study_note.text.messages import Message

OWN_NAME = "study-note"  # begins the name of each skill and server that `setup` installs
SLOW_CALL_SECONDS = 1800
Launches = dict[str, dict[str, object]]


class Installer(ABC):
    """Plans the edits that install or remove our parts in a host, without applying them.

    The methods raise `SetupError` for a file that they cannot change safely.
    """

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
        """Return the vault of an earlier tool that study-note replaces in this host, or None."""
        return None

    def our_skills(self, installation: Installation | None, folder: str = "skills") -> list[Edit]:
        """Plan the skills that teach the host's model to use our tools."""
        sources = {TUTOR: ("quiz", files(__package__) / "quiz_skill.md")}
        for host in every_host(offering="companion"):
            sources[host.name] = (host.name, files(HOSTS[host.name]) / "skill.md")
        contents: dict[str, object] = {}
        for tools, (name, source) in sources.items():
            is_wanted = installation and installation.has_tools(tools)
            text = source.read_text(encoding="utf-8") if is_wanted else None
            contents[f"{OWN_NAME}-{name}/SKILL.md"] = text
        return self.own_files(folder, contents)

    def own_files(self, folder: str, contents: dict[str, object]) -> list[Edit]:
        """Plan files of ours, each from its text or its JSON value. None removes one."""
        return [
            Edit.of_own_file(self.home, f"{folder}/{name}", _text(content))
            for name, content in contents.items()
        ]

    def servers_in_json(self, wanted: Launches) -> list[Edit]:
        """Plan our entries under `mcpServers`, in a file that is the person's."""
        file = JsonFile(self.home / "mcp.json")
        if not wanted and not file.mentions(OWN_NAME):
            return []
        present = file.get(["mcpServers"], dict)
        for server in reversed(server_names()):  # in reverse order of adding
            if server not in wanted:
                file.remove(["mcpServers", server])
        for server, launch in wanted.items():
            if present.get(server) != launch:
                file.put(["mcpServers", server], launch)
        return [file.edit]


def tool_sets() -> list[str]:
    return [TUTOR, MANAGE, *(host.name for host in every_host(offering="companion"))]


def server_names() -> list[str]:
    return [OWN_NAME if tools == TUTOR else f"{OWN_NAME}-{tools}" for tools in tool_sets()]


def our_servers(installation: Installation | None, **if_slow: object) -> Launches:
    """Say how to start each wanted server. `if_slow` is added where a call may take minutes."""
    return {
        name: installation.mcp_server(tools) | ({} if tools in (TUTOR, MANAGE) else if_slow)
        for name, tools in zip(server_names(), tool_sets(), strict=True)
        if installation and installation.has_tools(tools)
    }


def script(
    templates: list[Path], host: str, installation: Installation | None, **if_slow: object
) -> str | None:
    """Assemble a JavaScript bridge from our settings, `call_hook.js` and the host's templates.

    Returns None if there is no installation.
    """
    if not installation:
        return None
    reach = {
        "command": [*this_program(), "hook", host],
        "variables": installation.places.variables,
        "servers": our_servers(installation, **if_slow),
    }
    parts = (Path(__file__).with_name("call_hook.js"), *templates)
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
