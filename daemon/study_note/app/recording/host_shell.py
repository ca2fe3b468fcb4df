"""Detecting that a terminal command was run by a host, inside one of its conversations."""

from __future__ import annotations

import os

from study_note.hosts import every_host
from study_note.text.errors import StudyNoteError


def conversation_of_shell() -> dict[str, object]:
    """Return the fields that name that conversation on the socket, or none outside a host."""
    for host in every_host():
        if session := os.environ.get(host.session_variable):
            from study_note.app.recording.lookup import resolve
            from study_note.config.places import Places

            fields: dict[str, object] = {"via": host.name, "host": host.name, "session": session}
            if host.offers("hook"):
                fields["endpoint"] = host.load("hook")().endpoint(os.environ, {})
            try:
                return fields | resolve(Places(), f"{host.name}:{session}", None).address()
            except StudyNoteError:  # `off` must work even if the log cannot be found
                return fields
    return {}
