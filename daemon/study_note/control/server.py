"""The daemon's end of the socket. It serves its owner alone, and no client can hold it up."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress

from study_note.config import language
from study_note.control.protocol import Answer, Command, parse
from study_note.providers.relay import Bridge, ConnectedRelays, Line
from study_note.service.client import MAX_LINE_BYTES, VERSION, encode
from study_note.system import native
from study_note.system.threads import cancel
from study_note.text.errors import UsageError

_SILENCE_SECONDS = 2.0


class SocketServer:
    def __init__(
        self,
        obey: Callable[[Command], Awaitable[Line]],
        bridges: ConnectedRelays,
        on_bridge: Callable[[], Awaitable[None]],
    ) -> None:
        self._obey, self._bridges, self._on_bridge = obey, bridges, on_bridge
        self._clients: set[asyncio.Task[None]] = set()

    async def start(self, listener: native.Listener) -> None:
        self._listener = listener
        await listener.start(self._accept, MAX_LINE_BYTES)

    async def close(self) -> None:
        self._listener.close()
        await cancel(self._clients)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self._clients.add(task)
        task.add_done_callback(self._clients.discard)
        task.add_done_callback(lambda _: writer.close())  # also if it is cancelled before it runs

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            if not native.is_same_user(writer):
                raise UsageError("socket.not_owner")
            if message := await _receive(reader, _SILENCE_SECONDS):
                await self._dispatch(message, reader, writer)
        except UsageError as refusal:
            answer = Answer.of_failure(refusal)
            writer.write(encode(answer.reply(answer.text(language.chosen()))))
        except ConnectionError:
            pass

    async def _dispatch(
        self, message: Line, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        if message.get("version") != VERSION:
            raise UsageError("socket.other_version", version=VERSION)
        command = parse(Command, message)
        if command.command == "relay":
            await self._attach_bridge(command.endpoint, reader, writer)
        elif command.command == "_forward":
            await self._forward(command.endpoint, message["request"], reader, writer)
        else:
            writer.write(encode(await self._obey(command)))

    async def _attach_bridge(
        self, endpoint: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        bridge = Bridge(endpoint, lambda message: writer.write(encode(message)))
        writer.write(encode(Answer([]).reply("")))
        self._bridges.connected.append(bridge)
        try:
            await self._on_bridge()
            while message := await _receive(reader, None):
                bridge.receive(message)
        finally:
            self._bridges.connected.remove(bridge)
            bridge.close()

    async def _forward(
        self,
        endpoint: str,
        request: Line,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        """Relay one request from another process through a bridge, until that process hangs up."""

        async def carry() -> None:
            async with aclosing(self._bridges.exchange(endpoint, request)) as messages:
                async for message in messages:
                    writer.write(encode(message))
            writer.close()

        carrying = asyncio.create_task(carry())
        try:
            with suppress(ConnectionError):
                await reader.read(1)
        finally:
            await cancel([carrying])


async def _receive(reader: asyncio.StreamReader, seconds: float | None) -> Line | None:
    try:
        line = await asyncio.wait_for(reader.readline(), seconds)
    except TimeoutError:
        raise UsageError("socket.silent", seconds=seconds) from None
    except ValueError:
        raise UsageError("socket.line_too_long", max_line_bytes=MAX_LINE_BYTES) from None
    if not line:
        return None
    with suppress(ValueError, RecursionError):
        if isinstance(message := json.loads(line), dict) and message:
            return message
    raise UsageError("socket.not_json")
