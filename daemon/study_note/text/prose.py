"""Changing the prose of a Markdown text while its code stays as it is."""

from __future__ import annotations

import re
from collections.abc import Callable

_CODE = (
    r"^[ \t>]*+(?:[-*+] |\d{1,9}[.)] )?(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)"
    r"(?s:.*?)(?:^[ \t>]*+(?P=fence)|\Z)"
    r"|(?<![`\\])(?P<ticks>`++)(?:[^\n]|\n(?!\n))+?(?<!`)(?P=ticks)(?!`)"
)
_FORMULA = r"\$\$[^$]++\$\$|\$(?=\S)[^$\n]++(?<=\S)\$(?!\d)"


def in_prose(text: str, change: Callable[[str], str], *, keep_formulas: bool = False) -> str:
    """Apply `change` to each stretch of text between code spans and code blocks."""
    kept = f"{_CODE}|{_FORMULA}" if keep_formulas else _CODE
    pieces, position = [], 0
    for match in re.finditer(kept, text, re.MULTILINE):
        pieces += [change(text[position : match.start()]), match[0]]
        position = match.end()
    return "".join([*pieces, change(text[position:])])


def remove_from_prose(pattern: re.Pattern[str], text: str) -> str:
    """Remove each match that does not begin inside code."""
    pieces, kept_from, position = [], 0, 0
    while unwanted := pattern.search(text, position):
        code = re.compile(_CODE, re.MULTILINE).search(text, position)
        if code and code.start() < unwanted.start():
            position = code.end()
        else:
            pieces.append(text[kept_from : unwanted.start()])
            kept_from = position = unwanted.end()
    return "".join([*pieces, text[kept_from:]]).strip()
