"""Switching off, which any process can do with no daemon. Bridges have their own copy of this."""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress

from study_note.config.folders import CLEARED, CONSENT
from study_note.system import files, native


def switch_off(folder: str, conversation: str) -> None:
    """Withdraw every consent. The `.off` file that remains tells the recorder when."""
    stem = _stem(folder, conversation)
    for kind in ("once", "on"):
        with suppress(FileNotFoundError):
            files.rename(f"{stem}.{kind}", f"{stem}.off")
            native.sync_folder(folder)
    if not os.path.exists(f"{stem}.off"):
        with suppress(OSError):  # on a full disk, it is off all the same
            _mark_off(stem, conversation)


def has_consent(folder: str, conversation: str) -> bool:
    return any(os.path.exists(f"{_stem(folder, conversation)}.{kind}") for kind in ("on", "once"))


def note_clearing(state: str, conversation: str, place: str) -> None:
    """Remember that a recorded conversation was cleared, for the one that starts in its place."""
    if os.path.exists(f"{_stem(os.path.join(state, CONSENT), conversation)}.on"):
        files.make_private_folder(folder := os.path.join(state, CLEARED))
        open(_stem(folder, place), "wb", opener=native.private_opener).close()


def follows_a_recording(state: str, place: str) -> bool:
    """Whether a recorded conversation was just cleared at this place. True only once."""
    return files.remove(_stem(os.path.join(state, CLEARED), place))


def _stem(folder: str, conversation: str) -> str:
    return os.path.join(folder, hashlib.sha256(conversation.encode()).hexdigest()[:32])


def _mark_off(stem: str, conversation: str) -> None:
    """Write an `.off` file where there was no consent, so that imports leave out what follows."""
    folder, temporary = os.path.dirname(stem), f"{stem}.{os.getpid()}.tmp"
    files.make_private_folder(folder)
    with open(temporary, "w", encoding="ascii", opener=native.private_opener) as file:
        json.dump({"conversation": conversation, "kind": "off", "since": 0, "via": ""}, file)
        file.flush()
        native.sync_file(file.fileno())
    files.rename(temporary, f"{stem}.off")
    native.sync_folder(folder)
