"""Telling what the person typed from what Gemini CLI logs in the user's role."""

from __future__ import annotations

import re

from study_note.hosts.reading.jsonl import Record, text_of
from study_note.hosts.reading.questions import stand_in, without_injected

_NOT_TYPED = (
    *("<session_context>", "<state_snapshot>", "I ran the following shell command:", "/note "),
    *("System: Please continue", "System: Potential loop detected", "[System: You "),
    *("Here is the user's editor context", "Here is a summary of changes in the user's editor"),
    *("Background execution update:", "### [System Note:", "User steering update:"),
)
_REFERENCED = re.compile(r"^--- Content from referenced (?:files|context) ---$", re.M)
_STEERING = re.compile(r"User steering update:\n<user_input>(.*?)</user_input>", re.S)


def question_in(message: Record) -> str:
    """Return the typed words, or a stand-in for what was sent; empty if the host wrote it all."""
    parts = parts_of(message.get("displayContent") or message["content"])
    if any("functionResponse" in part for part in parts):
        return ""
    typed = [part for part in parts if not part.get("text", "").lstrip().startswith(_NOT_TYPED)]
    if text := without_injected(_REFERENCED.split(text_in(typed))[0]):
        return text
    return stand_in() if any("inlineData" in part or "fileData" in part for part in parts) else ""


def steering_in(message: Record) -> str:
    """Return what the person typed while a tool ran."""
    found = (_STEERING.match(part.get("text", "")) for part in parts_of(message["content"]))
    return text_of("\n\n".join(match[1].strip() for match in found if match))


def calls_in(message: Record) -> list[Record]:
    """List a model's tool calls. A snapshot may have them among the parts of its content."""
    parts = parts_of(message["content"])
    return message.get("toolCalls") or [p["functionCall"] for p in parts if "functionCall" in p]


def text_in(content: str | list[Record]) -> str:
    parts = parts_of(content)
    return text_of("".join(part.get("text", "") for part in parts if not part.get("thought")))


def parts_of(content: str | list[Record]) -> list[Record]:
    return [{"text": content}] if isinstance(content, str) else content
