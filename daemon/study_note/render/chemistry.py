r"""Writing mhchem's `\ce{...}` as plain LaTeX, for the formulas and reactions of a first course."""

from __future__ import annotations

import re

_BETWEEN = {
    "+": "+",
    "=": "=",
    "->": r"\longrightarrow",
    "<-": r"\longleftarrow",
    "<->": r"\longleftrightarrow",
    "<=>": r"\rightleftharpoons",
    "^": r"\uparrow",
    "v": r"\downarrow",
}
_ARROW_WITH_A_LABEL = re.compile(r"->\[(\\Delta|[\w ,]+)\]")
_SPECIES = re.compile(
    r"(?P<amount>\d+(?:/\d+)?)?(?:\^\{?(?P<mass>\d+)\}?(?=[A-Z]))?"
    r"(?P<atoms>(?:(?:[A-Z][a-z]?|[(\[](?=[A-Z(])|[)\]])(?:\d+|_\d|_\{\d+\})?|[*.]\d*(?=[A-Z]))+?|e)"
    r"(?:\^\{(?P<braced>\d*[+-])\}|\^(?P<raised>\d*[+-])|(?P<sign>[+-]))?"
    r"(?P<state>\((?:s|l|g|aq)\))?"
)


def as_latex(chemistry: str) -> str:
    """Raises `ValueError` for any notation that is not known, so that it is never guessed at."""
    return " ".join(map(_piece, re.findall(r"->\[[^\]]*\]|\S+", chemistry)))


def _piece(text: str) -> str:
    if text in _BETWEEN:
        return _BETWEEN[text]
    if text.isdecimal():
        return rf"{text}\,"
    if arrow := _ARROW_WITH_A_LABEL.fullmatch(text):
        label = arrow[1]
        if label != r"\Delta":
            label = _piece(label) if _SPECIES.fullmatch(label) else rf"\text{{{label}}}"
        return rf"\xrightarrow{{{label}}}"
    if not (species := _SPECIES.fullmatch(text)):
        raise ValueError(text)
    atoms = re.sub(r"(?<=[A-Za-z)\]])(?:_\{(\d+)\}|_?(\d+))", _lowered, species["atoms"])
    atoms = re.sub(r"[*.]", r"\\cdot ", atoms)
    charge = species["braced"] or species["raised"] or species["sign"]
    return "".join(
        [
            rf"{species['amount']}\," if species["amount"] else "",
            f"{{}}^{{{species['mass']}}}" if species["mass"] else "",
            rf"\mathrm{{{atoms}}}",
            f"{{}}^{{{charge}}}" if charge else "",
            rf"\text{{{species['state']}}}" if species["state"] else "",
        ]
    )


def _lowered(count: re.Match[str]) -> str:
    return f"_{{{count[1] or count[2]}}}"
