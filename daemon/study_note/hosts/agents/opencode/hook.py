"""OpenCode's hook, which our plugin runs for `/note` and when a conversation starts."""

from __future__ import annotations

import os

from study_note.hosts.agents.opencode import HOST
from study_note.hosts.agents.opencode.variables import VARIABLES, route_of
from study_note.hosts.contracts.hook import Hook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


class OpenCodeHook(Hook):
    via = "opencode"

    def endpoint(self, environment: Mapping[str, str], event: dict[str, Any]) -> str:
        providers = event.get("providers") or {}
        settings = {name: route_of(provider) for name, provider in providers.items()}
        return VARIABLES.describe(
            environment, event.get("base_urls"), settings, version=event.get("version", 1)
        )

    def address(self, event: dict[str, Any]) -> dict[str, Any]:
        database = database_in(HOST.home_for(event.get("data_home")))
        return super().address(event) | {"log": database}


def database_in(home: str) -> str:
    return os.path.join(home, os.environ.get("OPENCODE_DB") or "opencode.db")
