"""Talking to the daemon. Hooks run this, so it imports little, and only the standard library."""

from __future__ import annotations

import _socket  # `socket` only wraps this, and takes a tenth of a hook's time to load
import json
import os
import sys
import time

from study_note import __version__
from study_note.config import folders
from study_note.control import PATIENCE_SECONDS, VERSION
from study_note.text.errors import StudyNoteError
from study_note.text.language import of_locale
from study_note.text.messages import Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from study_note.config.places import Places

    Line = dict[str, Any]

_OFF_SECONDS = 1.0  # of the two that are promised; a terminal command needs time to start
_MAX_ADDRESS_BYTES = 100
_OFF_UNCONFIRMED = Message("off.unconfirmed")


class NoDaemon(StudyNoteError):
    def __init__(self) -> None:
        super().__init__("daemon.not_running")


class NoAnswer(StudyNoteError):
    def __init__(self) -> None:
        super().__init__("daemon.no_answer")


def request(command: str, argument: str = "", /, **fields: object) -> Line:
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    common = {"version": VERSION, "sent_at": time.time(), "locale": locale}
    return {**common, "command": command, "argument": argument, **fields}


def send(message: Line, places: Places | None = None) -> Line:
    """Return the daemon's reply. Raises `NoDaemon` or `NoAnswer`; an `off` holds regardless."""
    if message["command"] != "off" or not message.get("session"):
        slow = message.get("wait") and message["command"] in ("sync", "last", "reindex")
        return _exchange(message, places, None if slow else PATIENCE_SECONDS)

    from study_note.state.switch import switch_off

    switch_off(_in_state(places, folders.CONSENT), f"{message['host']}:{message['session']}")
    try:
        return _exchange(message, places, _OFF_SECONDS)
    except NoAnswer:
        text = _OFF_UNCONFIRMED.words(of_locale(message["locale"]))
        return {"version": VERSION, "ok": True, "text": text, "data": {"confirmed": False}}


def about(places: Places) -> Line | None:
    """Ask the daemon who it is; None if none answers. This exchange is not public."""
    try:
        return dict(send(request("_about", __version__), places)["data"])
    except (NoDaemon, NoAnswer):
        return None


def connect(connection: _socket.socket, places: Places | None, timeout: float | None) -> None:
    """Connect a Unix socket to the daemon, or close it and raise."""
    connection.settimeout(timeout)
    try:
        at_address(_in_state(places, folders.SOCKET), connection.connect)
    except OSError as error:
        connection.close()
        if isinstance(error, FileNotFoundError | ConnectionRefusedError):
            raise NoDaemon from None
        if isinstance(error, TimeoutError | BlockingIOError):
            raise NoAnswer from None
        raise


def at_address(path: str, bind_or_connect: Callable[[str], None]) -> None:
    """A socket's address is short. On Linux, a descriptor of its folder stands in for the rest."""
    if len(os.fsencode(path)) <= _MAX_ADDRESS_BYTES:
        return bind_or_connect(path)
    if sys.platform != "linux":
        raise StudyNoteError("socket.path_too_long", path=path)
    folder = os.open(os.path.dirname(path), os.O_PATH)
    try:
        return bind_or_connect(f"/proc/self/fd/{folder}/{os.path.basename(path)}")
    finally:
        os.close(folder)


def _in_state(places: Places | None, name: str) -> str:
    return os.path.join(places.state if places else folders.own("STATE"), name)


def _exchange(message: Line, places: Places | None, timeout: float | None) -> Line:
    connection, line = _socket.socket(_socket.AF_UNIX), b""
    connect(connection, places, timeout)
    try:
        connection.sendall(json.dumps(message).encode() + b"\n")
        while not line.endswith(b"\n") and (more := connection.recv(1 << 16)):
            line += more
        reply: Line = json.loads(line)
    except (OSError, ValueError):
        raise NoAnswer from None
    finally:
        connection.close()
    return reply
