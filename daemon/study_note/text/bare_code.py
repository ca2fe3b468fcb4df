"""Marking code that was written with no fence or backticks, so that Markdown leaves it alone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto

from study_note.text.prose import MASK, masked

_ENDS = 100  # a long line is judged by so many characters at each end
_NAME = r"[A-Za-z_][\w.]*+"
_TARGET = rf"{_NAME}(?:\[[^\]\n]*\][\w.]*+)*+"
_STATEMENT = re.compile(
    "|".join(
        (
            rf"(?:async )?(?:def|class|function|func|fn|struct|enum|interface) {_NAME}.*[:{{}};]$",
            rf"(?:async )?(?:def|function|func|fn) {_NAME}\(",
            r"(?:if|elif|for|while|with|except|switch|match|case) .*[=<>()\[_].*[:{]$",
            r"for [\w, ]+ in \S+:$|(?:if|elif|while|except) (?:not )?\S+:$|(?:else|try|finally):$",
            rf"import [\w., ]*\w$|import .*['\"];?$|from [\w.]+ import |@{_NAME}(?:\(.*\))?$",
            rf"(?:(?:const|let|var|export|local) )?{_TARGET}(?:, ?{_TARGET})*+(?:: \S+)? ?"
            r"(?:[-+*/|&%:]|//|\*\*)?= ?[^=\s]|[a-z]\w* <- ",
            rf"(?:await |new )?{_NAME}!?\(.*[)(,];?(?:\s+(?:#|//).*)?$",
            r"(?:return|yield|raise|assert)\b.*[=*(\[_]",
            r".*[=(*<].*;(?:\s*//.*)?$|.*[)=] ?\{$|[})\]]+[;,]?$|\} ?(?:else|catch)\b",
            r"#(?:include|define|ifn?def|endif|pragma)\b|#!/|>>> |\$ [a-z./]|(?:SELECT|INSERT) \S",
            r'Traceback \(most recent|File "[^"]+", line \d',
            r"(?:sudo|pip3?|npm|npx|apt|apt-get|brew|git|docker|kubectl|python3?|cargo|cd|ls|rm"
            r"|grep|curl|chmod|mkdir|echo) (?!is |are |can )[^,]*[^.,:?!]$",
        )
    ),
    re.ASCII,
)
_COMMENT = re.compile(r"(?:#|//)(?: |$)")
_MARKDOWN = re.compile(r"[-*+>] |\d+[.)] |\||#{2,6} |\*\*")
_QUOTED = re.compile(r""""[^"\n]*"|(?<![A-Za-z]{2})'[^'\n]*'""")
_TRAILING_COMMENT = re.compile(r"\s(?:#|//) .*")
_SENTENCE = re.compile(r"[.?]$|[^\0-\u2fff]|\\[A-Za-z(\[]|(?:\b[a-z]+,? ){6}")
_CHANGED_BY_MARKDOWN = re.compile(r"[*_\\#<\[~]")
_DISPLAY_FORMULA = re.compile(r"^[ \t]*\\\[(?:(?!\\\[).)*?\\\]", re.M | re.S)
_OPERAND = r"(?:[\w.^/]|\([^()\s]*\)|\[[^\[\]\s]*\]|\{[^{}\s]*\})++"
_IN_A_SENTENCE = re.compile(
    r"""(?P<code>(?<![\w"'])[rb]?(?P<quote>["'])(?=[^"'\n]*\\[^\w\s])[^"'\n]{1,200}(?P=quote))"""
    r"|\\\(.{1,500}?\\\)|\\\[(?s:.{1,4000}?)\\\]|://\S+|\]\([^)\s]*\)"  # formulas and addresses
    r"|(?<![\w*])(?P<stars>\*{1,3})[^\s*][^*\n]*(?<=\S)(?P=stars)"  # emphasis
    rf"|(?<![\w.^/*)\]}}])(?P<word>(?=[\w./]*__[a-z]\w*__){_OPERAND}"
    rf"|{_OPERAND}(?:\*\*?{_OPERAND})++(?!\*))",
    re.ASCII,
)


