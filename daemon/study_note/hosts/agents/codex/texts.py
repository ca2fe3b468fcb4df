"""Leaving out what Codex's IDE extension and desktop app add to a message, and then hide."""

from __future__ import annotations

import re

from study_note.hosts.reading.jsonl import Record, text_of
from study_note.hosts.reading.questions import stand_in, without_injected
from study_note.text.prose import remove_from_prose

_ADDED_CONTEXT = re.compile(
    r"\A[#<].*^## My request for Codex:"
    r"|\A# (?:Context from my IDE|Files mentioned|Response annotations).*^## My request:",
    re.MULTILINE | re.DOTALL,
)
_INSTRUCTIONS = re.compile(
    r"\A# AGENTS\.md instructions.*?</INSTRUCTIONS>|\A<skill>\s*<name>.*?</skill>"
    r"|\A<permissions instructions>.*?</permissions instructions>|\A<user_action>.*?</user_action>"
    r"|<(codex_internal_context|codex_delegation|external_codex_\w+)[ >].*?</\1>",
    re.DOTALL,
)
_MENTIONED_FILE = re.compile(r"^## ([^\n:]+): (?:/|[A-Za-z]:)", re.MULTILINE)
_HIDDEN_IN_ANSWERS = re.compile(
    r"<oai-mem-citation>(?s:.*?)</oai-mem-citation>"
    r"|^::[a-z][\w-]*\{.*\}[ \t]*$\n?"  # directives for the app, such as ::git-commit{...}
    r"| ?:{1,2}codex-[\w-]+(?:\[[^\]\n]*\])?\{[^}\n]*\}"
    r"|【[^【】†\n]*†[^【】\n]*】|\ue200[^\ue200\ue201\n]*\ue201"  # citations
    r"|^</?proposed_plan>$\n?",
    re.MULTILINE,
)


def question_in(content: str | list[Record], *, has_images: bool) -> str:
    """Return the typed words, or a stand-in for what was sent; empty if Codex wrote it all."""
    text = text_of(content)
    request = _ADDED_CONTEXT.sub("", text).strip()
    if typed := without_injected(_INSTRUCTIONS.sub("", request)):
        return typed
    parts = [] if isinstance(content, str) else [p for p in content if p["type"] != "text"]
    if skills := [f"${part['name']}" for part in parts if part["type"] == "skill"]:
        return text_of(" ".join(skills))
    if has_images or any("image" in part["type"].lower() for part in parts):
        return stand_in("image")
    if parts or (text and not request):
        return stand_in(paths=_MENTIONED_FILE.findall(text.partition("# Files mentioned")[2]))
    return ""


def shown_text(content: str | list[Record]) -> str:
    return remove_from_prose(_HIDDEN_IN_ANSWERS, text_of(content, "Text"))
