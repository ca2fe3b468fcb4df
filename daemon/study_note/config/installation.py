"""What a bridge or a service needs to find study-note."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field

from study_note.config.places import Places
from study_note.system import native

TUTOR = "tutor"  # an optional part that every host with an installer has
MANAGE = "manage"  # the tools for skills and servers


@dataclass(frozen=True, slots=True)
class Installation:
    places: Places
    declined: frozenset[str] = frozenset()  # the optional parts to leave out
    # The sets of tools that the person asked for, each with the variables that it needs.
    companions: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def wants(self, part: str) -> bool:
        return part not in self.declined

    def has_tools(self, tools: str) -> bool:
        return self.wants(TUTOR) if tools == TUTOR else tools in self.companions

    def mcp_server(self, tools: str) -> dict[str, object]:
        """Return the settings that start our MCP server.

        They include our folders' variables, since hosts start a server with almost no environment.
        """
        command, *arguments = this_program()
        arguments += ["mcp"] if tools == TUTOR else ["mcp", "--tools", tools]
        variables = {**self.places.variables, **self.companions.get(tools, {})}
        return {"command": command, "args": arguments, "env": variables}

    def shell_line(self, *words: str) -> str:
        """Return a shell command that runs study-note with our folders' variables set.

        A hook may run in another terminal's environment.
        """
        return native.shell_line(this_program(), words, self.places.variables)


def runs_us(line: object, *words: str) -> bool:
    """Whether a shell command is one that `shell_line` made of these words, for any copy."""
    pattern = rf"""study[-_]note(?:\.exe)?['"]?(?: --env .+)? {" ".join(words)}$"""
    return bool(re.search(pattern, str(line)))


def this_program() -> list[str]:
    """Return the command that runs this copy of study-note, which may not be on the PATH."""
    script = native.find_program(os.path.join(os.path.dirname(sys.executable), "study-note"))
    # -P keeps the folder that the host works in off the import path.
    return [script] if script else [sys.executable, "-P", "-m", "study_note"]
