"""The `/note` words in a terminal: sent to the daemon, or carried out here if there is none."""

from __future__ import annotations

import json
import os
import sys

from study_note.hosts import every_host
from study_note.service import client
from study_note.text.errors import FORESEEN, StudyNoteError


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
            fields |= _address(session, log)
        else:
            fields = _from_a_hosts_shell() or fields
        reply = ask(client.request(word, argument, **fields))
    except FORESEEN as error:
        if as_json:  # as for a command that the daemon refuses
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


def ask(message: client.Line) -> client.Line:
    try:
        return client.send(message)
    except client.NoDaemon:
        pass
    from study_note.control.local import obey

    return obey(message)


def _address(session: str | None, log: str | None) -> dict[str, str | bool]:
    from study_note.app.recording.lookup import resolve
    from study_note.config.places import Places

    return resolve(Places(), session, log).address()


def _from_a_hosts_shell() -> dict[str, object]:
    """Name the conversation whose host has run this command, if any has."""
    for host in every_host():
        if session := os.environ.get(host.session_variable):
            fields: dict[str, object] = {"via": host.name, "host": host.name, "session": session}
            if host.offers("hook"):
                fields["endpoint"] = host.load("hook")().endpoint(os.environ, {})
            try:
                return fields | _address(f"{host.name}:{session}", None)
            except StudyNoteError:  # `off` must work even if the log cannot be found
                return fields
    return {}
