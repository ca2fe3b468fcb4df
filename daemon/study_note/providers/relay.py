"""The bridges connected to the daemon, each of which sends requests through a running host."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

Line = dict[str, Any]


class Bridge:
    """A connection from one host process, which sends model requests for us."""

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
