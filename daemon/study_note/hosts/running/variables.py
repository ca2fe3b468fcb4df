"""The variables that decide where a host sends a request, and whose account pays for it.

They are noted with consent, so that the daemon sends a note nowhere else.
"""

from __future__ import annotations

import json
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

OF_A_MODEL = "models."  # begins the name of a provider's setting that holds for one model
WITHOUT_MODELS = OF_A_MODEL  # stands in for all of those, if they were too many to note
_MOST_CHARACTERS = 4096  # of a field on the control socket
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

# For a host that takes many vendors' keys from the environment, by the start of a provider's id.
VENDOR_KEYS = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN"),
    "azure": ("AZURE_API_KEY", "AZURE_OPENAI_API_KEY"),
    "google": ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"),
    **{
        vendor: (f"{vendor.upper()}_API_KEY",)
        for vendor in ("openai", "openrouter", "deepseek", "groq", "mistral", "xai", "cerebras")
    },
}
VENDOR_ROUTING = [
    *("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "AZURE_OPENAI_BASE_URL"),
    *("AZURE_RESOURCE_NAME", "AZURE_OPENAI_RESOURCE_NAME"),
]


class RouteVariables:
    """The environment variables that decide a host's route.

    `routing` variables change the endpoint, `clouds` choose a cloud, and `keys` hold API keys.
    """

    def __init__(
        self, home: str, *, routing: list[str], clouds: list[str], keys: list[str]
    ) -> None:
        self.home, self.routing, self.clouds, self.keys = home, routing, clouds, keys

    def describe(
        self,
        environment: Mapping[str, str],
        urls: Mapping[str, str] | None = None,
        providers: Mapping[str, Mapping[str, str]] | None = None,
        *,
        version: int = 0,
        folder: str = "",
    ) -> str:
        """Return the checksums of all that decides the route, as JSON.

        `urls` has the base URL of each provider, and `providers` its other settings, if the host
        tells them. `version` is the host's, where the form of those settings depends on it.
        `folder` is where the conversation works.
        """
        account = (*self.clouds, *self.keys, *AWS_ACCOUNT, *GOOGLE_ACCOUNT, *AZURE_ACCOUNT)
        own = {name: checksums(each, each) for name, each in (providers or {}).items()}
        description = {
            "home": environment.get(self.home, ""),
            "routing": checksums(self.routing, environment),
            "account": checksums(account, environment),  # older consents lack this
            "settings": checksums_or_zero(self.more_settings(environment, folder)),
            **({} if urls is None else {"urls": checksums(urls, urls)}),
            **({"providers": own, "version": version} if own else {}),
        }
        # Shrink the largest providers until it fits, or the socket would refuse the command, which
        # may be an `off`.
        largest_first = sorted(own, key=lambda name: -len(own[name]))
        for name in [*largest_first, *largest_first]:
            if len(json.dumps(description)) <= _MOST_CHARACTERS:
                break
            if WITHOUT_MODELS in own[name]:
                del own[name]
            else:
                shared = {k: v for k, v in own[name].items() if not k.startswith(OF_A_MODEL)}
                own[name] = shared | {WITHOUT_MODELS: 0}
        return json.dumps(description)

    def more_settings(self, environment: Mapping[str, str], folder: str) -> dict[str, str]:
        """Return other settings that decide the route, for `require_same_settings` to compare."""
        return {}


def of_many_vendors(home: str) -> RouteVariables:
    keys = [key for keys in VENDOR_KEYS.values() for key in keys]
    return RouteVariables(home, routing=VENDOR_ROUTING, clouds=[], keys=keys)


def account_of(provider: str) -> tuple[str, ...]:
    """Name the variables that decide whose account pays for a provider."""
    if "bedrock" in provider:
        return AWS_ACCOUNT
    if "vertex" in provider:
        return GOOGLE_ACCOUNT
    return VENDOR_KEYS.get(provider.partition("-")[0], ())


def checksums_or_zero(values: Mapping[str, str]) -> dict[str, int]:
    """Like `checksums`, but it also notes which values are empty."""
    return dict.fromkeys(values, 0) | checksums(values, values)


def checksums(names: Iterable[str], environment: Mapping[str, str]) -> dict[str, int]:
    """Map each named, non-empty variable to a checksum, since its value may hold a key."""
    values = {name: environment.get(name, "").rstrip("/") for name in names}
    return {name: zlib.crc32(ascii(value).encode()) for name, value in values.items() if value}
