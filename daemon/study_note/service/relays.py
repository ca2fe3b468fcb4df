"""The daemon's bridges, as another process reaches them."""

from __future__ import annotations

import asyncio
import json
from collections.abc import AsyncGenerator

from study_note.config.places import Places
from study_note.domain.provider import Unreachable
from study_note.providers.relay import Line
from study_note.service import client
from study_note.service.client import MAX_LINE_BYTES, PATIENCE_SECONDS, encode
from study_note.system import native


class RemoteRelays:
    def __init__(self, places: Places) -> None:
        self._places = places

    async def endpoints(self) -> list[str]:
        daemon = await asyncio.to_thread(client.about, self._places)
        return list(daemon["endpoints"]) if daemon else []

    async def exchange(self, endpoint: str, request: Line) -> AsyncGenerator[Line]:
        try:
            connection = client.connect(self._places, PATIENCE_SECONDS)
        except (client.NoDaemon, client.NoAnswer) as error:
            raise Unreachable(error.message) from None
        reader, writer = await native.as_streams(connection, MAX_LINE_BYTES)
        try:
            writer.write(encode(client.request("_forward", endpoint=endpoint, request=request)))
            async for line in reader:
                yield json.loads(line)
        except ConnectionError:
            return
        finally:
            writer.close()
