"""The daemon's dsh bridges, as another process reaches them."""

from __future__ import annotations

import asyncio
import json
import socket
from collections.abc import AsyncGenerator

from study_note.config.places import Places
from study_note.control import MAX_LINE_BYTES, PATIENCE_SECONDS
from study_note.control.protocol import encode
from study_note.domain.provider import Unreachable
from study_note.providers.relay import Line
from study_note.service import client


class RemoteRelays:
    def __init__(self, places: Places) -> None:
        self._places = places

    async def endpoints(self) -> list[str]:
        daemon = await asyncio.to_thread(client.about, self._places)
        return list(daemon["endpoints"]) if daemon else []

    async def exchange(self, endpoint: str, request: Line) -> AsyncGenerator[Line]:
        try:
            connection = socket.socket(
                fileno=client.connect(self._places, PATIENCE_SECONDS).detach()
            )
        except (client.NoDaemon, client.NoAnswer) as error:
            raise Unreachable(error.message) from None
        reader, writer = await asyncio.open_connection(sock=connection, limit=MAX_LINE_BYTES)
        try:
            writer.write(encode(client.request("_forward", endpoint=endpoint, request=request)))
            async for line in reader:
                yield json.loads(line)
        except ConnectionError:
            return
        finally:
            writer.close()
