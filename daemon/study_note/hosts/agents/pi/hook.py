"""pi's hook, which our extension runs for `/note` and when a conversation starts."""

from __future__ import annotations

from study_note.hosts.agents.pi import HOST
from study_note.hosts.contracts.hook import Hook
from study_note.hosts.running.variables import of_many_vendors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

VARIABLES = of_many_vendors(HOST.home_variable)


class PiHook(Hook):
    via = "pi"

    def endpoint(self, environment: Mapping[str, str], event: dict[str, Any]) -> str:
        return VARIABLES.describe(environment, event.get("base_urls"))
