"""Requests carried by a running dsh, through its bridge: its model, its login, no key of ours."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import aclosing
from typing import Any

from study_note.domain.provider import (
    Collector,
    ProviderError,
    Transient,
    Unreachable,
    failure_for,
    is_about_certificate,
    untrusted,
)
from study_note.domain.values import Reply, Request, Usage
from study_note.hosts.contracts.login import Login
from study_note.text.messages import Message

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


class DshLogin(Login):
    title = "dsh"

    def set_up(self) -> None:
        self._endpoint = self.answerer.endpoint

    def describe(self, request: Request) -> Mapping[str, object]:
        route = {"provider": self.answerer.provider, "model": self.answerer.model}
        return {**route, "through": "dsh", "endpoint": self._endpoint}

    async def prepare(self) -> None:
        endpoints = await self.relays.endpoints()
        if not endpoints:
            raise Unreachable("relay.not_connected")
        if not self.answerer.endpoint and len(endpoints) == 1:
            self._endpoint = endpoints[0]
        elif self.answerer.endpoint not in endpoints:
            raise Unreachable("dsh.other_endpoint")

    async def complete(self, request: Request) -> Reply:
        outgoing = {
            "provider": self.answerer.provider,
            "model": self.answerer.model,
            "system": request.system,
            "user": request.user,
            "max_tokens": request.max_tokens,
        }
        reply, finish = Collector(request), dict[str, Any]()
        async with aclosing(self.relays.exchange(self._endpoint, outgoing)) as messages:
            async for message in messages:
                if message.get("type") == "finish":
                    finish = message
                else:
                    reply.add(str(message.get("text", "")), reasoning=message.get("type") != "text")
        reply.usage = Usage(int(finish.get("input_tokens", 0)), int(finish.get("output_tokens", 0)))
        if finish.get("reason") in ("error", "aborted"):
            raise self._failure(finish)
        return reply.finish(finish.get("reason"), success="stop", out_of_tokens=("max-tokens",))

    def _failure(self, finish: dict[str, Any]) -> ProviderError:
        code, detail = str(finish.get("code", "")), str(finish.get("message", ""))[:200]
        if code == "NO_ADAPTER":
            return Unreachable("dsh.no_provider", provider=self.answerer.provider)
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
