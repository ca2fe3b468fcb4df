"""Claude Code's hook. It runs for `/note` and when a session starts or is cleared."""

from __future__ import annotations

from study_note.hosts.contracts.hook import Hook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


class ClaudeHook(Hook):
    via = "claude-code"

    def is_ours(self, event: dict[str, Any]) -> bool:
        return "cursor_version" not in event  # an editor that also runs Claude Code's hooks

    def endpoint(self, environment: Mapping[str, str], event: dict[str, Any]) -> str:
        from study_note.hosts.agents.claude_code.variables import VARIABLES

        return VARIABLES.describe(environment)

    def output(self, reply: str) -> dict[str, object]:
        own = {"hookEventName": "UserPromptExpansion", "suppressOriginalPrompt": True}
        return super().output(reply) | {"hookSpecificOutput": own}
