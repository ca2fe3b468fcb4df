"""Changing the prose of a Markdown text while its code stays as it is."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

MASK = "\ufdd0"  # a non-character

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
    if not (unwanted := pattern.search(text)):
        return text.strip()
    next_code = re.compile(_CODE, re.MULTILINE).search
    pieces, kept_from, code = [], 0, next_code(text)
    while unwanted:
        if code and code.start() < unwanted.start():
            position = code.end()
        else:
            pieces.append(text[kept_from : unwanted.start()])
            kept_from = position = unwanted.end()
        if code and code.start() < position:
            code = next_code(text, position)
        if unwanted.start() < position:
            unwanted = pattern.search(text, position)
    return "".join([*pieces, text[kept_from:]]).strip()


def formula_blocks(text: str, *, with_blank_lines: bool = False) -> Iterator[tuple[int, int]]:
    """Yield the first and the last line of each `$$` formula that has several.

    Two stray `$$` can look like one, so a blank line rules a formula out unless it is allowed.
    """
    line = position = 0
    for found in re.finditer(r"(?s)(?<!\\)\$\$.*?\$\$", masked(text) if "$$" in text else ""):
        line, position = line + text.count("\n", position, found.start()), found.start()
        may_be_blank = with_blank_lines and found[0].startswith("$$\n")
        if "\n" in found[0] and (may_be_blank or not re.search(r"\n[ \t>]*\n", found[0])):
            yield line, line + found[0].count("\n")


def masked(text: str, *, keep_formulas: bool = False) -> str:
    """Replace each character of code with `MASK`, so that a search matches only prose.

    With `keep_formulas`, formulas are masked too. Line ends stay where they are.
    """
    kept = f"{_CODE}|{_FORMULA}" if keep_formulas else _CODE
    return re.sub(kept, lambda code: re.sub(".", MASK, code[0]), text, flags=re.MULTILINE)
