"""Codex's skills, and its servers in `config.toml`."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from study_note.hosts.agents.codex.config_file import SERVERS, ConfigFile
from study_note.hosts.contracts.extensions import Extensions, Launch, Server, SkillRoot
from study_note.system.edits import Edit


class CodexExtensions(Extensions):
    headers_key = "http_headers"

    def skill_roots(self) -> list[SkillRoot]:
        return [
            SkillRoot(self.project / ".agents/skills", "project"),
            SkillRoot(self.home / "skills", "user"),
            SkillRoot(Path.home() / ".agents/skills", "shared"),
            SkillRoot(self.home / "skills/.system", "bundled"),
            SkillRoot(_system_folder() / "skills", "bundled"),
        ]

    def servers(self) -> list[Server]:
        file = ConfigFile(self.home)
        return [
            Server(name, file.path, [SERVERS, name], entry, entry.get("enabled") is not False)
            for name, entry in file.servers().items()
        ]

    def open(self, path: Path) -> ConfigFile:
        return ConfigFile(path.parent)

    def add_server(self, name: str, launch: Launch) -> Edit:
        file = ConfigFile(self.home)
        file.add_server(name, self.fields_of(launch))
        return file.edit

    def remove_server(self, server: Server) -> Edit:
        file = ConfigFile(self.home)
        file.remove_server(server.name)
        return file.edit

    def as_started(self, server: Server) -> Launch:
        launch, entry = self.launch_of(server), server.entry
        names = (
            each["name"] if isinstance(each, dict) else each for each in entry.get("env_vars", [])
        )
        passed = {name: os.environ[name] for name in names if name in os.environ}
        headers = {h: os.environ.get(v, "") for h, v in entry.get("env_http_headers", {}).items()}
        if token := os.environ.get(entry.get("bearer_token_env_var", "")):
            headers["Authorization"] = f"Bearer {token}"
        return replace(launch, env=passed | launch.env, headers=headers | launch.headers)

    def start_seconds(self, server: Server) -> float | None:
        match server.entry:
            case {"startup_timeout_sec": int(seconds) | float(seconds)}:
                return seconds
            case {"startup_timeout_ms": int(milliseconds)}:
                return milliseconds / 1000
        return None


def _system_folder() -> Path:
    shared = os.environ.get("PROGRAMDATA")
    return Path(shared, "OpenAI/Codex") if shared else Path("/etc/codex")
