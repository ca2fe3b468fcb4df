"""Answering the events that a host gives to `study-note hook` and `study-note status-line`.

A note command gets its reply, with no model call. A conversation that starts is told whether it is
being recorded, if that could be a surprise.
"""

from __future__ import annotations

import json
import os

from study_note.config import folders
from study_note.control.delivery import ask_daemon, deliver
from study_note.domain.commands import COMMANDS
from study_note.hosts import host_named
from study_note.service import client
from study_note.text.errors import FORESEEN, StudyNoteError, UsageError, explain
from study_note.text.messages import Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from study_note.hosts.contracts.hook import Hook


def answer(name: str, data: bytes) -> str | None:
    """Return what a hook prints for its host, if anything."""
    host = host_named(name)
    if not host.offers("hook"):
        raise UsageError("hook.none", host=name)
    hook = host.load("hook")()
    typed: str | None = ""
    try:
        event = hook.event_in(data)
        if not hook.is_ours(event):
            return None
        typed = hook.typed(event)
        fields = {"host": name, "via": hook.via, **hook.address(event)}
    except (ValueError, KeyError, TypeError, AttributeError):
        if typed is None:  # a prompt that is no command must never be held up
            return None
        raise StudyNoteError("hook.bad_event", host=name) from None
    if typed is not None:
        return json.dumps(hook.output(_reply(hook, event, fields, typed)))
    notice = _notice(hook, event, fields)
    return json.dumps(hook.notice(notice)) if notice else None


def status_line(host: str, data: bytes) -> str | None:
    """Return the text of a host's status line, or None if the conversation is not recorded.

    Hosts call this very often, so without consent it costs only two `stat` calls.
    """
    from study_note.state.switch import has_consent

    try:
        session = json.loads(data)["session_id"]
    except (ValueError, KeyError, TypeError):
        raise StudyNoteError("hook.bad_event", host=host) from None
    if not has_consent(os.path.join(folders.own("STATE"), folders.CONSENT), f"{host}:{session}"):
        return None
    try:
        return str(ask_daemon("_line", host=host, session=session)["text"])
    except (client.NoDaemon, client.NoAnswer):
        return _words(Message("line.no_daemon"))


def _reply(hook: Hook, event: dict[str, Any], fields: dict[str, Any], typed: str) -> str:
    word, argument = [*typed.split(maxsplit=1), "", ""][:2]
    word = word.lower() or "status"
    try:
        endpoint = hook.endpoint(os.environ, event) if _may_give_consent(word) else ""
        return str(deliver(word, argument, endpoint=endpoint, **fields)["text"])
    except Exception as error:  # an unanswered command would go to the model
        return _words(explain(error))


def _may_give_consent(word: str) -> bool:
    """Only then is the host's endpoint needed, and finding that takes a tenth of a hook's time."""
    if not (command := COMMANDS.get(word)):
        return False
    rules = os.path.join(folders.own("STATE"), folders.RULES)
    return command.gives_consent or (command.applies_rules and os.path.isdir(rules))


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
    endpoint = hook.endpoint(os.environ, event)
    try:
        return str(deliver("_start", argument, endpoint=endpoint, **fields)["text"])
    except FORESEEN:  # the daemon will still record it, so the person must be told
        return "" if argument else _words(Message("always.may_be_recorded"))


def _words(message: Message) -> str:
    from study_note.config import language
    from study_note.text.display import shown

    return shown(message.words(language.chosen()))
