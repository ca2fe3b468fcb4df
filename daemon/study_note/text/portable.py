"""Respelling Markdown that models often write, and that renderers would show wrongly."""

from __future__ import annotations

import re

from study_note.text.formulas import formulas_in
from study_note.text.language import UNSPACED
from study_note.text.prose import masked

_BOLD = re.compile(r"(?<![*\\])\*\*(?![\s*])([^*\n]{1,300}?)(?<![\s\\])\*\*(?!\*)")
_OPENING, _CLOSING = "“‘「『《（【", "”’」』》）】：，。；！？、"
_UNDER_A_HEADER = re.compile(
    r"[ \t>]*+\|?+[ \t]*+:?-++:?[ \t]*+(?:\|[ \t]*+:?-++:?[ \t]*+)*+\|?+[ \t]*+"
)
_BAR = re.compile(r"(?<!\\)\|")


def respelt(text: str) -> str:
    return _with_whole_cells(_with_bold_that_closes(text))


def _with_bold_that_closes(text: str) -> str:
    """Mend bold such as `**注意：**这里`, which CommonMark leaves as stars.

    It takes no `**` that has punctuation on its inside and a letter on its outside.
    """
    if "**" not in text or not re.search(f"[{UNSPACED}]", text):
        return text
    pieces, position = [], 0
    for bold in _BOLD.finditer(masked(text, keep_formulas=True)):
        start, end = bold.span()
        before, words, after = (
            text[start - 1 : start],
            text[start + 2 : end - 2],
            text[end : end + 1],
        )
        opens, closes = not _clashes(before, words[0]), not _clashes(after, words[-1])
        if (opens and closes) or not re.search(f"[{UNSPACED}]", before + words + after):
            continue
        core = words.lstrip(_OPENING).rstrip(_CLOSING)
        if not core or re.search(f"[{_OPENING}]", core):  # so that no pair of brackets is parted
            core = words
        left, _, right = words.partition(core)
        left = left or " " * _clashes(before, core[0])
        right = right or " " * _clashes(after, core[-1])
        pieces += [text[position:start], f"{left}**{core}**{right}"]
        position = end
    return "".join([*pieces, text[position:]])


def _clashes(outside: str, inside: str) -> bool:
    return outside.isalnum() and not inside.isalnum()


def _with_whole_cells(text: str) -> str:
    """Write the bars in a table's formulas as commands, so that `$P(A|B)$` stays in one cell."""
    if "$" not in text or "|" not in text:
        return text
    lines, visible = text.split("\n"), masked(text).split("\n")
    for number, line in enumerate(visible):
        if number and "|" in line and _UNDER_A_HEADER.fullmatch(line):
            row = number - 1
            while row < len(lines) and "|" in visible[row]:
                has_too_many = _count_cells(lines[row]) > _count_cells(line)
                lines[row] = _with_named_bars(lines[row], visible[row], bare_too=has_too_many)
                row += 1
    return "\n".join(lines)


def _count_cells(row: str) -> int:
    return len(_BAR.split(row.strip(" \t>").removeprefix("|").removesuffix("|")))


def _with_named_bars(row: str, visible: str, *, bare_too: bool) -> str:
    for found in reversed(list(formulas_in(visible))):
        latex = row[found.start(1) : found.end(1)]
        if _BAR.search(latex) and not bare_too:
            continue  # two cells, each with one dollar
        # `\|` is a norm's double bar, unless it stands alone: then it is the table's escape.
        latex = re.sub(r"\(([^()|]+)\\\|([^()|]+)\)", r"(\1|\2)", latex)
        latex = latex.replace(r"\|", r"\Vert{}" if latex.count(r"\|") % 2 == 0 else "|")
        row = row[: found.start(1)] + latex.replace("|", r"\vert{}") + row[found.end(1) :]
    return row
