"""Giving a note command from a terminal, and printing its reply."""

from __future__ import annotations

import json
import sys

from study_note.app.recording.host_shell import conversation_of_shell
from study_note.control.delivery import deliver
from study_note.text.errors import FORESEEN


def run(
    word: str,
    argument: str = "",
    *,
    session: str | None = None,
    log: str | None = None,
    as_json: bool = False,
) -> int:
    fields: dict[str, object] = {"via": "terminal", "wait": True}
    try:
        if session or log:
            from study_note.app.recording.lookup import resolve
            from study_note.config.places import Places

            fields |= resolve(Places(), session, log).address()
        else:
            fields = conversation_of_shell() or fields
        reply = deliver(word, argument, None, text_only=not as_json, **fields)
    except FORESEEN as error:
        if as_json:  # also on stdout, like a refusal from the daemon
            from study_note.cli.output import failure_as_json

            print(failure_as_json(error))
        raise
    if as_json:
        print(json.dumps({"ok": reply["ok"], "text": reply["text"], **reply["data"]}))
    else:
        print(reply["text"], file=sys.stdout if reply["ok"] else sys.stderr)
    if reply["ok"]:
        return 0
    return 2 if reply["data"].get("error") == "usage" else 1
