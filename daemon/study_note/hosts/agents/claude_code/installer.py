"""Installing `/note`: one plugin folder under `skills/`, and a status line if there is none."""

from __future__ import annotations

import re
import subprocess

from study_note.config.installation import Installation
from study_note.domain.commands import usage
from study_note.hosts.agents.claude_code import status_line
from study_note.hosts.contracts.installer import Installer, our_servers
from study_note.system import native
from study_note.system.edits import Edit, SetupError
from study_note.text.errors import FORESEEN
from study_note.text.messages import Message

_FOLDER = "skills/study-note"
_OLDEST = (2, 1, 250)  # the first version seen to load a plugin from that folder
_MANIFEST = {"name": "study-note", "description": "Turns this conversation into study notes."}
# The model reads this only if the hook did not run.
_NOTE_SKILL = f"""\
---
name: note
description: Keep study notes of this conversation
argument-hint: {usage()}
disable-model-invocation: true
---
Tell the user that study-note's hook did not run, so their /note command had no effect, and that
`study-note doctor` in a terminal says why. Do nothing else.
"""


class ClaudeInstaller(Installer):
    def edits(self, installation: Installation | None) -> list[Edit]:
        if installation:
            _refuse_old_version()
        servers = our_servers(installation)
        contents: dict[str, object] = {
            ".claude-plugin/plugin.json": installation and _MANIFEST,
            "hooks/hooks.json": installation and _hooks(installation),
            "skills/note/SKILL.md": installation and _NOTE_SKILL,
            ".mcp.json": {"mcpServers": servers} if servers else None,
        }
        own_files = self.own_files(_FOLDER, contents)
        own_files += self.our_skills(installation, f"{_FOLDER}/skills")
        has_line = installation and installation.wants("status_line")
        return own_files + status_line.edits(self.home, installation if has_line else None)

    def side_effects(self, installation: Installation) -> list[Message]:
        if installation.wants("status_line") and status_line.is_taken(self.home):
            return [
                Message("claude_code.own_status_line", command=status_line.command(installation))
            ]
        return []


def _hooks(installation: Installation) -> object:
    # Without status 2, a failing hook would pass the command on to the model.
    command = installation.shell_line("hook", "claude-code")
    on_note = {"type": "command", "command": native.on_failure_exit(command, 2), "timeout": 30}
    if native.SHELL == "powershell":  # or it would be Git Bash, where that is installed
        on_note["shell"] = native.SHELL
    for_notice = {"type": "command", "command": native.on_failure_exit(command, 0), "timeout": 10}
    return {
        "hooks": {
            "UserPromptExpansion": [{"matcher": "^(study-note:)?note$", "hooks": [on_note]}],
            "SessionStart": [{"matcher": "startup|resume|clear|fork", "hooks": [for_notice]}],
            "SessionEnd": [{"matcher": "clear", "hooks": [for_notice]}],
        }
    }


def _refuse_old_version() -> None:
    if not (program := native.find_program("claude")):
        return
    try:
        said = subprocess.run(
            [*native.command_for(program), "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=20,
        ).stdout.decode(errors="replace")
    except (*FORESEEN, subprocess.TimeoutExpired):
        return
    version = re.match(r"(\d+)\.(\d+)\.(\d+)", said)
    if version and tuple(map(int, version.groups())) < _OLDEST:
        needed = ".".join(map(str, _OLDEST))
        raise SetupError("claude_code.too_old", version=version[0], needed=needed)
