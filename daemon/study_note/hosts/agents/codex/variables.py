"""The variables that send Codex's requests elsewhere."""

from __future__ import annotations

import os

from study_note.hosts.agents.codex import HOST
from study_note.hosts.running.variables import RouteVariables
from study_note.system.files import read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

OPENAI_HEADERS = {"OpenAI-Organization": "OPENAI_ORGANIZATION", "OpenAI-Project": "OPENAI_PROJECT"}


def named_by(provider: Mapping[str, Any]) -> list[str]:
    """List the variables from which a provider's table takes its key and its headers."""
    key = provider.get("env_key")
    return [*([key] if key else []), *provider.get("env_http_headers", {}).values()]


def _named_in(path: str) -> list[str]:
    try:
        text = read_text(path)
        if "env_key" not in text and "env_http_headers" not in text:
            return []
        import tomllib  # imported late, to keep the hook fast

        providers = tomllib.loads(text).get("model_providers", {})
        return [str(name) for table in providers.values() for name in named_by(table)]
    except (OSError, ValueError, AttributeError):  # CodexLogin reports a broken file
        return []


class CodexVariables(RouteVariables):
    def more_settings(self, environment: Mapping[str, str], folder: str) -> dict[str, str]:
        """Return the variables that providers take keys and headers from.

        Unset ones are left out, because a shell that Codex starts may lack its secrets.
        """
        names = list(OPENAI_HEADERS.values())
        home = HOST.home_for(environment.get(HOST.home_variable))
        for name in os.listdir(home) if os.path.isdir(home) else ():
            names += _named_in(os.path.join(home, name)) if name.endswith("config.toml") else []
        return {name: environment[name] for name in names if environment.get(name)}


VARIABLES = CodexVariables(
    HOST.home_variable,
    routing=["OPENAI_BASE_URL", "CODEX_OSS_BASE_URL"],
    clouds=[],
    keys=["CODEX_API_KEY"],
)
