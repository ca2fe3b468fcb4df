"""Turning Markdown into HTML in which nothing can run a script or load a resource."""

from __future__ import annotations

import html
import re
from functools import cache
from typing import Any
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

from study_note.text.prose import in_prose

_LINKABLE = re.compile(r"https?://|mailto:|#", re.I)
# LaTeX can also name a link, a style or a class.
_HARMLESS_ATTRIBUTES = {
    *("display", "displaystyle", "scriptlevel", "mathvariant", "stretchy", "fence", "form"),
    *("accent", "accentunder", "linethickness", "lspace", "rspace", "minsize", "maxsize"),
    *("width", "height", "depth", "columnalign", "movablelimits", "largeop", "notation"),
    *("columnlines", "rowlines"),
}


def to_html(markdown: str, *, for_anki: bool = False) -> str:
    if "$]" in markdown:  # two of Anki's [$] would pair up as a formula
        markdown = in_prose(markdown, lambda prose: re.sub(r"(?<=[\[/])\$(?=\])", r"\\$", prose))
    return str(_renderer(for_anki).render(markdown))


@cache
def _renderer(for_anki: bool) -> MarkdownIt:
    options = {"html": False, "highlight": None if for_anki else _highlighted}
    markdown = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    markdown.use(texmath_plugin, delimiters="brackets")
    markdown.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    markdown.validateLink = lambda url: bool(_LINKABLE.match(url))  # type: ignore[method-assign]

    def formula(_: Any, tokens: list[Token], index: int, *__: Any) -> str:
        token = tokens[index]
        latex, block = token.content.strip(), token.type != "math_inline"
        if for_anki:  # which has its own MathJax
            return ("\\[{}\\]" if block else "\\({}\\)").format(html.escape(latex))
        return _mathml(latex, block)

    def image(_: Any, tokens: list[Token], index: int, *__: Any) -> str:
        address, words = str(tokens[index].attrs["src"]), tokens[index].content or "image"
        return f'<a href="{html.escape(address)}">{html.escape(words)}</a>'

    for kind in ("inline", "inline_double", "block", "block_label", "block_eqno"):
        markdown.add_render_rule(f"math_{kind}", formula)
    markdown.add_render_rule("image", image)
    return markdown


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
    for table in root.iter("mtable"):
        _rule_cells(table)
    return ElementTree.tostring(root, encoding="unicode", short_empty_elements=False)


def _rule_cells(table: ElementTree.Element) -> None:
    """Browsers no longer draw a table's lines, so the style sheet draws them on its cells."""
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
