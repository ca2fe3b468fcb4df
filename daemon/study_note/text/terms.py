"""The words that say what a text is about, in English and in unspaced Chinese."""

from __future__ import annotations

import re

from study_note.text.language import HAN

_FILLER = """
    about after again also an and another any are as at be because been before between but by
    can could did difference do does each example explain for from get give has have how if in
    into is it its just like make me mean more most my need no not of on one only or other
    please same should show so some such tell than that the their them then there these they
    this those to use used using was way we were what when where which while who why will with
    work would you your
"""
_COMMON = frozenset(_FILLER.split())
_COMMON_CHINESE = re.compile(
    "为什么|什么|怎么样?|如何|可以|解释|一下|一个|例子|区别|这个|那个|[的了是吗呢和与在有请它这那我你]"
)


def terms(text: str) -> set[str]:
    """Return English words without their plural `s`, and Chinese in pairs of characters."""
    words = re.findall(rf"[^\W_{HAN}]{{2,}}", text.casefold())
    found = {w.removesuffix("s") if len(w) > 3 else w for w in words if w not in _COMMON} - _COMMON
    for run in re.findall(f"[{HAN}]+", _COMMON_CHINESE.sub(" ", text)):
        found.update(run[i : i + 2] for i in range(max(len(run) - 1, 1)))
    return found
