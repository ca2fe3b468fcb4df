"""Cursor's hook, which runs for every prompt."""

from __future__ import annotations

from study_note.hosts.agents.cursor import HOST
from study_note.hosts.contracts.hook import Hook, command_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from study_note.hosts.contracts.hook import Stage


class CursorHook(Hook):
    via = "cursor"

    def typed(self, event: dict[str, Any]) -> str | None:
        return command_in(event["prompt"])

    def stage(self, event: dict[str, Any]) -> Stage:
        return "goes_on"

    def address(self, event: dict[str, Any]) -> dict[str, Any]:
        """Return the fields that name the conversation.

        The event seldom has the transcript's path. A placeholder is then sent, and the source finds
        the file by its id.
        """
        session, roots = event["conversation_id"], event.get("workspace_roots") or [""]
        expected = f"{HOST.home_for(None)}/projects/unknown/agent-transcripts/{session}.jsonl"
        log = event.get("transcript_path") or expected
        return {"session": session, "log": log, "folder": roots[0] if len(roots) == 1 else ""}

    def output(self, reply: str) -> dict[str, object]:
        return {"continue": False, "user_message": reply}

    def notice(self, text: str) -> dict[str, object]:
        return {"continue": True, "user_message": text}
