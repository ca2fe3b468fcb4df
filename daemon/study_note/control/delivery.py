"""Getting a command answered. Every front comes through here, so this imports nothing slow."""

from __future__ import annotations

import os

from study_note.service import client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from study_note.config.places import Places
    from study_note.service.client import Line

_SEARCH_SECONDS = 2.0  # a slower daemon is frozen, or is reading the vault for the first time


def deliver(word: str, argument: str = "", places: Places | None = None, **fields: object) -> Line:
    """Have the daemon answer a command. If none is running, answer it in this process."""
    message = client.request(word, argument, **fields)
    try:
        return client.send(message, places)
    except client.NoDaemon:
        pass
    from study_note.control import local

    return local.obey(message, places)


def ask_daemon(word: str, argument: str = "", **fields: object) -> Line:
    """Have only the daemon answer a command. Raises `StudyNoteError` if it does not."""
    return client.send(client.request(word, argument, **fields))


def searched_by_daemon(words: str, **fields: object) -> Line | None:
    """Return a search's results if the daemon, which has everything loaded, gives them at once."""
    variables = [os.environ.get(name) for name in client.SEARCH_VARIABLES]
    message = client.request("_search", words, variables=variables, **fields)
    try:
        reply = client.send(message, None, _SEARCH_SECONDS)
    except (client.NoDaemon, client.NoAnswer, OSError):
        return None
    return dict(reply["data"]) if reply["ok"] else None
