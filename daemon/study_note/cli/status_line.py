"""`study-note status-line HOST`: one line on what was saved. It never reaches a model.

A host runs this again and again, so a conversation with no consent costs only a look at two files.
"""

from __future__ import annotations

import json
import os
import sys

from study_note.config import folders
from study_note.service import client
from study_note.state.switch import has_consent
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message


def show(host: str) -> int:
    try:
        session = json.loads(sys.stdin.buffer.read())["session_id"]
    except (ValueError, KeyError, TypeError):
        raise StudyNoteError("hook.bad_event", host=host) from None
    if not has_consent(os.path.join(folders.own("STATE"), folders.CONSENT), f"{host}:{session}"):
        return 0
    try:
        print(client.send(client.request("_line", host=host, session=session))["text"])
    except (client.NoDaemon, client.NoAnswer):
        from study_note.cli.output import say

        say(Message("line.no_daemon"))
    return 0
