"""Gemini CLI's hook, which runs for every prompt and when a session starts or ends."""

from __future__ import annotations

from study_note.hosts.agents.gemini_cli.variables import VARIABLES
from study_note.hosts.contracts.hook import Hook, command_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


class GeminiCliHook(Hook):
    via = "gemini-cli"

    def typed(self, event: dict[str, Any]) -> str | None:
        if event.get("hook_event_name") in ("SessionStart", "SessionEnd"):
            return None
        # A headless run puts what other hooks added before the prompt.
        prompt = event["prompt"].rpartition("</hook_context>")[2]
        first, rest = [*prompt.split(maxsplit=1), "", ""][:2]
        return rest.strip() if first == "/note" else command_in(prompt)

    def endpoint(self, environment: Mapping[str, str], event: dict[str, Any]) -> str:
        return VARIABLES.describe(environment, folder=event.get("cwd") or "")

    def output(self, reply: str) -> dict[str, object]:
        return {"decision": "deny", "reason": reply}
