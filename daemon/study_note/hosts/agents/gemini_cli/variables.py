"""The variables and the setting that send Gemini CLI's requests elsewhere."""

from __future__ import annotations

import os

from study_note.hosts.agents.gemini_cli import HOST
from study_note.hosts.running.variables import RouteVariables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

AUTH_TYPE = "security.auth.selectedType"
HEADERS = "GEMINI_CLI_CUSTOM_HEADERS"
CLOUD_ACCOUNT = ("GOOGLE_CLOUD_PROJECT_ID", "GOOGLE_CLOUD_QUOTA_PROJECT")


def authentication_in(folder: str | os.PathLike[str]) -> dict[str, Any]:
    """Read how the settings in a `.gemini` folder say to sign in. Raises `ValueError`."""
    from study_note.hosts.running.jsonc import settings_in

    try:
        settings = settings_in(os.path.join(folder, "settings.json"))
        return dict(settings.get("security", {}).get("auth", {}))
    except (OSError, AttributeError, TypeError) as error:
        raise ValueError(error) from None


class GeminiVariables(RouteVariables):
    def more_settings(self, environment: Mapping[str, str], folder: str) -> dict[str, str]:
        settings = {name: environment.get(name, "") for name in (HEADERS, *CLOUD_ACCOUNT)}
        try:
            own = authentication_in(os.path.join(folder, ".gemini")) if folder else {}
        except ValueError:  # Gemini CLI does not start with such a file
            own = {}
        return settings | ({AUTH_TYPE: str(own["selectedType"])} if own.get("selectedType") else {})


VARIABLES = GeminiVariables(
    HOST.home_variable,
    routing=["GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT"],
    clouds=["GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA", "GOOGLE_CLOUD_LOCATION"],
    keys=["GEMINI_API_KEY", "GOOGLE_API_KEY"],
)
