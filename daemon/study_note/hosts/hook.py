"""The ability to take note commands from a host's hook: one JSON event in, and one out."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


class Hook:
    """It runs while a person waits, so its module must import nothing slow."""

    via: str  # what `status` names as the source of consent

    def typed(self, event: dict[str, Any]) -> str | None:
        """Return the words after `note`, or None if the event is no note command."""
        raise NotImplementedError

    def endpoint(self, environment: Mapping[str, str]) -> str:
        """Describe where the host sends its requests, for its login to compare later."""
        return ""

    def address(self, event: dict[str, Any]) -> dict[str, object]:
        """Return the fields that name the conversation on the control socket."""
        return {
            "session": event["session_id"],
            "log": event.get("transcript_path") or "",
            "subagent": bool(event.get("agent_id")),
        }

    def output(self, reply: str) -> dict[str, object]:
        """Have the host show a reply, and keep the command from its model."""
        return {"decision": "block", "reason": reply}
