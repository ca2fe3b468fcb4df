"""What the two SDK providers share: the key, a client that cannot stray, and their errors."""

from __future__ import annotations

import asyncio
import importlib
import ipaddress
import os
import time
from abc import abstractmethod
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any, ClassVar
from urllib.parse import urlsplit
from urllib.request import getproxies

from study_note.language import Text
from study_note.providers.contract import (
    Provider,
    ProviderError,
    Suspended,
    Transient,
    Unreachable,
    failure_for,
)
from study_note.settings import Profile
from study_note.values import Reply, Request

# An SDK that is given no key looks for an ambient one, and sends it to any base URL.
_NO_KEY = "no-key"
_CONNECT_SECONDS = 10.0


class HttpApi(Provider):
    sdk_name: ClassVar[str]

    def __init__(
        self, name: str, profile: Profile, model: str, environment: Mapping[str, str]
    ) -> None:
        self.name, self.profile, self.model = name, profile, model
        self._environment = environment
        self._address = urlsplit(profile.base_url)
        self._declined: set[str] = set()
        self._key = ""
        self.sdk: Any = None
        self.client: Any = None

    @abstractmethod
    def extras(self, request: Request) -> dict[str, Any]:
        """Body fields that help (a schema, no reasoning) but that an endpoint may not know."""

    @abstractmethod
    def connect(self, **options: Any) -> Any: ...

    @abstractmethod
    async def stream(self, request: Request, extras: dict[str, Any]) -> Reply: ...

    @property
    def label(self) -> Text:
        where = self._address.netloc
        return Text(f"{self.model} at {where}", f"{self.model}（{where}）")

    def describe(self, request: Request) -> Mapping[str, object]:
        return {
            "provider": self.name,
            "model": self.model,
            "base_url": self.profile.base_url,
            "parameters": self._accepted_extras(request),
        }

    async def prepare(self) -> None:
        key = self.read_key()
        if self.client is None or key != self._key:
            await asyncio.to_thread(self._build_client, key)

    async def check(self) -> None:
        self.read_key()
        host, address = self._address.hostname or "", self._address
        if _is_loopback(host) or not getproxies():
            try:
                port = address.port or (443 if address.scheme == "https" else 80)
                (await asyncio.open_connection(host, port))[1].close()
            except OSError:
                raise self._unreachable() from None

    async def complete(self, request: Request) -> Reply:
        extras = self._accepted_extras(request)
        try:
            return await self.stream(request, extras)
        except self.sdk.APIStatusError as error:
            raise self._status_failure(error, extras) from None
        except (self.sdk.APIError, ValueError, *_transport_errors("HTTPError")) as error:
            where = self._address.netloc
            if isinstance(
                error.__cause__, _transport_errors("ConnectError", "ConnectTimeout", "ProxyError")
            ):
                raise self._unreachable() from None
            raise Transient(
                f"The reply from {where} broke off.", f"来自 {where} 的回复中断了。"
            ) from None

    def read_key(self) -> str:
        """Raises `Suspended` if a key is configured but cannot be had."""
        if file := self.profile.api_key_file:
            try:
                key = file.read_text(encoding="utf-8-sig").strip()
            except (OSError, UnicodeDecodeError):
                key = ""
        elif variable := self.profile.api_key_env:
            key = self._environment.get(variable, "").strip()
        else:
            return _NO_KEY
        if not key or not (key.isascii() and key.isprintable()):
            message = Text(f"{self.name} has no usable key.", f"{self.name} 没有可用的密钥。")
            raise Suspended.saying(message + self._key_remedy)
        return key

    @property
    def _key_remedy(self) -> Text:
        table = f"[providers.{self.name}]"
        if file := self.profile.api_key_file:
            return Text(
                f"Put a valid key, alone, in {file}, then sync.",
                f"请在 {file} 中只写入有效的密钥，然后 sync。",
            )
        variable = self.profile.api_key_env or "api_key_env"
        return Text(
            f"Set {variable} for the daemon, or api_key_file under {table}, and restart it.",
            f"请为守护进程设置 {variable}，或在 {table} 下设置 api_key_file，然后重启。",
        )

    def _unreachable(self) -> Unreachable:
        where = self._address.netloc
        return Unreachable(
            f"Cannot reach {where}. Turns wait until it answers; check base_url.",
            f"无法连接 {where}。恢复之前各轮会等待；请检查 base_url。",
        )

    def _build_client(self, key: str) -> None:
        # The SDKs merge headers, accounts and base URLs from these, even beside an explicit key.
        for variable in list(os.environ):
            if variable.startswith(("ANTHROPIC_", "OPENAI_")):
                os.environ.pop(variable, None)
        self.sdk = importlib.import_module(self.sdk_name)
        transport = self.sdk.DefaultAsyncHttpxClient(
            follow_redirects=False, trust_env=not _is_loopback(self._address.hostname or "")
        )
        self.client = self.connect(
            api_key=key,
            base_url=self.profile.base_url,
            max_retries=0,
            timeout=self.sdk.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=transport,
        )
        self._key = key

    def _accepted_extras(self, request: Request) -> dict[str, Any]:
        return {k: v for k, v in self.extras(request).items() if k not in self._declined}

    def _status_failure(self, error: Any, extras: dict[str, Any]) -> ProviderError:
        body = error.body if isinstance(error.body, dict) else {"message": error.body or ""}
        inner: Any = body["error"] if isinstance(body.get("error"), dict) else body
        detail = " ".join(str(inner[k]) for k in ("code", "message", "detail") if inner.get(k))
        detail = detail.replace(self._key, "[REDACTED]")
        failure = failure_for(error.status_code, detail, self._address.netloc, self._key_remedy)
        declined = {name for name in extras if _names(f"{detail} {inner.get('param')}", name)}
        if declined and error.status_code in (400, 422):
            self._declined |= declined
            failure = Transient(failure.text.en, failure.text.zh)
            failure.retry_after = 0
        elif isinstance(failure, Transient):
            failure.retry_after = _seconds(error.response.headers.get("retry-after"))
        return failure


def _names(complaint: str, field: str) -> bool:
    aliases = {
        "response_format": ("json_schema",),
        "output_config": ("effort", "output format", "structured output"),
        "reasoning_effort": ("reasoning", "think"),
    }
    return any(word in complaint for word in (field, *aliases.get(field, ())))


def _transport_errors(*names: str) -> tuple[type[Exception], ...]:
    httpx = importlib.import_module("httpx2")
    return tuple(getattr(httpx, name) for name in names)


def _seconds(retry_after: str | None) -> float | None:
    if not retry_after:
        return None
    try:
        if retry_after.replace(".", "", 1).isdigit():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
