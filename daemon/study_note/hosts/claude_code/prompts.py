"""Telling what the human typed from everything else that Claude Code logs as the user's."""

from __future__ import annotations

import re

from study_note.hosts.jsonl import Record, text_of

_IDE_CONTEXT = re.compile(r"<(ide_\w+|system-reminder)>.*?</\1>\s*", re.S)
_PASTE_EDGE = re.compile(r'<pasted_content id="[^"]*">\n?|\n?</pasted_content id="[^"]*">')
_NOT_TYPED = ("<bash-", "<local-command-", "<task-notification>", "<command-name>")
_NOTE_COMMANDS = ("/note", "/study-note:note")


def typed_text(content: str | list[Record], origin: Record | None) -> str:
    """Return the question in a prompt; empty for a built-in command, a shell line or a notice."""
    if origin and origin.get("kind") != "human":
        return ""
    text = _PASTE_EDGE.sub("", _IDE_CONTEXT.sub("", text_of(content))).strip()
    # A built-in command leads with its name, a custom one with its message.
    if text.startswith("<command-message>") or (origin and text.startswith("<command-name>")):
        text = f"{tagged(text, 'command-name')} {tagged(text, 'command-args')}".strip()
    is_ours = text.partition(" ")[0] in _NOTE_COMMANDS
    return "" if is_ours or text.startswith(_NOT_TYPED) else text


def tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