class _Line(Enum):
    BLANK = auto()
    PROSE = auto()  # or anything that is already marked
    PLAIN = auto()  # no sentence and no statement, so its neighbours decide
    COMMENT = auto()  # or a heading
    CODE = auto()


def marked(text: str) -> str:
    """Fence each run of lines that is plainly code, and put backticks around code in a sentence.

    Nothing is removed, and what is already marked as code or a formula stays as it is.
    """
    lines = text.split("\n")
    for first, end in reversed(list(_runs(lines, _kinds(text)))):
        lines[first] = f"```\n{lines[first]}"
        lines[end - 1] += "\n```"
    return _with_spans("\n".join(lines))


def _kinds(text: str) -> list[_Line]:
    visible = masked(text, keep_formulas=True)
    visible = _DISPLAY_FORMULA.sub(lambda formula: re.sub(".", MASK, formula[0]), visible)
    return list(map(_kind_of, visible.split("\n")))


def _kind_of(line: str) -> _Line:
    if not (words := line.strip()):
        return _Line.BLANK
    if len(words) > 2 * _ENDS:
        words = words[:_ENDS] + words[-_ENDS:]
    if _MARKDOWN.match(words) or words.startswith(MASK):
        return _Line.PROSE
    if _COMMENT.match(words):
        return _Line.COMMENT
    if _SENTENCE.search(_TRAILING_COMMENT.sub("", _QUOTED.sub('""', words))):
        return _Line.PROSE
    if _STATEMENT.match(words):
        return _Line.CODE
    return _Line.PROSE if re.match("[A-Z][a-z]*[ :,]", words) else _Line.PLAIN


def _runs(lines: list[str], kinds: list[_Line]) -> Iterator[tuple[int, int]]:
    """Yield the first line and the end of each stretch of code."""
    at = 0
    while at < len(lines):
        # An indented start is a code block already, or belongs to a list.
        if lines[at].startswith((" ", "\t")) or not _begins_code(lines, kinds, at):
            at += 1
            continue
        end = _end_of_code(lines, kinds, at)
        if end - at > 1 or _CHANGED_BY_MARKDOWN.search(lines[at]):
            yield at, end
        at = end


def _begins_code(lines: list[str], kinds: list[_Line], at: int) -> bool:
    """Whether code begins here. A `#` line is told from a heading by what follows it."""
    if kinds[at] is not _Line.COMMENT:
        return kinds[at] is _Line.CODE
    following = (kind for kind in kinds[at : at + 50] if kind is not _Line.COMMENT)
    after = next(following, _Line.BLANK)
    if lines[at].startswith(("# --", "# ==")) or kinds[at + 1 : at + 2] == [_Line.COMMENT]:
        return True
    if after is _Line.BLANK and lines[at][2:3].islower():
        after = next((kind for kind in following if kind is not _Line.BLANK), after)
        return after is _Line.CODE
    return after is _Line.CODE or (after is _Line.PLAIN and lines[at][2:3].islower())


def _end_of_code(lines: list[str], kinds: list[_Line], first: int) -> int:
    end = first + 1
    for at in range(end, len(lines)):
        is_indented = lines[at].startswith(("  ", "\t")) and not re.search("```|~~~", lines[at])
        is_apart = kinds[at] is _Line.COMMENT and at > end and not is_indented
        if kinds[at] is _Line.BLANK or (is_apart and not _begins_code(lines, kinds, at)):
            continue  # it is part of the code only if more code follows
        touches = at == end and kinds[at] is not _Line.PROSE
        if not (is_indented or touches or _begins_code(lines, kinds, at)):
            break
        end = at + 1
    return end


def _with_spans(text: str) -> str:
    visible = masked(text, keep_formulas=True)
    # An indented block is code already.
    visible = re.sub(r"(?<=\n\n)(?:(?: {4}|\t).*\n?)+", lambda m: MASK * len(m[0]), visible)
    pieces, position = [], 0
    for found in _IN_A_SENTENCE.finditer(visible):
        if (code := (found["code"] or found["word"] or "").rstrip(".")) and MASK not in code:
            pieces += [text[position : found.start()], f"`{code}`"]
            position = found.start() + len(code)
    return "".join([*pieces, text[position:]])
