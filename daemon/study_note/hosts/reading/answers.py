"""What a turn's answer is when the model speaks again after a complete answer.

The later text takes the place of the earlier one only when that is plainly what happened.
Otherwise both are kept, since a passing remark must not push a lesson out.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from study_note.text.terms import terms

Merge = Callable[[str, str], str]

_SHORT_ANSWER = 200
_HOLDING_REPLY = 120
_PROMISES_MORE = re.compile(
    r"report back|let you know|\b(?:is|are|I am|I'm) (?:looking into|working on|waiting for)"
    r"|(?:^|\bI |\bI've |\bI have )(?:started|launched|running|waiting)\b"
    r"|\bI(?:'ll| will) (?:wait|update|get back|share|summari[sz]e)|稍[后等]|已在?后台|已启动",
    re.IGNORECASE,
)


def after_objection(earlier: str, later: str) -> str:
    """Merge two answers after the person or a hook asked for more.

    The later one replaces the earlier if it looks like a rewrite. Otherwise both are kept.
    """
    if 2 * len(later) < len(earlier):
        return _both(earlier, later)
    if len(earlier) <= _SHORT_ANSWER:
        return later
    subject = terms(earlier)
    is_about_the_same = 2 * len(subject & terms(later)) >= len(subject)
    return later if is_about_the_same else _both(earlier, later)


def after_waiting(earlier: str, later: str) -> str:
    """Merge two answers after the model went on by itself, as when background work ends.

    Both are kept, unless the earlier one only promised more and the later one replaces it.
    """
    if len(earlier) <= _HOLDING_REPLY and _PROMISES_MORE.search(earlier):
        return after_objection(earlier, later)
    return _both(earlier, later)


def after_prompt(prompt: str) -> Merge:
    """Choose the merge for what the person typed after a complete answer, in the same turn."""
    return _both if prompt.rstrip().endswith(("?", "？")) else after_objection


def _both(earlier: str, later: str) -> str:
    return later if later.startswith(earlier) else f"{earlier}\n\n{later}".strip()
