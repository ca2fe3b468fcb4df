"""Where a host sends its requests, noted with consent so that the daemon uses no other place."""

from __future__ import annotations

import json
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

HOME_VARIABLES = {"claude-code": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}
# Variables that redirect a host.
ROUTING = {
    "claude-code": (
        *("ANTHROPIC_BASE_URL", "ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL"),
        *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
        "ANTHROPIC_FOUNDRY_BASE_URL",
    ),
    "codex": ("OPENAI_BASE_URL", "CODEX_OSS_BASE_URL"),
}
# Variables that choose a cloud, an account or a key. Earlier releases did not note them.
CLOUDS = {
    "claude-code": (
        *("CLAUDE_CODE_USE_MANTLE", "CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_GATEWAY"),
        *("CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD", "ANTHROPIC_GOOGLE_CLOUD_BASE_URL"),
        *("ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "ANTHROPIC_AWS_BASE_URL", "ANTHROPIC_UNIX_SOCKET"),
        "ANTHROPIC_PROFILE",
    ),
    "codex": (),
}
KEYS = {"claude-code": ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"), "codex": ("CODEX_API_KEY",)}
# These count only while that cloud is in use: many people have them set for other work.
AWS_ACCOUNT = (
    *("AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ACCESS_KEY_ID"),
    *("AWS_BEARER_TOKEN_BEDROCK", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"),
    *("ANTHROPIC_AWS_WORKSPACE_ID", "ANTHROPIC_AWS_API_KEY"),
)
GOOGLE_ACCOUNT = (
    *("ANTHROPIC_VERTEX_PROJECT_ID", "CLOUD_ML_REGION", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT"),
    *("GOOGLE_APPLICATION_CREDENTIALS", "ANTHROPIC_GOOGLE_CLOUD_PROJECT"),
    *("ANTHROPIC_GOOGLE_CLOUD_LOCATION", "ANTHROPIC_GOOGLE_CLOUD_WORKSPACE_ID"),
)
AZURE_ACCOUNT = ("ANTHROPIC_FOUNDRY_RESOURCE", "ANTHROPIC_FOUNDRY_API_KEY")


def describe(host: str, environment: Mapping[str, str]) -> str:
    account = (*CLOUDS[host], *KEYS[host], *AWS_ACCOUNT, *GOOGLE_ACCOUNT, *AZURE_ACCOUNT)
    return json.dumps(
        {
            "home": environment.get(HOME_VARIABLES[host], ""),
            "routing": checksums(ROUTING[host], environment),
            "account": checksums(account, environment),
        }
    )


def checksums(names: tuple[str, ...], environment: Mapping[str, str]) -> dict[str, int]:
    """The values themselves are not kept: they are keys, or URLs that may hold one."""
    values = {name: environment.get(name, "").rstrip("/") for name in names}
    return {name: zlib.crc32(ascii(value).encode()) for name, value in values.items() if value}
