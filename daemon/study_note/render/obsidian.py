"""What Obsidian adds to Markdown, as rules for the parser."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from study_note.vault.included import wikilinks

WIKILINK = "[["  # the `markup` of a wikilink's tokens
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".svg")
_CALLOUT = re.compile(r"\[!([A-Za-z-]{1,30})\]([+-]?)[ \t]*(.*)\n?")
_WARNINGS = ("warning", "caution", "attention", "danger", "error", "bug", "failure")
# It does not begin or end within a word, so `a==b or c==d` has none.
_HIGHLIGHT = re.compile(r"(?<![A-Za-z0-9=])==(?![\s=])([^\n]{1,1000}?)(?<![\s=])==(?![A-Za-z0-9=])")
_LINE_BREAK = re.compile(r"<br\s*/?>", re.I)


def add_syntax(markdown: MarkdownIt) -> None:
    markdown.use(footnote_plugin).use(tasklists_plugin)
    markdown.inline.ruler.before("emphasis", "highlight", _highlight)
    markdown.core.ruler.before("inline", "callouts", _callouts)
    markdown.core.ruler.before("inline", "anchors", _anchors)
    markdown.core.ruler.push("breaks_in_cells", _breaks_in_cells)


def add_wikilinks(markdown: MarkdownIt) -> None:
    markdown.inline.ruler.before("link", "wikilink", _wikilink)


def _callouts(state: StateCore) -> None:
    """Give a callout its title as a block of its own. One with `-` or `+` folds."""
    tokens, closing_tags = list[Token](), list[str]()
    remaining = iter(enumerate(state.tokens))
    for at, token in remaining:
        tokens.append(token)
        if token.type == "blockquote_close":
            token.tag = closing_tags.pop()
        if token.type != "blockquote_open":
            continue
        is_prose = state.tokens[at + 1].type == "paragraph_open"
        if found := _CALLOUT.match(state.tokens[at + 2].content) if is_prose else None:
            tokens += _title_of_callout(token, found)
            text = state.tokens[at + 2]
            text.content = text.content[found.end() :]
            for _ in range(0 if text.content else 3):  # the paragraph held only the title
                next(remaining)
        closing_tags.append(token.tag)
    state.tokens = tokens


def _title_of_callout(quote: Token, found: re.Match[str]) -> list[Token]:
    kind, fold = found[1].lower(), found[2]
    quote.attrSet("class", "callout warning" if kind in _WARNINGS else "callout")
    quote.attrSet("data-kind", kind)
    quote.tag = "details" if fold else quote.tag
    if fold == "+":
        quote.attrSet("open", "")
    title, tag = found[3].replace("**", "").strip() or kind.capitalize(), "summary" if fold else "p"
    return [
        Token("title_open", tag, 1),
        Token("inline", "", 0, content=f"**{title}**", children=[]),
        Token("title_close", tag, -1),
    ]


def _anchors(state: StateCore) -> None:
    """Give each heading, and each block with a `^name`, the id that a wikilink leads to."""
    for opening, text in zip(state.tokens, state.tokens[1:], strict=False):
        if opening.type == "heading_open":
            opening.attrSet("id", f"s{wikilinks.anchor_of(text.content)}")
        elif opening.type == "paragraph_open" and (name := wikilinks.BLOCK_ID.search(text.content)):
            text.content, opening.hidden = text.content[: name.start()], False
            opening.attrSet("id", f"s{wikilinks.anchor_of(name[1])}")


def _breaks_in_cells(state: StateCore) -> None:
    """A table has no other way to break a line than `<br>`, which is text anywhere else."""
    for opening, text in zip(state.tokens, state.tokens[1:], strict=False):
        if opening.type in ("td_open", "th_open"):
            text.children = [piece for child in text.children or () for piece in _broken(child)]


def _broken(token: Token) -> list[Token]:
    if token.type != "text":
        return [token]
    lines = [token.copy(content=line) for line in _LINE_BREAK.split(token.content)]
    return [piece for line in lines for piece in (Token("hardbreak", "br", 0), line)][1:]


def _highlight(state: StateInline, silent: bool) -> bool:
    if not (found := _HIGHLIGHT.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        outer_end, (state.pos, state.posMax) = state.posMax, found.span(1)
        state.push("mark_open", "mark", 1)
        state.md.inline.tokenize(state)
        state.push("mark_close", "mark", -1)
        state.posMax = outer_end
    state.pos = found.end()
    return True


def _wikilink(state: StateInline, silent: bool) -> bool:
    if not (found := wikilinks.WIKILINK.match(state.src, state.pos, state.posMax)):
        return False
    state.pos, name, words = found.end(), found["target"].strip(), found["words"] or ""
    if silent:
        return True
    if found["embeds"] and name.lower().endswith(IMAGE_SUFFIXES):
        image = state.push("image", "img", 0)
        image.attrs, image.content, image.markup = {"src": name}, name, WIKILINK
        if size := re.fullmatch(r"(\d{1,4})(?:x\d+)?", words):
            image.attrs["width"] = size[1]
    else:
        link = state.push("link_open", "a", 1)
        link.attrs, link.markup = {"href": name}, WIKILINK
        state.push("text", "", 0).content = words or re.sub(r"#\^?", " › ", name).strip(" ›")
        state.push("link_close", "a", -1)
    return True
