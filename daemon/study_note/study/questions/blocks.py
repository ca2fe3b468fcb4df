"""Cutting a question file into Markdown's blocks, and its paragraphs into labelled lines.

The parser says what is code, a formula, a heading or a rule. Only the rest can bear a label.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin


class Kind(Enum):
    QUESTION = auto()  # Q: or Q.
    NUMBERED_QUESTION = auto()  # Q1:
    NUMBER = auto()  # 1. which may begin a question or a step
    HEADING = auto()
    ANSWER = auto()  # Answer:
    LETTER = auto()  # A: or B. which may be an answer, an option or a cloze item
    HINT = auto()
    COMMENT = auto()
    RULE = auto()
    WRAPPER = auto()  # <details> and the like
    TEXT = auto()  # code and formulas too


@dataclass(frozen=True, slots=True)
class Block:
    kind: Kind
    line: int  # from 1
    last_line: int
    raw: str
    gap: int = 0  # the blank lines before it
    text: str = ""  # what follows its label
    label: str = ""  # its number or letter
    level: int = 0  # of a heading, whatever its kind


def _labelled(words: str) -> str:
    return rf"[>\s]*+(?:[-*]\s++)?(?:→\s*+)?(?:\*\*)?(?:{words})(?:\s*+\d+)?(?:\*\*)?\s*+[:：]"


_STARTS = (
    (Kind.NUMBERED_QUESTION, r"(?:\*\*)?(?i:Q|Question |问题 ?)(?P<label>\d+)\s*+[:：.]"),
    (Kind.NUMBER, r"(?:\*\*)?(?P<label>\d{1,9})(?:[)）、．]|\.(?!\d))"),
    (
        Kind.QUESTION,
        r"(?:[-*]\s++)?(?:\*\*)?(?:(?i:Q|Question|问|问题)(?:\*\*)?\s*+[:：]|Q\.(?=[\s*]))",
    ),
    (Kind.ANSWER, _labelled("(?i:(?:correct )?answer)|(?:正确)?答案|答|A(?=\\d)")),
    (Kind.HINT, _labelled("(?i:key ?words?|trap|clue|hint)|关键词|陷阱|线索|提示")),
    (Kind.LETTER, _labelled("(?P<label>[A-Ha])(?!\\s*\\d)")),
    (Kind.LETTER, r"\s*+(?:[-*]\s++)?[✅☑✓✔\ufe0f\s]*+(?:\*\*)?(?P<label>[A-H])[.)、．]"),
)
_LABELS = [(kind, re.compile(rf"{start}(?:\*\*)?")) for kind, start in _STARTS]
_ANSWER_TITLE = re.compile(r"(?:(?:show|correct|view) )?(?:the )?answer|(?:查看|正确)?答案", re.I)
_HINTS_TITLE = re.compile("hints?|提示", re.I)
_ONLY_TAGS = re.compile(
    r"(?:\s*+</?(?:details|p|div|br|b)\b[^<>]*>|\s*+<summary>(?P<summary>.*?)</summary>)++\s*"
)
_FENCE = re.compile(r"\s*+(`{3,}+|~{3,}+)(.*)")
_MOST_UNCLOSED = 50  # each costs another parse


def blocks_of(lines: list[str], start: int) -> list[Block]:
    """Read the lines from `start` on. Blank ones become the next block's `gap`."""
    tokens = {token.map[0]: token for token in _parsed(lines, start) if token.map}
    blocks, gap, at = [], 0, start
    while at < len(lines):
        if not lines[at].strip():
            gap, at = gap + 1, at + 1
            continue
        block = _block_at(lines, at, tokens)
        blocks.append(replace(block, gap=gap))
        gap, at = 0, block.last_line
    return blocks


def _block_at(lines: list[str], at: int, tokens: dict[int, Token]) -> Block:
    token, line = tokens.get(at), lines[at]
    if token and token.map and token.type in ("fence", "math_block"):
        end, first = token.map[1], labelled(line, at + 1)  # code may begin on a label's line
        rest = "".join(f"\n{later}" for later in lines[at + 1 : end])
        return replace(first, last_line=end, raw=line + rest, text=first.text + rest)
    if token and token.type == "heading_open" and line.lstrip().startswith("#"):
        return _heading(line, at + 1, len(token.markup))
    if token and token.type == "hr" and labelled(line, 0).kind is Kind.TEXT:
        return Block(Kind.RULE, at + 1, at + 1, line)
    if end := _end_of_comments(lines, at):
        return Block(Kind.COMMENT, at + 1, end, "\n".join(lines[at:end]))
    if tags := _ONLY_TAGS.fullmatch(line):
        summary = re.sub("<[^<>]*>|[*:：]", "", tags["summary"] or "").strip()
        if not summary or _ANSWER_TITLE.fullmatch(summary):
            return Block(Kind.ANSWER if summary else Kind.WRAPPER, at + 1, at + 1, line)
    if re.fullmatch(r"[一二三四五六七八九十]+、\s*\w{0,8}题.{0,30}", line):  # a part of an exam
        return Block(Kind.HEADING, at + 1, at + 1, line, text=line, level=2)
    if tight := re.match(r"#{1,6}(?=Q?\d)", line):  # dsh-teacher needs no space there
        heading = _heading(line, at + 1, len(tight[0]))
        if heading.kind is not Kind.HEADING:
            return heading
    return labelled(line, at + 1)


