"""The ability to take note commands from a host's hook: one JSON event in, and one out."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Literal

    Stage = Literal["starts", "starts_after_clear", "is_cleared", "goes_on", ""]


class Hook:
    """Translates a host's hook events and our replies to them.

    A hook runs while the person waits, so its module must import nothing slow.
    """

    via: str  # what `status` names as the source of consent

    def event_in(self, data: bytes) -> dict[str, Any]:
        """Decode what a hook was given, with any byte-order mark. Raises `ValueError`."""
        event: dict[str, Any] = json.loads(data)
        return event

    def typed(self, event: dict[str, Any]) -> str | None:
        """Return the words after `note`, or None if the event is no note command."""
        is_about_session = event.get("hook_event_name") in ("SessionStart", "SessionEnd")
        return None if is_about_session else event.get("command_args") or ""

    def stage(self, event: dict[str, Any]) -> Stage:
        """Return the stage of the conversation that an event other than a command shows, or ""."""
        if event.get("hook_event_name") == "SessionStart":
            return "starts_after_clear" if event.get("source") == "clear" else "starts"
        if event.get("hook_event_name") == "SessionEnd" and event.get("reason") == "clear":
            return "is_cleared"
        return ""

    def is_ours(self, event: dict[str, Any]) -> bool:
        """Whether the event comes from this host. One host may run another's hooks."""
        return True

    def endpoint(self, environment: Mapping[str, str], event: dict[str, Any]) -> str:
        """Describe where the host sends its requests, for its login to compare later."""
        return ""

    def address(self, event: dict[str, Any]) -> dict[str, Any]:
        """Return the fields that name the conversation on the control socket."""
        return {
            "session": event["session_id"],
            "log": event.get("transcript_path") or "",
            "subagent": bool(event.get("agent_id")),
            "folder": event.get("cwd") or "",
        }

    def output(self, reply: str) -> dict[str, object]:
        """Have the host show a reply, and keep the command from its model."""
        return {"decision": "block", "reason": reply}

    def notice(self, text: str) -> dict[str, object]:
        """Have the host show a line to the person alone, and go on."""
        return {"systemMessage": text}


def command_in(prompt: str) -> str | None:
    """Return what follows `note` if a prompt is a note command, and None if it is not."""
    prompt = prompt.strip()
    if "note" not in prompt[:5].lower():
        return None
    import re

    from study_note.domain.commands import TYPED

    marked = "|".join(command.word for command in TYPED)
    bare = "|".join(command.word + command.bare_argument for command in TYPED)
    pattern = rf"[/#$](?i:note(?: +(?P<marked>(?:{marked})\b.*))?)|note(?: +(?P<bare>{bare}))?"
    if not (command := re.fullmatch(pattern, prompt)):
        return None
    return command["marked"] or command["bare"] or ""
