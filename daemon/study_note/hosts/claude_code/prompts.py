"""Telling what the human typed and saw from everything else that Claude Code logs."""

from __future__ import annotations

import re

from study_note.hosts.jsonl import Record, text_of
from study_note.text.prose import remove_from_prose

INTERRUPTION = "[Request interrupted by user"

_ADDED_CONTEXT = re.compile(
    r"<(ide_\w+|system-reminder|browser_instruction|uploaded_files|user-prompt-submit-hook)>"
    r".*?</\1>\s*",
    re.S,
)
_PASTE_EDGE = re.compile(r'<pasted_content id="[^"]*">\n?|\n?</pasted_content id="[^"]*">')
_NOT_TYPED = ("<bash-", "<local-command-", "<task-notification>", "<command-name>", INTERRUPTION)
_NOTE_COMMANDS = ("/note", "/study-note:note")
_HIDDEN_IN_ANSWERS = re.compile(
    r"</?cc[-_]?memory(?=[\s/>])[^>]{0,1024}>"
    r"|<(system-reminder|commit_analysis|function_analysis|pr_analysis)>.*?</\1>\n?",
    re.S | re.I,
)


def typed_text(content: str | list[Record], origin: Record | None) -> str:
    """Return the question in a prompt; empty for a built-in command, a shell line or a notice."""
    if origin and origin.get("kind") != "human":
        return ""
    # An IDE can put a command's output, or an interruption, into the next prompt's record.
    texts = (_typed_in(block, has_origin=bool(origin)) for block in text_blocks(content))
    return "\n\n".join(filter(None, texts))


def text_blocks(content: str | list[Record]) -> list[str]:
    return [text_of(content)] if isinstance(content, str) else [text_of([b]) for b in content]


def shown_text(answer: str) -> str:
    return remove_from_prose(_HIDDEN_IN_ANSWERS, text_of(answer))


def tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _typed_in(block: str, *, has_origin: bool) -> str:
    text = _PASTE_EDGE.sub("", remove_from_prose(_ADDED_CONTEXT, block)).strip()
    # A built-in command leads with its name, a custom one with its message.
    if text.startswith("<command-message>") or (has_origin and text.startswith("<command-name>")):
        text = f"{tagged(text, 'command-name')} {tagged(text, 'command-args')}".strip()
    is_ours = text.partition(" ")[0] in _NOTE_COMMANDS
    return "" if is_ours or text.startswith(_NOT_TYPED) else text
