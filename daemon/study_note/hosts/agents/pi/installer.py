"""Installing in pi: one extension, and the tutor's server and skill."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from study_note.config.installation import Installation
from study_note.hosts.contracts.installer import Installer, our_servers, script
from study_note.system.edits import Edit


class PiInstaller(Installer):
    def edits(self, installation: Installation | None) -> list[Edit]:
        # With any other exposure, the model sees no tool.
        launches = our_servers(installation).items()
        servers = {name: launch | {"exposure": "direct"} for name, launch in launches}
        return self._own_files(installation) + self.servers_in_json(servers)

    def removals(self) -> list[Callable[[], list[Edit]]]:
        return [lambda: self._own_files(None), lambda: self.servers_in_json({})]

    def _own_files(self, installation: Installation | None) -> list[Edit]:
        extension = script([Path(__file__).with_name("extension.js")], "pi", installation)
        own = Edit.of_own_file(self.home, "extensions/study-note.js", extension)
        return [own, *self.our_skills(installation)]
