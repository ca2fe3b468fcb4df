"""The daemon as an agent of launchd."""

from __future__ import annotations

import plistlib
import time
from pathlib import Path

from study_note.config.installation import Installation, this_program
from study_note.config.places import Places
from study_note.service.manager import ServiceManager, succeeds, variables_for
from study_note.system import native
from study_note.system.edits import Edit
from study_note.system.files import make_private_folder

_LABEL = "study-note"
_UNLOAD_SECONDS = 30


class Launchd(ServiceManager):
    name = "launchd"
    how_to_set = 'launchctl setenv {0} "${0}"'

    def definition(self, installation: Installation) -> str:
        agent = {
            "Label": _LABEL,
            "ProgramArguments": [*this_program(), "run"],
            "EnvironmentVariables": variables_for(installation),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "Nice": 10,
            "LowPriorityIO": True,
            "Umask": 0o077,
            "StandardErrorPath": str(installation.places.log),
        }
        return plistlib.dumps(agent).decode()

    def edits(self, installation: Installation | None) -> list[Edit]:
        text = self.definition(installation) if installation else None
        return [Edit.of_own_file(Path.home() / "Library/LaunchAgents", f"{_LABEL}.plist", text)]

    def is_running(self) -> bool:
        return succeeds("launchctl", "print", self._domain, check=False)

    def is_active(self) -> bool:
        return succeeds("launchctl", "print", f"{self._domain}/{_LABEL}", check=False)

    def start(self, places: Places) -> None:
        make_private_folder(places.state)  # for its log
        self.stop()
        succeeds("launchctl", "bootstrap", self._domain, str(self.edits(None)[0].path))

    def stop(self) -> None:
        succeeds("launchctl", "bootout", f"{self._domain}/{_LABEL}", check=False)
        # `bootout` returns before the job is gone, and `bootstrap` fails until it is.
        deadline = time.monotonic() + _UNLOAD_SECONDS
        while self.is_active() and time.monotonic() < deadline:
            time.sleep(0.1)

    @property
    def _domain(self) -> str:
        return f"gui/{native.user_id()}"
