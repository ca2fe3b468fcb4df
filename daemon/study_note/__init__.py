"""The Python API: `read_turns`, `call` and `StudyNoteError`. Every other module is internal."""

# Hooks import this package on every keystroke command, so it loads nothing until it is used.
from __future__ import annotations

from study_note.text.errors import StudyNoteError

__version__ = "0.1.0"
__all__ = ["StudyNoteError", "call", "read_turns"]


def read_turns(log: str) -> list[dict[str, str]]:
    """Return a log's finished turns, as `study-note turns --json` prints them."""
    from pathlib import Path

    from study_note.app.imports.log_turns import turns_in

    return [turn.public() for turn in turns_in(Path(log))]


def call(
    command: str, argument: str = "", *, session: str | None = None, log: str | None = None
) -> dict[str, object]:
    """Run a `/note` command in the daemon and return its reply: `ok`, `text` and `data`.

    Name the conversation with `session` (`HOST:ID`) or `log`. Raises `StudyNoteError` if there is
    no such conversation or the daemon does not answer. `off` works with no daemon too.
    """
    from study_note.app.recording.lookup import resolve
    from study_note.config.places import Places
    from study_note.control.delivery import ask_daemon, deliver

    target = resolve(Places(), session, log).address() if session or log else {}
    if command.lower() == "off":
        return deliver("off", argument, None, via="python", wait=True, **target)
    return ask_daemon(command.lower(), argument, via="python", wait=True, **target)
