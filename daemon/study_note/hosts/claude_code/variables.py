"""The variables that send Claude Code's requests elsewhere."""

from study_note.hosts.claude_code import HOST
from study_note.hosts.variables import RouteVariables

VARIABLES = RouteVariables(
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
