"""Reading Markdown as renderers do, and hashing it so that reformatting is not an edit."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from study_note.domain.values import digest
from study_note.text.language import HAN

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Prettier also rewrites code in these languages.
_RESTYLED_CODE = {
    *("js", "javascript", "jsx", "mjs", "ts", "typescript", "tsx", "json", "jsonc", "json5"),
    *("css", "scss", "less", "graphql", "html", "vue"),
}
_WIDE = f"[{HAN}\u3000-\u30ff\uff00-\uffef$]"


@cache
def parser(*, html: bool = True, math: bool = False) -> MarkdownIt:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    markdown = MarkdownIt("commonmark", {"html": html}).enable(["table", "strikethrough"])
    return (
        markdown.use(dollarmath_plugin, allow_space=False, double_inline=True) if math else markdown
    )


@cache
def blocks() -> MarkdownIt:
    """A faster parser, for when only the blocks matter."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "text_join"])


def walk(tokens: Iterable[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from walk(token.children or ())


def fenced_lines(text: str) -> set[int]:
    """Return the numbers, from 0, of the lines that are code."""
    fences = (t.map for t in parser().parse(text) if t.type == "fence" and t.map)
    return {line for first, last in fences for line in range(first, last)}


def fence(text: str, language: str = "") -> str:
    ticks = _ticks_around(text, at_least=3)
    return f"{ticks}{language}\n{text}\n{ticks}"


def code_span(line: str) -> str:
    ticks = _ticks_around(line, at_least=1)
    gap = " " if "`" in line else ""
    return f"{ticks}{gap}{line}{gap}{ticks}"


def content_hash(text: str) -> str:
    """Hash what the text says and how it is structured, but not how that is spelt.

    `md2` also overlooks what markdownlint fixes. Where that makes no difference, the hash keeps
    the name `md1`, which every release knows.
    """
    tokens = parser().parse(text)
    strict, lenient = _spelt(tokens), _spelt(_as_markdownlint_leaves(tokens))
    return f"{'md1' if lenient == strict else 'md2'}:{digest(lenient, 16)}"


def matches_hash(text: str, recorded: str) -> bool:
    tokens, (name, _, value) = parser().parse(text), recorded.partition(":")
    if name == "md1" and value == digest(_spelt(tokens), 16):
        return True
    if name == "md1" and value == digest(_spelt(list(map(_without_autolinks, tokens))), 16):
        return True
    return name in ("md1", "md2") and value == digest(_spelt(_as_markdownlint_leaves(tokens)), 16)


def _ticks_around(text: str, *, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])


def _normalised(text: str) -> str:
    return _spelt(parser().parse(text))


def _spelt(tokens: list[Token]) -> str:
    return "\0".join(map(_block, tokens))


def _as_markdownlint_leaves(tokens: list[Token]) -> list[Token]:
    """Normalise what markdownlint changes: bare addresses, heading punctuation and tabs in code."""
    changed: list[Token] = []
    for token in map(_without_autolinks, tokens):
        if changed and changed[-1].type == "heading_open" and token.children:
            *others, last = token.children
            last = last.copy(content=last.content.rstrip(".,;:!。，；：！ "))
            token = token.copy(children=[*others, last])
        elif token.type == "fence":
            token = token.copy(content=token.content.replace("\t", " "))
        changed.append(token)
    return changed


def _without_autolinks(token: Token) -> Token:
    if token.type != "inline" or "<" not in token.content:
        return token
    return token.copy(children=[c for c in token.children or () if c.markup != "autolink"])


def _block(token: Token) -> str:
    if token.type == "inline":
        prose = " ".join("".join(map(_inline, token.children or ())).split())
        return re.sub(f"(?<={_WIDE}) | (?={_WIDE})", "", prose)
    if token.type in ("fence", "code_block"):
        return f"code {token.info.strip()}\n{_code(token.content, token.info.strip().lower())}"
    return f"{token.type} {token.tag} {token.attrs} {token.content.strip()}"


def _inline(token: Token) -> str:
    if token.type in ("softbreak", "hardbreak"):
        return " "
    return (
        token.content if token.type == "text" else f"\1{token.type}{token.attrs}{token.content}\1"
    )


def _code(code: str, language: str) -> str:
    if language in ("md", "markdown"):
        return _normalised(code)
    if language in _RESTYLED_CODE:
        code = re.sub(r"[\s;]", "", code).replace("'", '"')
        return re.sub(r",(?=[)\]}])|\((\w+)\)(?==>)", lambda m: m[1] or "", code)
    if language in ("yaml", "yml"):
        code = re.sub(r"(?<=\S) +", "", code).replace("'", '"')
    return "\n".join(line.rstrip() for line in code.split("\n")).strip("\n")
