"""What Obsidian adds to Markdown: callouts, `[[wikilinks]]` and `![[images]]`."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

WIKILINK = "[["  # the `markup` of a wikilink's tokens
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".svg")
_WIKILINK = re.compile(r"(!?)\[\[([^\[\]|\n]{1,300}?)(?:\\?\|([^\[\]\n]{1,300}))?\]\]")
_CALLOUT = re.compile(r"\[!([A-Za-z-]{1,30})\][+-]?[ \t]*(.*)\n?")
_WARNINGS = ("warning", "caution", "attention", "danger", "error", "bug", "failure")


def add_callouts(markdown: MarkdownIt) -> None:
    markdown.core.ruler.before("inline", "callouts", _callouts)


def add_wikilinks(markdown: MarkdownIt) -> None:
    markdown.inline.ruler.before("link", "wikilink", _wikilink)


def _callouts(state: StateCore) -> None:
    for quote, text in zip(state.tokens, state.tokens[2:], strict=False):
        if quote.type == "blockquote_open" and (found := _CALLOUT.match(text.content)):
            kind, rest = found[1].lower(), text.content[found.end() :]
            quote.attrSet("class", "callout warning" if kind in _WARNINGS else "callout")
            title = found[2].replace("**", "").strip() or kind.capitalize()
            text.content = f"**{title}**" + (rest and f"\\\n{rest}")


def _wikilink(state: StateInline, silent: bool) -> bool:
    found = _WIKILINK.match(state.src, state.pos, state.posMax)
    if not found or re.fullmatch(r"[\d\s,.-]+", found[2]):  # [[1, 2]] is a matrix
        return False
    state.pos, name = found.end(), found[2].strip()
    if silent:
        return True
    if found[1] and name.lower().endswith(IMAGE_SUFFIXES):
        image = state.push("image", "img", 0)
        image.attrs, image.content, image.markup = {"src": name}, name, WIKILINK
    else:
        link = state.push("link_open", "a", 1)
        link.attrs, link.markup = {"href": name}, WIKILINK
        state.push("text", "", 0).content = found[3] or name
        state.push("link_close", "a", -1)
    return True
