"""The `/note` words in a terminal: sent to the daemon, or carried out here if there is none."""

from __future__ import annotations

import json
import os
import sys

from study_note.service import client
from study_note.text.errors import StudyNoteError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def run(
    word: str,
    argument: str = "",
    *,
    session: str | None = None,
    log: str | None = None,
    as_json: bool = False,
) -> int:
    fields: dict[str, object] = {"via": "terminal", "wait": True}
    if session or log:
        from study_note.recorder.target import resolve

        fields |= resolve(session, log).address()
    elif thread := os.environ.get("CODEX_THREAD_ID"):  # typed in Codex, after a `!`
        from contextlib import suppress

        from study_note import endpoints
        from study_note.recorder.target import resolve

        fields = {"via": "codex", "host": "codex", "session": thread}
        fields |= {"endpoint": endpoints.describe("codex", os.environ)}
        with suppress(StudyNoteError):  # `off` must work even if the log cannot be found
            fields |= resolve(f"codex:{thread}", None).address()
    reply = ask(client.request(word, argument, **fields))
    if as_json:
        print(json.dumps({"ok": reply["ok"], "text": reply["text"], **reply["data"]}))
    else:
        print(reply["text"], file=sys.stdout if reply["ok"] else sys.stderr)
    return 0 if reply["ok"] else 2 if reply["data"].get("error") == "usage" else 1


def ask(message: dict[str, Any]) -> dict[str, Any]:
    try:
        return client.send(message)
    except client.NoDaemon:
        pass
    from study_note.recorder.alone import obey

    try:
        return obey(message)
    except StudyNoteError as error:
        if message["command"] != "off":
            raise
        return {"ok": True, "text": f"Recording is off.\n! {error}", "data": {"confirmed": True}}
