"""Leaving out what Codex's IDE extension and desktop app add to a message, and then hide."""

from __future__ import annotations

import re

from study_note.hosts.jsonl import Record, text_of
from study_note.text.prose import remove_from_prose

_ADDED_CONTEXT = re.compile(
    r"\A[#<].*^## My request for Codex:"
    r"|\A# (?:Context from my IDE|Files mentioned|Response annotations).*^## My request:",
    re.MULTILINE | re.DOTALL,
)
_HIDDEN_IN_ANSWERS = re.compile(
    r"<oai-mem-citation>(?s:.*?)</oai-mem-citation>"
    r"|^::[a-z][\w-]*\{.*\}[ \t]*$\n?"  # directives for the app, such as ::git-commit{...}
    r"| ?:{1,2}codex-[\w-]+(?:\[[^\]\n]*\])?\{[^}\n]*\}"
    r"|【[^【】†\n]*†[^【】\n]*】|\ue200[^\ue200\ue201\n]*\ue201"  # citations
    r"|^</?proposed_plan>$\n?",
    re.MULTILINE,
)


def typed_text(content: str | list[Record]) -> str:
    return _ADDED_CONTEXT.sub("", text_of(content)).strip()


def shown_text(content: str | list[Record]) -> str:
    return remove_from_prose(_HIDDEN_IN_ANSWERS, text_of(content, "Text"))
