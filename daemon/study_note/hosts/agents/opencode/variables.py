"""The variables and the provider settings that send OpenCode's requests elsewhere."""

from __future__ import annotations

import json

from study_note.hosts.agents.opencode import HOST
from study_note.hosts.running.variables import OF_A_MODEL, of_many_vendors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

VARIABLES = of_many_vendors(HOST.home_variable)
_HARMLESS = ("timeout", "chunkTimeout", "headerTimeout", "setCacheKey", "includeUsage", "provider")


def route_of(provider: Mapping[str, Any]) -> dict[str, str]:
    """Flatten what decides a provider's endpoint and account, as either version describes it.

    What holds for one model only is named `models.ID`.
    """
    route = {"api": provider.get("api"), **(provider.get("options") or {})}
    route |= provider.get("settings") or {}
    route["headers"] = route.get("headers") or provider.get("headers")
    for name, model in (provider.get("models") or {}).items():
        own = {key: model[key] for key in ("provider", "headers", "settings") if model.get(key)}
        route[OF_A_MODEL + name] = own
    return {
        name: value if isinstance(value, str) else json.dumps(value, sort_keys=True)
        for name, value in route.items()
        if value and name not in _HARMLESS
    }
