"""dsh's skills and servers, as the rows in its patch files describe them."""

from __future__ import annotations

import os
import re
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from study_note.hosts.agents.dsh import patch_file
from study_note.hosts.agents.dsh.installer import MCP_CLIENT, PANEL
from study_note.hosts.agents.dsh.patch_file import PatchBlock, PatchFile, patches
from study_note.hosts.contracts.extensions import Extensions, Launch, Server, SkillRoot
from study_note.system.edits import Edit
from study_note.system.files import remove
from study_note.text.errors import StudyNoteError

_SKILLS_PLUGIN = "@deepseek-ai/dsh-skill-filesystem"
_RELOAD_SECONDS = 5


class DshExtensions(Extensions):
    has_loose_skills = True

    def skill_roots(self) -> list[SkillRoot]:
        settings = self._skill_settings()
        custom = [SkillRoot(path, "custom") for path in _paths(settings.get("customSkillDirs"))]
        bundled = _paths(settings.get("bundledSkillDir"))
        if settings.get("includeDefaultRoots") is False:
            return [*custom, *(SkillRoot(path, "bundled") for path in bundled)]
        bundled = bundled or _paths(os.environ.get("DSH_BUNDLED_SKILL_DIR"))
        homes = [*_paths(settings.get("dshHome")), self.home]
        shared = _paths(
            [settings.get("agentsHome"), os.environ.get("DSH_AGENTS_HOME"), "~/.agents"]
        )
        return [
            SkillRoot(self.project / ".dsh/skills", "project"),
            SkillRoot(self.project / ".agents/skills", "project"),
            *custom,
            SkillRoot(homes[0] / "skills", "user"),
            SkillRoot(shared[0] / "skills", "shared"),
            *(SkillRoot(path, "bundled") for path in bundled),
        ]

    def servers(self) -> list[Server]:
        found: list[tuple[object, Server]] = []
        for path in patches(self.home):
            for keys, row in PatchFile(path).rows():
                if "insert" in keys and row.get("name") == MCP_CLIENT:
                    found.append(
                        (row.get("id"), _with(Server("", path, keys, {}), path, keys, row))
                    )
                elif "insert" not in keys and row.get("id"):
                    # A profile's row overrides only its own servers, and the home's overrides all.
                    for index, (row_id, server) in enumerate(found):
                        if row_id == row["id"] and path in (
                            server.path,
                            self.home / patch_file.NAME,
                        ):
                            found[index] = row_id, _with(server, path, keys, row)
        return [server for _, server in found if server.name]

    def open(self, path: Path) -> PatchFile:
        return PatchFile(path)

    def add_server(self, name: str, launch: Launch) -> Edit:
        """Add the server to the home's patch: dsh rewrites a profile's when a setting changes."""
        file = PatchFile(self.home / patch_file.NAME)
        transport = "streamable-http" if launch.url else "stdio"
        config = {"transport": transport, "serverName": name, **self.fields_of(launch)}
        file.put_block(_block(name), [{"id": f"mcp-{name}", "name": MCP_CLIENT, "config": config}])
        return file.edit

    def remove_server(self, server: Server) -> Edit:
        file = PatchFile(server.path)
        if "insert" not in server.keys:  # removing this would bring back what it overrides
            raise StudyNoteError("dsh.server_is_overridden", name=server.name, path=server.path)
        block = _block(server.name).pattern.search(file.text or "")
        rows_beside = [keys for keys, _ in file.rows() if keys[0] == server.keys[0]]
        if (
            block and len(rows_beside) == 1 and len(re.findall(r"(?m)^\s*- id:", block[0])) == 1
        ):  # the block holds only our row
            file.remove_block(_block(server.name))
        else:
            file.remove(server.keys[:-1])
        return file.edit

    def reload(self, server: Server) -> None:
        """Ask the panel's plugin to reconnect a server, and wait until it has.

        The request is a file in the plugin's folder, which the plugin deletes when it is done.
        """
        request = self.home / PANEL / f"reload.{server.name}"
        if not request.with_name("index.mjs").exists():
            raise StudyNoteError("dsh.nobody_reloads")
        request.touch()
        deadline = time.monotonic() + _RELOAD_SECONDS
        while request.exists():
            if time.monotonic() > deadline:
                remove(request)
                raise StudyNoteError("dsh.nobody_reloads")
            time.sleep(0.05)

    def as_started(self, server: Server) -> Launch | None:
        return None if patch_file.CODE in str(server.entry) else self.launch_of(server)

    def _skill_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        for path in patches(self.home):
            for _, row in PatchFile(path).rows():
                is_it = row.get("id") == "skill-filesystem" or row.get("name") == _SKILLS_PLUGIN
                if is_it and isinstance(row.get("config"), dict):
                    settings = row["config"]
        return settings


def _with(server: Server, path: Path, keys: list[str | int], row: dict[str, Any]) -> Server:
    if isinstance(config := row.get("config"), dict):
        name = str(config.get("serverName", row.get("id")))
        server = replace(server, name=name, path=path, keys=[*keys, "config"], entry=config)
    return replace(server, enabled=row["disabled"] is not True) if "disabled" in row else server


def _block(name: str) -> PatchBlock:
    return PatchBlock(f"server {name}", f"study-note servers remove {name}")


def _paths(setting: object) -> list[Path]:
    values = setting if isinstance(setting, list) else [setting]
    texts = (v for v in values if v and isinstance(v, str) and not v.startswith(patch_file.CODE))
    return [Path(os.path.expanduser(text)).absolute() for text in texts]
