"""Claude Code runs this for `/note`, and for no other prompt."""

from __future__ import annotations

from study_note.hosts.claude_code.variables import VARIABLES
from study_note.hosts.hook import Hook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


class ClaudeHook(Hook):
    via = "claude-code"

    def typed(self, event: dict[str, Any]) -> str | None:
        return event.get("command_args") or ""

    def endpoint(self, environment: Mapping[str, str]) -> str:
        return VARIABLES.describe(environment)

    def output(self, reply: str) -> dict[str, object]:
        own = {"hookEventName": "UserPromptExpansion", "suppressOriginalPrompt": True}
        return super().output(reply) | {"hookSpecificOutput": own}
