"""Requests carried by a running dsh, through its bridge: its model, its login, no key of ours."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from typing import Any, Protocol

from study_note.domain.provider import (
    Collector,
    Provider,
    ProviderError,
    Transient,
    Unreachable,
    failure_for,
    is_about_certificate,
    untrusted,
)
from study_note.domain.values import Reply, Request, Usage
from study_note.text.messages import Message

Line = dict[str, Any]

_SIGN_IN = Message("dsh.sign_in")
_STATUS_OF_CODE = {
    "AUTH": 401,
    "MISSING_CREDENTIAL": 401,
    "INVALID_CREDENTIAL": 401,
    "QUOTA": 402,
    "RATE_LIMIT": 429,
    "INVALID_REQUEST": 400,
    "CONTEXT_WINDOW_EXCEEDED": 400,
    "UNKNOWN_MODEL": 404,
}


class Relays(Protocol):
    """The bridges that can be reached: the daemon's own, or the daemon's from another process."""

    async def endpoints(self) -> list[str]: ...

    def exchange(self, endpoint: str, request: Line) -> AsyncGenerator[Line]:
        """Yield the bridge's messages up to `finish`; stop early if the bridge goes away."""


class Bridge:
    """One dsh process's connection."""

    def __init__(self, endpoint: str, send: Callable[[Line], None]) -> None:
        self.endpoint = endpoint
        self._send = send
        self._ids = itertools.count(1)
        self._inboxes: dict[object, asyncio.Queue[Line | None]] = {}

    def receive(self, message: Line) -> None:
        if inbox := self._inboxes.get(str(message.get("id"))):
            inbox.put_nowait(message)

    def close(self) -> None:
        for inbox in self._inboxes.values():
            inbox.put_nowait(None)

    async def exchange(self, request: Line) -> AsyncGenerator[Line]:
        request_id = str(next(self._ids))
        inbox = self._inboxes[request_id] = asyncio.Queue()
        self._send({**request, "type": "request", "id": request_id})
        try:
            while message := await inbox.get():
                yield message
        finally:
            del self._inboxes[request_id]
            self._send({"type": "cancel", "id": request_id})


class ConnectedRelays:
    """The dsh processes that are connected to this daemon."""

    def __init__(self) -> None:
        self.connected: list[Bridge] = []

    async def endpoints(self) -> list[str]:
        return sorted({bridge.endpoint for bridge in self.connected})

    async def exchange(self, endpoint: str, request: Line) -> AsyncGenerator[Line]:
        if bridges := [bridge for bridge in self.connected if bridge.endpoint == endpoint]:
            async with aclosing(bridges[-1].exchange(request)) as messages:
                async for message in messages:
                    yield message
                    if message.get("type") == "finish":
                        return


class Relay(Provider):
    def __init__(self, relays: Relays, endpoint: str, provider: str, model: str) -> None:
        self._relays = relays
        self._consented = self._endpoint = endpoint
        self._provider, self._model = provider, model

    @property
    def label(self) -> Message:
        if not self._model:
            return Message("dsh.own_model")
        return Message("dsh.through", model=self._model)

    def describe(self, request: Request) -> Mapping[str, object]:
        route = {"provider": self._provider, "model": self._model}
        return {**route, "through": "dsh", "endpoint": self._endpoint}

    async def prepare(self) -> None:
        endpoints = await self._relays.endpoints()
        if not endpoints:
            raise Unreachable("relay.not_connected")
        if not self._consented and len(endpoints) == 1:
            self._endpoint = endpoints[0]
        elif self._consented not in endpoints:
            raise Unreachable("dsh.other_endpoint")

    async def complete(self, request: Request) -> Reply:
        outgoing = {
            "provider": self._provider,
            "model": self._model,
            "system": request.system,
            "user": request.user,
            "max_tokens": request.max_tokens,
        }
        reply, finish = Collector(request), Line()
        async with aclosing(self._relays.exchange(self._endpoint, outgoing)) as messages:
            async for message in messages:
                if message.get("type") == "finish":
                    finish = message
                else:
                    reply.add(str(message.get("text", "")), reasoning=message.get("type") != "text")
        reply.usage = Usage(int(finish.get("input_tokens", 0)), int(finish.get("output_tokens", 0)))
        if finish.get("reason") in ("error", "aborted"):
            raise self._failure(finish)
        return reply.finish(finish.get("reason"), success="stop", out_of_tokens=("max-tokens",))

    def _failure(self, finish: Line) -> ProviderError:
        code, detail = str(finish.get("code", "")), str(finish.get("message", ""))[:200]
        if code == "NO_ADAPTER":
            return Unreachable("dsh.no_provider", provider=self._provider)
        if finish.get("unreachable") and is_about_certificate(str(finish.get("connect_error"))):
            return untrusted("dsh", "NODE_EXTRA_CA_CERTS")
        if finish.get("unreachable"):
            return Unreachable("dsh.unreachable")
        # Vendors give a used-up quota the same 429 as a rate limit, and dsh tells them apart.
        status = None if code == "QUOTA" else finish.get("status")
        if not (status := status or _STATUS_OF_CODE.get(code)):
            return Transient("dsh.failed", code=code, detail=detail)
        failure = failure_for(int(status), detail, "dsh", _SIGN_IN)
        if isinstance(failure, Transient) and finish.get("retry_after_ms"):
            failure.retry_after = float(finish["retry_after_ms"]) / 1000
        return failure
