"""A named pipe in the place of the control socket.

All users share the names of pipes, so another could take a fixed name while the daemon is down,
and be talked to in its place. Each daemon therefore draws a new name, and writes it to a private
file at the socket's path. The system deletes that file when the daemon ends, however that happens.
"""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import _winapi
import os
import time
from contextlib import suppress

from study_note.system.windows.files import create_private, open_to_read, when_free

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import StreamReader, StreamWriter, Task
    from collections.abc import Callable
    from pathlib import Path
    from typing import Any

_PREFIX = r"\\.\pipe\study-note-"
_BUFFER_BYTES = 1 << 16
_DELETE_ON_CLOSE = 0x0400_0000
_NO_IMPERSONATION = 0x10_0000 | 0x1_0000  # the server may learn who we are, but not act as us
_THIS_COMPUTER_ONLY = 8  # PIPE_REJECT_REMOTE_CLIENTS


class Connection:
    """A client's end of the pipe, with the methods of a socket."""

    def __init__(self, handle: int, timeout: float | None) -> None:
        self._handle: int | None = handle
        self._milliseconds = _winapi.INFINITE if timeout is None else int(timeout * 1000)

    def sendall(self, data: bytes) -> None:
        self._finish(_winapi.WriteFile(self._open_handle(), data, overlapped=True)[0])

    def recv(self, size: int) -> bytes:
        try:
            reading, _ = _winapi.ReadFile(self._open_handle(), size, overlapped=True)
            self._finish(reading)
        except BrokenPipeError:
            return b""
        return reading.getbuffer() or b""

    def detach(self) -> int:
        handle, self._handle = self._open_handle(), None
        return handle

    def close(self) -> None:
        if self._handle is not None:
            _winapi.CloseHandle(self.detach())

    def _open_handle(self) -> int:
        if self._handle is None:
            raise ConnectionAbortedError
        return self._handle

    def _finish(self, operation: _winapi.Overlapped) -> None:
        try:
            # Unlike the call for one object, this one is ended by Ctrl-C.
            if _winapi.WaitForMultipleObjects([operation.event], False, self._milliseconds):
                raise TimeoutError
        except BaseException:
            operation.cancel()
            raise
        finally:
            operation.GetOverlappedResult(True)


def connect(path: str, timeout: float | None) -> Connection:
    with open_to_read(path) as file:
        name = file.read().decode(errors="replace")
    if not name.startswith(_PREFIX):
        raise ConnectionRefusedError
    access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    flags = _winapi.FILE_FLAG_OVERLAPPED | _NO_IMPERSONATION
    began = time.monotonic()
    while timeout is None or time.monotonic() - began < timeout:
        try:
            _winapi.WaitNamedPipe(name, 100)
            handle = _winapi.CreateFile(name, access, 0, 0, _winapi.OPEN_EXISTING, flags, 0)
        except OSError as error:
            if error.winerror not in (_winapi.ERROR_SEM_TIMEOUT, _winapi.ERROR_PIPE_BUSY):
                raise
        else:
            return Connection(handle, timeout)
    raise TimeoutError


async def as_streams(connection: Connection, limit: int) -> tuple[StreamReader, StreamWriter]:
    from asyncio.windows_utils import PipeHandle

    return _streams_of(PipeHandle(connection.detach()), limit)


class Listener:
    """asyncio's own pipe server lets every user connect, so this one makes the pipes itself."""

    def __init__(self, path: Path) -> None:
        import win32file

        self._name = _PREFIX + os.urandom(16).hex()
        self._waiting = self._new_instance(_winapi.FILE_FLAG_FIRST_PIPE_INSTANCE)
        self._accepting: Task[None] | None = None
        # A power cut leaves the file. Deleting it would not free its name while a client reads it.
        with suppress(FileNotFoundError):
            when_free(lambda: path.replace(path.with_suffix(".old"))).unlink()
        self._name_file = when_free(lambda: create_private(str(path), _DELETE_ON_CLOSE))
        win32file.WriteFile(self._name_file, self._name.encode())

    async def start(self, accept: Callable[[StreamReader, StreamWriter], None], limit: int) -> None:
        import asyncio

        self._accepting = asyncio.create_task(self._accept_all(accept, limit))

    def close(self) -> None:
        self._name_file.Close()
        if self._accepting:
            self._accepting.cancel()
        self._waiting.close()

    async def _accept_all(
        self, accept: Callable[[StreamReader, StreamWriter], None], limit: int
    ) -> None:
        import asyncio

        loop: Any = asyncio.get_running_loop()
        while True:
            has_client = True
            try:
                await loop._proactor.accept_pipe(self._waiting)
            except OSError:  # the client has given up
                has_client = False
            # The next instance comes first: with none, the name would be free for anyone to take.
            pipe, self._waiting = self._waiting, self._new_instance()
            if has_client:
                accept(*_streams_of(pipe, limit))
            else:
                pipe.close()

    def _new_instance(self, flags: int = 0) -> Any:
        from asyncio.windows_utils import PipeHandle

        import win32pipe

        from study_note.system.windows import access

        with access.raising_os_errors(self._name):
            handle = win32pipe.CreateNamedPipe(
                self._name,
                _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED | flags,
                _THIS_COMPUTER_ONLY,
                _winapi.PIPE_UNLIMITED_INSTANCES,
                *(_BUFFER_BYTES, _BUFFER_BYTES, 0),
                access.for_this_user_alone(),
            )
        return PipeHandle(handle.Detach())


def is_same_user(client: StreamWriter) -> bool:
    return True  # the pipe's access list decides


def _streams_of(pipe: Any, limit: int) -> tuple[StreamReader, StreamWriter]:
    import asyncio

    # asyncio has no public call that takes a pipe which is already open.
    loop: Any = asyncio.get_running_loop()
    protocol = asyncio.StreamReaderProtocol(reader := asyncio.StreamReader(limit))
    transport = loop._make_duplex_pipe_transport(pipe, protocol)
    return reader, asyncio.StreamWriter(transport, protocol, reader, loop)
