"""The variables that decide where a host sends a request, and whose account pays for it.

They are noted with consent, so that the daemon sends a note nowhere else.
"""

from __future__ import annotations

import json
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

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


class RouteVariables:
    """`routing` redirects the host. `clouds` and `keys` choose a cloud or a key."""

    def __init__(
        self, home: str, *, routing: list[str], clouds: list[str], keys: list[str]
    ) -> None:
        self.home, self.routing, self.clouds, self.keys = home, routing, clouds, keys

    def describe(self, environment: Mapping[str, str]) -> str:
        account = (*self.clouds, *self.keys, *AWS_ACCOUNT, *GOOGLE_ACCOUNT, *AZURE_ACCOUNT)
        return json.dumps(
            {
                "home": environment.get(self.home, ""),
                "routing": checksums(self.routing, environment),
                "account": checksums(account, environment),  # the first release left this out
            }
        )


def checksums(names: Iterable[str], environment: Mapping[str, str]) -> dict[str, int]:
    """The values themselves are not kept: they are keys, or URLs that may hold one."""
    values = {name: environment.get(name, "").rstrip("/") for name in names}
    return {name: zlib.crc32(ascii(value).encode()) for name, value in values.items() if value}
