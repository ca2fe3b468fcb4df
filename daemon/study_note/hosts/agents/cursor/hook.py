"""Cursor's hook, which runs for every prompt."""

from __future__ import annotations

import os

from study_note.hosts.agents.cursor import HOST
from study_note.hosts.contracts.hook import Hook, command_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from study_note.hosts.contracts.hook import Stage


class CursorHook(Hook):
    via = "cursor"

    def event_in(self, data: bytes) -> dict[str, Any]:
        """Decode an event, from its own file if it may have been garbled on the way.

        On Windows, Cursor has PowerShell pipe that file to us, which adds a byte-order mark.
        PowerShell 5 reads it in the legacy code page, and can lose a quote after Chinese text.
        """
        text = data.removeprefix(b"\xef\xbb\xbf")
        return super().event_in(data if text == data or text.isascii() else _original_of(data))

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
        folder = _as_a_path(roots[0]) if len(roots) == 1 else ""
        return {"session": session, "log": _as_a_path(log), "folder": folder}

    def output(self, reply: str) -> dict[str, object]:
        return {"continue": False, "user_message": reply}

    def notice(self, text: str) -> dict[str, object]:
        return {"continue": True, "user_message": text}


def _as_a_path(text: str) -> str:
    """Drop the slash that Cursor puts before a drive, as in `/c:/Users`."""
    return text[1:] if text[:1] == "/" and text[2:4] == ":/" else text


def _original_of(garbled: bytes) -> bytes:
    """Find the file that an event was read from, by the ids in it. With none, keep the event."""
    import glob
    import re

    from study_note.system.files import read_bytes

    names = rb'"(?:conversation_id|generation_id|hook_event_name)": ?"[\w-]+"'
    ids, folder = re.findall(names, garbled), os.environ.get("TEMP")
    for name in glob.glob("cursor-hook-payload-*.json", root_dir=folder) if ids and folder else ():
        try:
            original = read_bytes(f"{folder}/{name}")
        except OSError:  # another hook's, which has ended
            continue
        if re.findall(names, original) == ids:
            return original
    return garbled
