"""The variables and the setting that send Claude Code's requests elsewhere."""

from __future__ import annotations

import os

from study_note.hosts.agents.claude_code import HOST
from study_note.hosts.running.variables import RouteVariables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

KEY_HELPER = "apiKeyHelper"
HEADERS = "ANTHROPIC_CUSTOM_HEADERS"  # a gateway may choose the account by these


class ClaudeVariables(RouteVariables):
    def more_settings(self, environment: Mapping[str, str], folder: str) -> dict[str, str]:
        from study_note.hosts.running.jsonc import settings_in

        settings = {HEADERS: environment.get(HEADERS, "")}
        project = environment.get("CLAUDE_PROJECT_DIR", "")
        for name in ("settings.json", "settings.local.json") if project else ():
            try:
                helper = settings_in(os.path.join(project, ".claude", name)).get(KEY_HELPER)
            except (OSError, ValueError):  # Claude Code passes over such a file too
                continue
            settings |= {KEY_HELPER: str(helper)} if helper else {}
        return settings


VARIABLES = ClaudeVariables(
    HOST.home_variable,
    routing=[
        *("ANTHROPIC_BASE_URL", "ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL"),
        *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
        "ANTHROPIC_FOUNDRY_BASE_URL",
    ],
    clouds=[
        *("CLAUDE_CODE_USE_MANTLE", "CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_GATEWAY"),
        *("CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "ANTHROPIC_GOOGLE_CLOUD_BASE_URL"),
        *("ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "ANTHROPIC_AWS_BASE_URL", "ANTHROPIC_UNIX_SOCKET"),
        "ANTHROPIC_PROFILE",
    ],
    keys=["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"],
)
