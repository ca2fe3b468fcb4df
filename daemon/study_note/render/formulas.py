"""LaTeX as MathML. A formula that cannot be converted faithfully is shown as its source."""

from __future__ import annotations

import html
import re
from functools import cache
from xml.etree import ElementTree

from math_core import LatexError, LatexToMathML

from study_note.render import chemistry

_LONG = 30  # characters of an inline formula, from which it may be wider than a phone
_MOST_CHARS = 20_000
_BRACED = r"\{((?:[^{}]|\{[^{}]*\})*)\}"
_MACROS = {"mbox": r"\text{#1}", "cancelto": r"\overset{#1}{\cancel{#2}}"}
# Each is something that MathJax takes, with what says the same to our converter.
_RESPELLINGS = (
    (r"(?<=\\\\)\*?\[\s*-?[\d.]+\s*[a-z]{2}\s*\]", ""),  # extra space between rows
    (r"\\(?:label\{[^{}]*\}|nonumber\b|notag\b)", ""),
    (r"\\tag\*?\{([^{}]*)\}", r"\\qquad\\text{(\1)}"),
    (r"\\(begin|end)\{(?:align\*?|split)\}", r"\\\1{aligned}"),  # or its rows would get numbers
    (r"\\(begin|end)\{(?:gather|equation|multline)\*?\}", r"\\\1{gathered}"),
)
# The web app allows no `style`, so each declaration that the converter writes has a class.
_CLASSES = {
    "text-align: left": "left",
    "text-align: right": "right",
    "padding-left: 0": "tight-left",
    "padding-right: 0": "tight-right",
    "padding-left: 1em": "apart",
}
_ONLY_DECORATES = re.compile(r"(?:color|background|justify-items|width|padding|margin|font-size)\b")
_RULE = re.compile(r"border-(top|right|bottom|left):")


def as_html(latex: str, *, is_a_block: bool) -> str:
    if (root := as_tree(latex, is_a_block=is_a_block)) is None:
        source = html.escape(latex)
        return f'<code class="latex{" block" * is_a_block}">{source}</code>'
    if is_a_block:
        root.set("tabindex", "0")  # it may scroll sideways
    markup = ElementTree.tostring(root, encoding="unicode", short_empty_elements=False)
    return markup if is_a_block or len(latex) < _LONG else f'<span class="wide">{markup}</span>'


def as_tree(latex: str, *, is_a_block: bool) -> ElementTree.Element | None:
    """Convert a formula to MathML, or return None if any part of it is not understood."""
    if len(latex) > _MOST_CHARS:
        return None
    try:
        markup = _converter().convert_with_local_state(_respelt(latex), displaystyle=is_a_block)
        root = ElementTree.fromstring(re.sub(r"&\w+;", _as_xml, markup))
        for element in root.iter():
            _replace_style(element)
    except (LatexError, ValueError, ElementTree.ParseError):
        return None
    return root


def with_percents_escaped(latex: str) -> str:
    """Escape each bare `%`, which LaTeX would take for a comment that hides the rest."""
    return re.sub(r"(?<!\\)%", r"\\%", latex)


@cache
def _converter() -> LatexToMathML:
    return LatexToMathML(macros=_MACROS, allow_unreliable_rendering=True, fancy_error=False)


def _respelt(latex: str) -> str:
    latex = with_percents_escaped(latex)
    latex = re.sub(rf"\\ce\s*{_BRACED}", lambda found: f"{{{chemistry.as_latex(found[1])}}}", latex)
    latex = re.sub(rf"\\text{_BRACED}", _without_inner_dollars, latex)
    for pattern, replacement in _RESPELLINGS:
        latex = re.sub(pattern, replacement, latex)
    outside_tables = re.sub(r"(?s)\\begin\{.*\\end\{|\\substack" + _BRACED, "", latex)
    if r"\\" in outside_tables:  # the converter would run these lines together
        kind = "aligned" if re.search(r"(?<!\\)&", outside_tables) else "gathered"
        return rf"\begin{{{kind}}}{latex}\end{{{kind}}}"
    return latex


def _without_inner_dollars(text: re.Match[str]) -> str:
    return re.sub(r"(?<!\\)\$([^$]+)\$", r"}\1\\text{", text[0])


def _as_xml(entity: re.Match[str]) -> str:
    return html.escape(html.unescape(entity[0]))


def _replace_style(element: ElementTree.Element) -> None:
    """Raises `ValueError` for a style that may carry meaning, and that has no class."""
    classes = []
    for declaration in filter(str.strip, element.attrib.pop("style", "").split(";")):
        declaration = re.sub(r":\s*", ": ", declaration.strip())
        if rule := _RULE.match(declaration):
            classes.append(f"ruled-{rule[1]}")
        elif declaration in _CLASSES:
            classes.append(_CLASSES[declaration])
        elif not _ONLY_DECORATES.match(declaration):
            raise ValueError(declaration)
    if classes:
        element.set("class", " ".join(classes))
