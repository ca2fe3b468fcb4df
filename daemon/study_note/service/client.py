"""Talking to the daemon. Hooks run this, so it imports little, and only the standard library."""

from __future__ import annotations

import json
import os
import time

from study_note import __version__
from study_note.config import folders, language
from study_note.domain.commands import COMMANDS
from study_note.system import native
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from study_note.config.places import Places

    Line = dict[str, Any]

VERSION = 1
MAX_LINE_BYTES = 1 << 20
# A client waits this long for a command that needs no model, and a later one is not obeyed.
PATIENCE_SECONDS = 8.0
# The daemon searches for a terminal only if the two agree on these.
SEARCH_VARIABLES = [
    f"STUDY_NOTE_{key}" for key in ("NOTES_DIR", "INCLUDE", "EMBEDDING_MODEL", "LANGUAGE")
]
_OFF_SECONDS = 1.0  # `off` is promised within 2 s, and starting the command takes some
_OFF_UNCONFIRMED = Message("off.unconfirmed")


class NoDaemon(StudyNoteError):
    def __init__(self) -> None:
        super().__init__("daemon.not_running")


class NoAnswer(StudyNoteError):
    def __init__(self) -> None:
        super().__init__("daemon.no_answer")


def request(command: str, argument: str = "", /, **fields: object) -> Line:
    common = {"version": VERSION, "sent_at": time.time(), "locale": language.locale()}
    return {**common, "command": command, "argument": argument, **fields}


def encode(message: Line) -> bytes:
    return json.dumps(message).encode() + b"\n"  # ASCII: some readers split lines at U+2028


def send(message: Line, places: Places | None = None, seconds: float = PATIENCE_SECONDS) -> Line:
    """Send a command, and return the daemon's reply. Raises `NoDaemon` or `NoAnswer`.

    An `off` withdraws the consent first, so it takes effect even with no reply.
    """
    if message["command"] != "off" or not message.get("session"):
        command = COMMANDS.get(message["command"])
        is_slow = message.get("wait") and command and command.is_slow
        return _exchange(message, places, None if is_slow else seconds)

    from study_note.state.switch import switch_off

    switch_off(_in_state(places, folders.CONSENT), f"{message['host']}:{message['session']}")
    try:
        return _exchange(message, places, _OFF_SECONDS)
    except NoAnswer:
        text = _OFF_UNCONFIRMED.words(language.chosen())
        return {"version": VERSION, "ok": True, "text": text, "data": {"confirmed": False}}


def about(places: Places) -> Line | None:
    """Ask the daemon who it is; None if none answers. This exchange is not public."""
    try:
        return dict(send(request("_about", __version__), places)["data"])
    except (NoDaemon, NoAnswer):
        return None


def is_running(places: Places) -> bool:
    """Whether a daemon answers within a second."""
    try:
        return bool(send(request("help"), places, 1)["ok"])
    except (NoDaemon, NoAnswer):
        return False


def connect(places: Places | None, timeout: float | None) -> native.Connection:
    try:
        return native.connect(_in_state(places, folders.SOCKET), timeout)
    except (FileNotFoundError, ConnectionRefusedError):
        raise NoDaemon from None
    except (TimeoutError, BlockingIOError):
        raise NoAnswer from None


def _in_state(places: Places | None, name: str) -> str:
    return os.path.join(places.state if places else folders.own("STATE"), name)


def _exchange(message: Line, places: Places | None, timeout: float | None) -> Line:
    connection, received = connect(places, timeout), b""
    try:
        connection.sendall(encode(message))
        while not received.endswith(b"\n") and (more := connection.recv(1 << 16)):
            received += more
        reply: Line = json.loads(received)
    except (OSError, ValueError):
        raise NoAnswer from None
    finally:
        connection.close()
    return reply
