"""Installing in Gemini CLI: one extension folder, with the hooks and the tutor."""

from __future__ import annotations

from study_note.config.installation import Installation
from study_note.hosts.contracts.installer import SLOW_CALL_SECONDS, Installer, our_servers
from study_note.system import native
from study_note.system.edits import Edit
from study_note.text.messages import Message

_FOLDER = "extensions/study-note"
_COMMAND = 'description = "Keep study notes of this conversation"\nprompt = "/note {{args}}"\n'


class GeminiCliInstaller(Installer):
    def edits(self, installation: Installation | None) -> list[Edit]:
        contents: dict[str, object] = {
            "gemini-extension.json": installation and _manifest(installation),
            "hooks/hooks.json": installation and _hooks(installation),
            "commands/note.toml": installation and _COMMAND,
        }
        skills = self.our_skills(installation, f"{_FOLDER}/skills")
        return self.own_files(_FOLDER, contents) + skills

    def side_effects(self, installation: Installation) -> list[Message]:
        return [Message("gemini_cli.hook_effects")]


def _manifest(installation: Installation) -> object:
    servers = our_servers(installation, timeout=1000 * SLOW_CALL_SECONDS)
    return {"name": "study-note", "version": "1.0.0", "mcpServers": servers}


def _hooks(installation: Installation) -> object:
    # The hook runs for every prompt, so its failure must not block one.
    command = native.on_failure_exit(installation.shell_line("hook", "gemini-cli"), 0)
    hook = {"name": "study-note", "type": "command", "command": command, "timeout": 30_000}
    events = ("BeforeAgent", "SessionStart", "SessionEnd")
    return {"hooks": {event: [{"hooks": [hook]}] for event in events}}
