"""Turning Markdown into HTML in which nothing can run a script or load a resource."""

from __future__ import annotations

import html
import re
from functools import cache
from typing import Any, Protocol
from urllib.parse import unquote
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.texmath import texmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from study_note.render import obsidian
from study_note.text.prose import in_prose

_LINKABLE = re.compile(r"https?://|mailto:|#", re.I)
_LINKABLE_WHEN_SERVED = re.compile(rf"{_LINKABLE.pattern}|[^:/][^:]*$", re.I)
# LaTeX can also name a link, a style or a class.
_HARMLESS_ATTRIBUTES = {
    *("display", "displaystyle", "scriptlevel", "mathvariant", "stretchy", "fence", "form"),
    *("accent", "accentunder", "linethickness", "lspace", "rspace", "minsize", "maxsize"),
    *("width", "height", "depth", "columnalign", "movablelimits", "largeop", "notation"),
    *("columnlines", "rowlines"),
}


class Addresses(Protocol):
    """Where a server has the things that a note names."""

    def of_link(self, relative: str) -> str: ...

    def of_wikilink(self, name: str) -> str: ...

    def of_image(self, name: str) -> str: ...


def to_html(markdown: str, *, for_anki: bool = False, addresses: Addresses | None = None) -> str:
    """Render Markdown as safe HTML. Without `addresses`, vault links and images stay text."""
    if "$]" in markdown:  # two of Anki's [$] would pair up as a formula
        markdown = in_prose(markdown, lambda prose: re.sub(r"(?<=[\[/])\$(?=\])", r"\\$", prose))
    page = str(_renderer(for_anki, bool(addresses)).render(markdown, {"addresses": addresses}))
    if for_anki:
        return page
    # What may scroll sideways must be within reach of the keyboard. The server allows no `style`.
    page = re.sub("<(pre|table)>", r'<\1 tabindex="0">', page)
    return re.sub('<(t[hd]) style="text-align:', r'<\1 class="align-', page)


def inline_html(markdown: str) -> str:
    """Render a title or a summary without paragraphs or links, since it may be inside a link."""
    return re.sub(r"</?(p|a)\b[^>]*>", "", to_html(f"\u200b{markdown}")).strip("\u200b\n")


@cache
def _renderer(for_anki: bool, is_served: bool) -> MarkdownIt:
    options = {"html": False, "highlight": None if for_anki else _highlighted}
    markdown = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    markdown.use(texmath_plugin, delimiters="brackets")
    markdown.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    linkable = _LINKABLE_WHEN_SERVED if is_served else _LINKABLE
    markdown.validateLink = lambda url: bool(linkable.match(url))  # type: ignore[method-assign]
    obsidian.add_callouts(markdown)
    if is_served:
        obsidian.add_wikilinks(markdown)
        markdown.add_render_rule("link_open", _link)

    def formula(_: Any, tokens: list[Token], index: int, *__: Any) -> str:
        token = tokens[index]
        latex, block = token.content.strip(), token.type != "math_inline"
        if for_anki:  # Anki has its own MathJax
            return ("\\[{}\\]" if block else "\\({}\\)").format(html.escape(latex))
        return _mathml(latex, block)

    for kind in ("inline", "inline_double", "block", "block_label", "block_eqno"):
        markdown.add_render_rule(f"math_{kind}", formula)
    markdown.add_render_rule("image", _image)
    return markdown


def _link(_: Any, tokens: list[Token], index: int, __: Any, env: dict[str, Any]) -> str:
    address, addresses = str(tokens[index].attrs["href"]), env["addresses"]
    if tokens[index].markup == obsidian.WIKILINK:
        address = addresses.of_wikilink(address)
    elif not _LINKABLE.match(address):
        address = addresses.of_link(address)
    return f'<a href="{html.escape(address)}">'


def _image(_: Any, tokens: list[Token], index: int, __: Any, env: dict[str, Any]) -> str:
    token = tokens[index]
    address, words = str(token.attrs["src"]), html.escape(token.content or "image")
    is_embedded = token.markup == obsidian.WIKILINK
    if _LINKABLE.match(address) and not is_embedded:
        return f'<a href="{html.escape(address)}">{words}</a>'
    source = env["addresses"].of_image(address if is_embedded else unquote(address))
    return f'<img src="{html.escape(source)}" alt="{words}">'


def _highlighted(code: str, language: str, _: str) -> str:
    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return ""  # markdown-it then escapes it
    return highlight(code, lexer, HtmlFormatter(nowrap=True))


def _mathml(latex: str, block: bool) -> str:
    aligned = re.sub(r"\\(begin|end)\{aligned\}", r"\\\1{align*}", latex)
    try:
        root = convert_to_element(aligned, display="block" if block else "inline")
    except Exception:  # the converter has no common base class for its errors
        return f"<code>{html.escape(latex)}</code>"
    for element in root.iter():
        element.attrib = {k: v for k, v in element.attrib.items() if k in _HARMLESS_ATTRIBUTES}
        element.text = element.text and html.unescape(element.text)  # and escaped again below
        if element.tag == "mi" and element.text == ":":
            element.tag = "mo"
        elif element.tag == "mi" and len(element.text or "") > 1:  # or \dim\ker T is one word
            element.set("class", "function")
    if block:
        root.set("tabindex", "0")  # it may scroll sideways
    for table in root.iter("mtable"):
        _rule_cells(table)
    return ElementTree.tostring(root, encoding="unicode", short_empty_elements=False)


def _rule_cells(table: ElementTree.Element) -> None:
    """Give cells classes for a table's lines, since browsers no longer draw MathML's own."""
    after_column, after_row = (table.get(name, "").split() for name in ("columnlines", "rowlines"))
    for row_number, row in enumerate(table):
        for number, cell in enumerate(row):
            sides = {
                "right": after_column[number : number + 1],
                "below": after_row[row_number : row_number + 1],
            }
            ruled = [f"ruled-{side}" for side, line in sides.items() if line not in ([], ["none"])]
            if ruled:
                cell.set("class", " ".join(ruled))
