"""Switching off, which any process can do with no daemon. Bridges do the same by hand."""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress

from study_note.files import sync_folder


def switch_off(folder: str, conversation: str) -> None:
    """Withdraw every consent. The `.off` file that remains tells the recorder when."""
    stem = os.path.join(folder, hashlib.sha256(conversation.encode()).hexdigest()[:32])
    for kind in ("once", "on"):
        with suppress(FileNotFoundError):
            os.replace(f"{stem}.{kind}", f"{stem}.off")
            sync_folder(folder)
