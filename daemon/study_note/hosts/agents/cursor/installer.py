"""Installing in Cursor: an entry in `hooks.json`, and the tutor's server and skill."""

from __future__ import annotations

import re
from collections.abc import Callable

from study_note.config.installation import Installation, runs_us
from study_note.hosts.contracts.installer import Installer, our_servers
from study_note.hosts.running.json_file import JsonFile
from study_note.system.edits import Edit

_EVENT = ("hooks", "beforeSubmitPrompt")
_AS_WE_MADE_IT = re.compile(r'\ufeff?\s*{\r?\n  "version": 1 \r?\n}\s*')


class CursorInstaller(Installer):
    def edits(self, installation: Installation | None) -> list[Edit]:
        servers = self.servers_in_json(our_servers(installation))
        return [*self._hook(installation), *servers, *self.our_skills(installation)]

    def removals(self) -> list[Callable[[], list[Edit]]]:
        return [
            lambda: self._hook(None),
            lambda: self.servers_in_json({}),
            lambda: self.our_skills(None),
        ]

    def _hook(self, installation: Installation | None) -> list[Edit]:
        file = JsonFile(self.home / "hooks.json")
        if not installation and not file.mentions("hook cursor"):
            return []
        entries = file.get(_EVENT, list)
        index = next((at for at, entry in enumerate(entries) if _is_ours(entry)), len(entries))
        if installation:
            entry = {"command": installation.shell_line("hook", "cursor"), "timeout": 10}
            if not file.get([], dict):
                file.put(["version"], 1)
            if entry not in entries:
                file.put([*_EVENT, index], entry)
        else:
            file.remove([*_EVENT, index])
            if _AS_WE_MADE_IT.fullmatch(file.text or ""):
                file.remove(["version"])
        return [file.edit]


def _is_ours(entry: object) -> bool:
    return isinstance(entry, dict) and runs_us(entry.get("command"), "hook", "cursor")