def labelled(line: str, number: int) -> Block:
    for kind, pattern in _LABELS:
        if match := pattern.match(line):
            text = _after_label(match[0], line[match.end() :])
            return Block(kind, number, number, line, 0, text, match.groupdict().get("label") or "")
    return Block(Kind.TEXT, number, number, line, text=line)


def _after_label(label: str, text: str) -> str:
    """Return the text after a label, repairing bold that the label opened and did not close."""
    if label.count("**") % 2 == 0:
        return text.strip()
    is_inside_other_bold = False
    for mark in re.finditer(r"`[^`]*`|(\s?)\*\*", text):
        if mark[1] is None:
            continue
        if not mark[1] and not is_inside_other_bold:
            return (text[: mark.start()] + text[mark.end() :]).strip()
        is_inside_other_bold = not is_inside_other_bold
    return f"**{text}".strip() if label.endswith("**") else text.strip()


def _heading(line: str, number: int, level: int) -> Block:
    title = line.lstrip()[level:].strip()
    bare, inner = title.strip("*:： "), labelled(title, number)
    if _HINTS_TITLE.fullmatch(bare):
        return Block(Kind.WRAPPER, number, number, line)
    if _ANSWER_TITLE.fullmatch(bare):
        return Block(Kind.ANSWER, number, number, line)
    if inner.kind in (Kind.NUMBERED_QUESTION, Kind.NUMBER, Kind.ANSWER):
        return replace(inner, raw=line, level=level)
    return Block(Kind.HEADING, number, number, line, text=title, level=level)


def _end_of_comments(lines: list[str], at: int) -> int:
    """Return the line after a run of text that is nothing but comments; 0 if there is none."""
    if not lines[at].lstrip().startswith("<!--"):
        return 0
    for end in range(at, min(at + 200, len(lines))):
        if end > at and lines[end].lstrip().startswith(("#", "<!--")):
            break
        if "-->" in lines[end]:
            rest = re.sub(r"(?s)<!--.*?-->", "", "\n".join(lines[at : end + 1]))
            return 0 if rest.strip() else end + 1
    return 0


def _parsed(lines: list[str], start: int) -> Iterator[Token]:
    """Parse the file with its labels off. Code that is left open is read as plain text."""
    source = ["" if at < start else _for_parser(line) for at, line in enumerate(lines)]
    for _ in range(_MOST_UNCLOSED):
        tokens = _parser().parse("\n".join(source))
        left_open = next((t.map[0] for t in tokens if t.map and _is_open(t, lines, source)), None)
        if left_open is None:
            break
        source[left_open] = ""
    return (t for t in tokens if t.type in ("fence", "math_block", "heading_open", "hr"))


def _for_parser(line: str) -> str:
    """Rewrite a line for the block parser, removing any label or indent before a fence."""
    text = labelled(line, 0).text.lstrip()
    if text.rstrip() in ("\\[", "\\]"):
        return "$$"
    if text.startswith(("```", "~~~", "$$")):
        return text
    # Prose is left out, because a formula cannot begin in the middle of a paragraph.
    return line if "$$" in line or re.match(r" *(?:#|[-*_] ?[-*_] ?[-*_])", line) else ""


def _is_open(token: Token, lines: list[str], source: list[str]) -> bool:
    if token.type not in ("fence", "math_block") or not token.map:
        return False
    first, end = token.map
    inside = (labelled(lines[at], 0).kind for at in range(first + 1, end))
    holds_an_item = any(k in (Kind.QUESTION, Kind.NUMBERED_QUESTION, Kind.ANSWER) for k in inside)
    if token.type == "math_block":
        return holds_an_item
    closing = _FENCE.fullmatch(source[end - 1]) if end > first + 1 else None
    if not closing or not closing[1].startswith(token.markup) or closing[2].strip():
        return True
    # It was closed by the end of a later block, whose own start it swallowed.
    fences = map(_FENCE.fullmatch, source[first + 1 : end - 1])
    return holds_an_item and any(fence and fence[1] == token.markup for fence in fences)


@cache
def _parser() -> MarkdownIt:
    # Numbers and indentation are for the reader of items to judge, and comments are labels here.
    unwanted = ["inline", "text_join", "list", "code", "lheading", "blockquote", "reference"]
    parser = MarkdownIt("commonmark", {"html": False}).disable(unwanted)
    return parser.use(dollarmath_plugin, allow_labels=False)
