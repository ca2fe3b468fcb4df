"""What a turn's answer is when the model speaks again after a complete answer.

The later text takes the place of the earlier one only when that is plainly what happened.
Otherwise both are kept, since a passing remark must not push a lesson out.
"""

from __future__ import annotations

import re
from collections.abc import Callable

Merge = Callable[[str, str], str]

_SHORT_ANSWER = 200
_HOLDING_REPLY = 120
_PROMISES_MORE = re.compile(
    r"background|report back|\bwait|\b(?:started|launched|running|looking into|working on)\b"
    r"|let you know|后台|稍[后等]|正在|已启动",
    re.IGNORECASE,
)


def after_rejection(earlier: str, later: str) -> str:
    """A hook turned the answer down. The model then rewrites it, or only does a chore."""
    is_rewritten = 2 * len(later) >= len(earlier)
    return later if is_rewritten else _both(earlier, later)


def after_steering(earlier: str, later: str) -> str:
    """The person added to the question. A short answer is given anew, and a long one extended."""
    if len(earlier) <= _SHORT_ANSWER:
        return after_rejection(earlier, later)
    return _both(earlier, later)


def after_waiting(earlier: str, later: str) -> str:
    """Background work has ended, and the model was woken up."""
    if len(earlier) <= _HOLDING_REPLY and _PROMISES_MORE.search(earlier):
        return after_rejection(earlier, later)
    return _both(earlier, later)


def _both(earlier: str, later: str) -> str:
    return f"{earlier}\n\n{later}".strip()
