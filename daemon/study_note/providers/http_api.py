"""What the two SDK providers share: the key, a client bound to one endpoint, and errors."""

from __future__ import annotations

import asyncio
import importlib
import ipaddress
import os
import re
import time
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple
from urllib.parse import urlsplit

from study_note.config.settings import Profile
from study_note.domain.provider import (
    Declined,
    Provider,
    ProviderError,
    Suspended,
    Transient,
    Unreachable,
    failure_for,
    is_about_certificate,
    untrusted,
)
from study_note.domain.values import Reply, Request
from study_note.system.files import read_text
from study_note.text.messages import Message

# An SDK that is given no key looks for an ambient one, and sends it to any base URL.
_NO_KEY = "no-key"
_CONNECT_SECONDS = 10.0


class Option(NamedTuple):
    """Body fields that help, such as a schema, but that an endpoint may not know."""

    fields: dict[str, Any]
    refused_by: str = ""  # matches the error that rejects it; if empty, it is always sent


class HttpApi(Provider):
    sdk_name: ClassVar[str]

    def __init__(
        self,
        name: str,
        profile: Profile,
        model: str,
        environment: Mapping[str, str],
        deadline: float,
    ) -> None:
        self.name, self.profile, self.model = name, profile, model
        self._environment = environment
        self._address = urlsplit(profile.base_url)
        # Connecting must time out before the request does, or it would look like a slow reply.
        self._connect_seconds = min(_CONNECT_SECONDS, deadline / 2)
        self._declined: list[Option] = []
        self._key = ""
        self.sdk: Any = None
        self.client: Any = None

    @abstractmethod
    def options(self, request: Request) -> Iterator[Sequence[Option]]:
        """Yield each feature's alternative options, best first. The first not declined is sent."""

    @abstractmethod
    def connect(self, **options: Any) -> Any: ...

    @abstractmethod
    async def stream(self, request: Request, extras: dict[str, Any]) -> Reply: ...

    @property
    def label(self) -> Message:
        where = self._address.netloc
        return Message("route.endpoint", model=self.model, where=where)

    def describe(self, request: Request) -> Mapping[str, object]:
        return {
            "provider": self.name,
            "model": self.model,
            "base_url": self.profile.base_url,
            "parameters": _merged(self._chosen(request)),
        }

    async def prepare(self) -> None:
        key = self.read_key()
        if self.client is None or key != self._key:
            await asyncio.to_thread(self._build_client, key)

    async def check(self) -> None:
        self.read_key()
        host, address = self._address.hostname or "", self._address
        from urllib.request import getproxies

        if _is_loopback(host) or not getproxies():
            try:
                port = address.port or (443 if address.scheme == "https" else 80)
                (await asyncio.open_connection(host, port))[1].close()
            except OSError:
                raise self._unreachable() from None

    async def complete(self, request: Request) -> Reply:
        sent = self._chosen(request)
        try:
            return await self.stream(request, _merged(sent))
        except (self.sdk.APIError, ValueError, *_transport_errors("HTTPError")) as error:
            if isinstance(error, self.sdk.APIStatusError) or getattr(error, "body", None):
                raise self._refusal(error, sent) from None
            raise self._broken_connection(error.__cause__) from None

    def read_key(self) -> str:
        """Return the API key, or a dummy if none is configured. Raises `Suspended` if missing."""
        if file := self.profile.api_key_file:
            try:
                key = read_text(file).strip()
            except (OSError, UnicodeDecodeError):
                key = ""
        elif variable := self.profile.api_key_env:
            key = self._environment.get(variable, "").strip()
        else:
            return _NO_KEY
        if not key or not (key.isascii() and key.isprintable()):
            message = Message("key.missing", name=self.name)
            raise Suspended(message + self._key_remedy)
        return key

    @property
    def _key_remedy(self) -> Message:
        table = f"[providers.{self.name}]"
        if file := self.profile.api_key_file:
            return Message("key.put_in_file", file=file)
        variable = self.profile.api_key_env or "api_key_env"
        return Message("key.set_variable", variable=variable, table=table)

    def _unreachable(self) -> Unreachable:
        where = self._address.netloc
        return Unreachable("request.unreachable", where=where)

    def _build_client(self, key: str) -> None:
        # The SDKs merge headers, accounts and base URLs from these, even beside an explicit key.
        for variable in list(os.environ):
            if variable.startswith(("ANTHROPIC_", "OPENAI_")):
                os.environ.pop(variable, None)
        self.sdk = importlib.import_module(self.sdk_name)
        unusable: tuple[type[Exception], ...] = (ValueError, OSError)
        unusable += _transport_errors("InvalidURL")
        try:
            transport = self.sdk.DefaultAsyncHttpxClient(
                follow_redirects=False, trust_env=not _is_loopback(self._address.hostname or "")
            )
        except unusable:
            raise Suspended("request.bad_proxy") from None
        self.client = self.connect(
            api_key=key,
            base_url=self.profile.base_url,
            max_retries=0,
            timeout=self.sdk.Timeout(None, connect=self._connect_seconds),
            http_client=transport,
        )
        self._key = key

    def _chosen(self, request: Request) -> list[Option]:
        left = ([o for o in ways if o not in self._declined] for ways in self.options(request))
        return [ways[0] for ways in left if ways]

    def _broken_connection(self, cause: BaseException | None) -> ProviderError:
        where = self._address.netloc
        if not isinstance(cause, _transport_errors("ConnectError", "ConnectTimeout", "ProxyError")):
            return Transient("reply.broke_off", where=where)
        if is_about_certificate(str(cause)):
            return untrusted("study-note", "SSL_CERT_FILE")
        return self._unreachable()

    def _refusal(self, error: Any, sent: list[Option]) -> ProviderError:
        """Read the error that a server gave as its reply, or in the middle of its stream."""
        body = error.body if isinstance(error.body, dict) else {"message": error.body or ""}
        inner: Any = body["error"] if isinstance(body.get("error"), dict) else body
        names = ("code" if inner.get("code") else "type", "message", "detail")
        detail = " ".join(str(inner[name]) for name in names if inner.get(name))
        detail = detail.replace(self._key, "[REDACTED]")
        status = getattr(error, "status_code", 200)
        if status == 200 and re.fullmatch(r"[45]\d\d", str(inner.get("code"))):
            status = int(inner["code"])
        failure = failure_for(status, detail, self._address.netloc, self._key_remedy)
        # A router passes its provider's own complaint on in `metadata`.
        complaint = f"{detail} {inner.get('param')} {inner.get('metadata')}"
        declined = [o for o in sent if o.refused_by and re.search(o.refused_by, complaint, re.I)]
        if declined and status in (400, 422):
            self._declined += declined
            return Declined(failure.message)
        if isinstance(failure, Transient) and hasattr(error, "response"):
            failure.retry_after = _seconds(error.response.headers.get("retry-after"))
        return failure


def _merged(options: list[Option]) -> dict[str, Any]:
    """Merge the options into one body. Two options may each fill a part of the same field."""
    body: dict[str, Any] = {}
    for option in options:
        for name, value in option.fields.items():
            body[name] = body[name] | value if name in body else value
    return body


def _transport_errors(*names: str) -> tuple[type[Exception], ...]:
    httpx = importlib.import_module("httpx2")
    return tuple(getattr(httpx, name) for name in names)


def _seconds(retry_after: str | None) -> float | None:
    if not retry_after:
        return None
    try:
        if retry_after.replace(".", "", 1).isdigit():
            return float(retry_after)
        from email.utils import parsedate_to_datetime

        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
