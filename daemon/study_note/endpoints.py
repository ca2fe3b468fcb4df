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


def describe(host: str, environment: Mapping[str, str]) -> str:
    home = environment.get(HOME_VARIABLES[host], "")
    return json.dumps({"home": home, "routing": routing(host, environment)})


def routing(host: str, environment: Mapping[str, str]) -> dict[str, int]:
    """Checksums, because a URL may hold a credential."""
    values = {name: environment.get(name, "").rstrip("/") for name in ROUTING[host]}
    return {name: zlib.crc32(ascii(value).encode()) for name, value in values.items() if value}
