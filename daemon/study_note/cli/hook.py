"""`study-note hook HOST`: answers a note command that was typed in a host, with no model call.

It also tells a conversation that starts whether it is being recorded, if that could be a surprise.
"""

from __future__ import annotations

import json
import os
import sys

from study_note.cli.note import ask
from study_note.config import folders
from study_note.hosts import host_named
from study_note.hosts.contracts.hook import Hook
from study_note.service import client
from study_note.text.errors import FORESEEN, StudyNoteError, UsageError, explain
from study_note.text.messages import Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def answer(name: str) -> int:
    host = host_named(name)
    if not host.offers("hook"):
        raise UsageError("hook.none", host=name)
    hook: Hook = host.load("hook")()
    typed: str | None = ""
    try:
        event = json.loads(sys.stdin.buffer.read())
        if not hook.is_ours(event):
            return 0
        typed = hook.typed(event)
        fields = {"host": name, "via": hook.via, **hook.address(event)}
    except (ValueError, KeyError, TypeError, AttributeError):
        if typed is None:  # a prompt that is no command must never be held up
            return 0
        raise StudyNoteError("hook.bad_event", host=name) from None
    if typed is not None:
        print(json.dumps(hook.output(_reply(hook, event, fields, typed))))
    elif notice := _notice(hook, event, fields):
        print(json.dumps(hook.notice(notice)))
    return 0


def _reply(hook: Hook, event: dict[str, Any], fields: dict[str, Any], typed: str) -> str:
    word, argument = [*typed.split(maxsplit=1), "", ""][:2]
    try:
        endpoint = hook.endpoint(os.environ, event)
        request = client.request(word.lower() or "status", argument, endpoint=endpoint, **fields)
        return str(ask(request)["text"])
    except Exception as error:  # an unanswered command would go to the model
        return _words(explain(error))


def _notice(hook: Hook, event: dict[str, Any], fields: dict[str, Any]) -> str:
    stage, state = hook.stage(event), folders.own("STATE")
    was_recorded = False
    if stage in ("is_cleared", "starts_after_clear"):
        from study_note.state import switch

        place = f"{fields['host']}:{fields['folder']!a}"
        if stage == "is_cleared":
            switch.note_clearing(state, f"{fields['host']}:{fields['session']}", place)
            return ""
        was_recorded = switch.follows_a_recording(state, place)
    greeting = _greeting(hook, event, fields, os.path.join(state, folders.RULES)) if stage else ""
    return greeting or (_words(Message("cleared.stopped")) if was_recorded else "")


def _greeting(hook: Hook, event: dict[str, Any], fields: dict[str, Any], rules: str) -> str:
    if not os.path.isdir(rules):
        return ""
    from study_note.state.rules import Rules

    if not Rules(rules).over(fields["folder"], fields["host"]):
        return ""
    argument = "once" if hook.stage(event) == "goes_on" else ""
    request = client.request(
        "_start", argument, endpoint=hook.endpoint(os.environ, event), **fields
    )
    try:
        return str(ask(request)["text"])
    except FORESEEN:  # the daemon will go by the log, so the person must still be told
        return "" if argument else _words(Message("always.may_be_recorded"))


def _words(message: Message) -> str:
    from study_note.cli.output import words

    return words(message)
