"""What a bridge or a service needs to find study-note."""

from __future__ import annotations

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from study_note.config.places import Places

TUTOR = "tutor"  # an optional part that every host with an installer has


@dataclass(frozen=True, slots=True)
class Installation:
    places: Places
    declined: frozenset[str] = frozenset()  # the optional parts to leave out

    def wants(self, part: str) -> bool:
        return part not in self.declined

    @property
    def program(self) -> list[str]:
        script = Path(sys.executable).with_name("study-note")
        # -P keeps the folder that the host works in off the import path.
        return [str(script)] if script.exists() else [sys.executable, "-P", "-m", "study_note"]

    @property
    def mcp_server(self) -> dict[str, object] | None:
        """Hosts start a server with almost no environment, so this names our places."""
        if not self.wants(TUTOR):
            return None
        command, *arguments = self.program
        return {"command": command, "args": [*arguments, "mcp"], "env": self.places.variables}

    def shell_line(self, *words: str) -> str:
        """A hook may run in another terminal's environment, so the line names our places."""
        variables = [f"{name}={shlex.quote(path)}" for name, path in self.places.variables.items()]
        return " ".join([*variables, shlex.join([*self.program, *words])])
