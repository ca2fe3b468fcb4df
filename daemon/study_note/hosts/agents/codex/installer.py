"""Installing in Codex: the optional prompt hook, and the tutor's server and skill."""

from __future__ import annotations

from collections.abc import Callable

from study_note.config.installation import Installation
from study_note.hosts.agents.codex import config_file, hooks_file
from study_note.hosts.contracts.installer import SLOW_CALL_SECONDS, Installer, our_servers
from study_note.system.edits import Edit
from study_note.text.messages import Message

_HOOK = "codex_hook"


class CodexInstaller(Installer):
    def edits(self, installation: Installation | None) -> list[Edit]:
        with_hook = installation if installation and installation.wants(_HOOK) else None
        return [
            *hooks_file.edits(self.home, with_hook),
            *config_file.edits(
                self.home, our_servers(installation, tool_timeout_sec=SLOW_CALL_SECONDS)
            ),
            *self.our_skills(installation),
        ]

    def removals(self) -> list[Callable[[], list[Edit]]]:
        return [
            lambda: hooks_file.edits(self.home, None),
            lambda: config_file.edits(self.home, {}),
            lambda: self.our_skills(None),
        ]

    def side_effects(self, installation: Installation) -> list[Message]:
        return [Message("codex.hook_effects")] if installation.wants(_HOOK) else []
