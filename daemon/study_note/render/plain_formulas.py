r"""Formulas as plain text, for a terminal: `\frac{a+b}{2}` becomes `(a + b)/2`."""

from __future__ import annotations

import html
import re
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from study_note.text.prose import in_prose

_FORMULA = re.compile(r"\$\$([^$]++)\$\$|\$(?=\S)([^$\n]++)(?<=\S)\$(?!\d)")
_RAISED = dict(zip("0123456789+-−=()nikxT′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿⁱᵏˣᵀ′", strict=True))
_LOWERED = dict(zip("0123456789+-−=()nijkx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₙᵢⱼₖₓ", strict=True))
_ACCENTS = {
    "^": "\u0302",
    "¯": "\u0304",
    "―": "\u0304",
    "→": "\u20d7",
    "~": "\u0303",
    "˙": "\u0307",
}
_SPACED = frozenset("=<>≤≥≠≈≡→⇒⇔⟹⟺∈⊂⊆∪∩+−-±×·⋅")


def readable(text: str) -> str:
    """Convert a text's formulas to plain text. One that cannot be parsed stays as written."""

    def plain(found: re.Match[str]) -> str:
        latex = re.sub(r"\\(begin|end)\{aligned\}", r"\\\1{align*}", found[1] or found[2])
        try:
            return re.sub(r" +", " ", _text(convert_to_element(latex.strip()))).strip()
        except Exception:  # the converter has no common base class for its errors
            return found[0]

    return in_prose(text, lambda prose: _FORMULA.sub(plain, prose))


def _text(element: Element) -> str:
    parts = [_text(child) for child in element]
    match element.tag, parts:
        case "mfrac", [above, below] if element.get("linethickness") == "0":
            return f"{above} choose {below}"
        case "mfrac", [above, below]:
            return f" {_grouped(above)}/{_grouped(below)} "
        case "mover", [base, accent] if accent.strip() in _ACCENTS:
            return _grouped(base) + _ACCENTS[accent.strip()]
        case "msup" | "mover", [base, power]:
            return base.rstrip() + _script(power, _RAISED, "^")
        case "msub" | "munder", [base, index]:
            return base.rstrip() + _script(index, _LOWERED, "_") + " " * (len(base.strip()) > 1)
        case "msubsup" | "munderover", [base, index, power]:
            return f"{base.rstrip()}{_script(index, _LOWERED, '_')}{_script(power, _RAISED, '^')} "
        case "msqrt", _:
            return f"√{_grouped(''.join(parts))}"
        case "mroot", [base, degree]:
            return f"{_script(degree, _RAISED, '')}√{_grouped(base)}"
        case "menclose", _:
            return f"[{''.join(parts)}]"
        case "mtable", _:
            return ";\u00a0\u00a0".join(parts)
        case "mtr", _:
            return "\u00a0\u00a0".join(filter(None, map(str.strip, parts)))
        case "mspace", _:
            return " "
    return "".join(parts) or _symbol(element)


def _symbol(element: Element) -> str:
    text = html.unescape(element.text or "")
    if text in _SPACED or (len(text) > 1 and text.isalpha()):
        return f" {text} "
    return f"{text} " if text == "," else text


def _grouped(text: str) -> str:
    text = text.strip()
    return text if len(text) == 1 or re.fullmatch(r"[\d.]+|\w[²³]", text) else f"({text})"


def _script(text: str, characters: dict[str, str], sign: str) -> str:
    tight = "".join(text.split())
    if all(character in characters for character in tight):
        return "".join(map(characters.__getitem__, tight))
    return sign + _grouped(tight)
