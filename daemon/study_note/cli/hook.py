"""`study-note hook HOST`: answers a note command that was typed in a host, with no model call."""

from __future__ import annotations

import json
import os
import sys

from study_note.cli.note import ask
from study_note.hosts import host_named
from study_note.hosts.hook import Hook
from study_note.service import client
from study_note.text.errors import StudyNoteError, UsageError, explain


def answer(name: str) -> int:
    host = host_named(name)
    if not host.offers("hook"):
        raise UsageError("hook.none", host=name)
    hook: Hook = host.load("hook")()
    try:
        event = json.loads(sys.stdin.buffer.read())
        typed = hook.typed(event)
        address = {} if typed is None else hook.address(event)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise StudyNoteError("hook.bad_event", host=name) from None
    if typed is None:
        return 0
    word, argument = [*typed.split(maxsplit=1), "", ""][:2]
    try:
        fields = {"host": name, "via": hook.via, "endpoint": hook.endpoint(os.environ)}
        request = client.request(word.lower() or "status", argument, **fields, **address)
        reply = ask(request)["text"]
    except Exception as error:  # an unanswered command would go to the model
        from study_note.cli.output import words

        reply = words(explain(error))
    print(json.dumps(hook.output(reply)))
    return 0
