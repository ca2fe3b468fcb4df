"""Claude Code's skills, and its servers: in `.claude.json`, and in a project's `.mcp.json`."""

from __future__ import annotations

import os
import re
from pathlib import Path

from study_note.hosts.agents.claude_code import HOST
from study_note.hosts.contracts.extensions import Extensions, Launch, Server, SkillRoot
from study_note.hosts.running.json_file import JsonFile
from study_note.system.edits import Edit

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


class ClaudeExtensions(Extensions):
    def skill_roots(self) -> list[SkillRoot]:
        return [
            SkillRoot(self.home / "skills", "user"),
            SkillRoot(self.project / ".claude/skills", "project"),
        ]

    def servers(self) -> list[Server]:
        own, shared = self.open(self._settings), self.open(self.folder / ".mcp.json")
        project = self.project.as_posix()  # Claude Code writes slashes on Windows too
        places = [
            (own, ["projects", project, "mcpServers"]),
            (shared, ["mcpServers"]),
            (own, ["mcpServers"]),
        ]
        disabled = own.get(["projects", project, "disabledMcpServers"], list)
        return [
            Server(
                name,
                file.path,
                [*keys, name],
                file.get([*keys, name], dict),
                name not in disabled,
                file is shared,
            )
            for file, keys in places
            for name in file.get(keys, dict)
        ]

    def open(self, path: Path) -> JsonFile:
        return JsonFile(path)

    def add_server(self, name: str, launch: Launch) -> Edit:
        file, kind = self.open(self._settings), "http" if launch.url else "stdio"
        file.put(["mcpServers", name], {"type": kind, **self.fields_of(launch)})
        return file.edit

    def as_started(self, server: Server) -> Launch | None:
        launch = self.launch_of(server)
        if server.entry.get("type") not in (None, "stdio", "http"):
            return None
        return Launch(
            _expanded(launch.command),
            list(map(_expanded, launch.args)),
            {name: _expanded(value) for name, value in launch.env.items()},
            _expanded(launch.url),
            {name: _expanded(value) for name, value in launch.headers.items()},
        )

    def start_seconds(self, server: Server) -> float | None:
        milliseconds = os.environ.get("MCP_TIMEOUT", "")
        return int(milliseconds) / 1000 if milliseconds.isdecimal() else None

    @property
    def _settings(self) -> Path:
        """The path of `.claude.json`: beside the default home, or inside a custom one."""
        is_usual = self.home == Path(HOST.home_for(None)) and not os.environ.get(HOST.home_variable)
        return (self.home.parent if is_usual else self.home) / ".claude.json"


def _expanded(text: str) -> str:
    return _VARIABLE.sub(lambda found: os.environ.get(found[1], found[2] or ""), text)
