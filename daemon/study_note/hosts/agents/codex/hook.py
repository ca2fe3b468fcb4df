"""Codex's hook, which runs for every prompt."""

from __future__ import annotations

from study_note.hosts.agents.codex.variables import VARIABLES
from study_note.hosts.contracts.hook import Hook, command_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from study_note.hosts.contracts.hook import Stage


class CodexHook(Hook):
    via = "codex-hook"

    def typed(self, event: dict[str, Any]) -> str | None:
        return command_in(event["prompt"])

    def stage(self, event: dict[str, Any]) -> Stage:
        return "goes_on"

    def endpoint(self, environment: Mapping[str, str], event: dict[str, Any]) -> str:
        return VARIABLES.describe(environment)
