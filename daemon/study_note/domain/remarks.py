"""The note model's own words in a text: `<added>a reason</added>`, or `<doubt>why</doubt>`."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from study_note.domain.values import Decision
from study_note.text.prose import in_prose

ADDED, DOUBT = "added", "doubt"
PROSE_FIELDS = (
    *("question", "conclusion", "explanation", "example"),
    *("misconception", "understanding"),
)

_TAG = re.compile(r"<(/?)(added|doubt)>")
_OPEN, _CLOSE = "\ufdd2", "\ufdd3"  # non-characters, which stand for the tags that are not code
# A remark that is never closed ends with its paragraph.
_REMARK = re.compile(
    rf"{_OPEN}(added|doubt)(?:([^{_OPEN}{_CLOSE}]*+){_CLOSE}|((?:(?!\n\n)[^{_OPEN}])*+))"
)
_ADDED_LINES = re.compile(r"^([ \t]*)<added>(\s*+)((?:(?!</?added>).)*+)</added>", re.M | re.S)
_OTHER_MARKUP = re.compile(r"</(?!added>|doubt>)\w+>")


def rewritten(text: str, change: Callable[[str, str], str]) -> str:
    """Replace each remark with `change(kind, its words)`."""
    if not _TAG.search(text):
        return text

    def stand_in(tag: re.Match[str]) -> str:
        return _CLOSE if tag[1] else _OPEN + tag[2]

    def changed(remark: re.Match[str]) -> str:
        words = (remark[2] or remark[3] or "").strip()
        return change(remark[1], words) if words else ""

    text = in_prose(re.sub(f"[{_OPEN}{_CLOSE}]", "", text), lambda prose: _TAG.sub(stand_in, prose))
    if not _OTHER_MARKUP.search(text):  # in XML, a line may really begin with such a tag
        text = _ADDED_LINES.sub(rf"\1\2{_OPEN}{ADDED}\3{_CLOSE}", text)
    return _REMARK.sub(changed, text).replace(_CLOSE, "")


def tagged(kind: str, words: str) -> str:
    return f"<{kind}>{words}</{kind}>"


def unmarked(text: str) -> str:
    """Remove the note model's remarks, leaving only what is attributed to the answer."""
    return rewritten(text, lambda *_: "")


def without_tags(text: str) -> str:
    return rewritten(text, lambda _, words: words)


def additions_in(text: str) -> list[str]:
    found: list[str] = []

    def collect(kind: str, words: str) -> str:
        if kind == ADDED:
            found.append(words)
        return ""

    rewritten(text, collect)
    return found


def in_every_text(decision: Decision, change: Callable[[str], str]) -> Decision:
    prose: dict[str, Any] = {name: change(getattr(decision, name)) for name in PROSE_FIELDS}
    cards = (replace(c, front=change(c.front), back=change(c.back)) for c in decision.cards)
    open_questions = tuple(map(change, decision.open_questions))
    return replace(decision, **prose, cards=tuple(cards), open_questions=open_questions)
