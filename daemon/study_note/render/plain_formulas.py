r"""Formulas as plain text, for a terminal: `\frac{a+b}{2}` becomes `(a + b)/2`."""

from __future__ import annotations

import re
import unicodedata
from xml.etree.ElementTree import Element

from study_note.render.formulas import as_tree
from study_note.text.formulas import formulas_in
from study_note.text.prose import in_prose

_RAISED = dict(zip("0123456789+-−=()nikxT′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿⁱᵏˣᵀ′", strict=True))
_LOWERED = dict(zip("0123456789+-−=()nijkx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₙᵢⱼₖₓ", strict=True))
_ACCENTS = {
    "ˆ": "\u0302",
    "˜": "\u0303",
    "\u20d7": "\u20d7",
    "\u0332": "\u0304",
    "\u0304": "\u0304",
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
    return in_prose(text, _with_plain_formulas)


def _with_plain_formulas(prose: str) -> str:
    prose = re.sub(r"\$\$([^$]++)\$\$", _plain, prose)
    for found in reversed(list(formulas_in(prose))):
        prose = prose[: found.start()] + _plain(found) + prose[found.end() :]
    return prose


def _plain(formula: re.Match[str]) -> str:
    root = as_tree(formula[1].strip(), is_a_block=False)
    return formula[0] if root is None else re.sub(r" +(?=[ ),])", "", _text(root)).strip()


def _text(element: Element) -> str:
    parts = [_text(child) for child in element]
    for at in range(1, len(parts)):
        if element[at].tag == "mfrac" and parts[at - 1].strip() in ("/", "÷"):
            parts[at] = _grouped(parts[at])
    match element.tag, parts:
        case "mfrac", [above, below] if element.get("linethickness") == "0":
            return f"{above} choose {below}"
        case "mfrac", [above, below]:
            return f" {_grouped(above)}/{_grouped(below)} "
        case "mphantom", _:
            return " "
        case "msup", [base, "∘"]:
            return f"{base.rstrip()}°"
        case "msup", [base, power] if element[0].tag in ("mfrac", "msqrt"):
            return _grouped(base) + _script(power, _RAISED, "^")
        case "mover", [base, accent] if accent.strip() in _ACCENTS:
            return _grouped(base) + _ACCENTS[accent.strip()]
        case "msup" | "mover", [base, power]:
            return base.rstrip() + _script(power, _RAISED, "^")
        case "msub" | "munder", [base, index]:
            return base.rstrip() + _script(index, _LOWERED, "_") + " " * (len(base.strip()) > 1)
        case "msubsup" | "munderover", [base, index, power]:
            return f"{base.rstrip()}{_script(index, _LOWERED, '_')}{_script(power, _RAISED, '^')} "
        case "msqrt", _:
            return f"√{_grouped(''.join(parts))} "
        case "mroot", [base, degree]:
            return f"{_script(degree, _RAISED, '')}√{_grouped(base)}"
        case "menclose", _ if "strike" in element.get("notation", ""):
            return "".join(f"{character}\u0336" for character in "".join(parts))
        case "menclose", _:
            return f"[{''.join(parts)}]"
        case "mtable", _:
            return ";\u00a0\u00a0".join(parts)
        case "mtr", _:
            return "\u00a0\u00a0".join(filter(None, map(str.strip, parts)))
        case "mspace", _:
            return " " if element.get("width") else ""
    return "".join(parts) or _symbol(element)


def _symbol(element: Element) -> str:
    # Bold and italic letters are characters of their own, which few terminals can draw.
    text = re.sub("[\U0001d400-\U0001d7ff]", _as_a_letter, element.text or "")
    text = re.sub("[\u2061-\u2064]", "", text)
    if text in _SPACED or (len(text) > 1 and text.isalpha()):
        return f" {text} "
    return f"{text} " if text == "," else text


def _as_a_letter(styled: re.Match[str]) -> str:
    is_a_set = "DOUBLE-STRUCK" in unicodedata.name(styled[0], "")
    return styled[0] if is_a_set else unicodedata.normalize("NFKC", styled[0])


def _grouped(text: str) -> str:
    text = text.strip()
    return text if len(text) == 1 or re.fullmatch(r"[\d.]+|\w[²³]", text) else f"({text})"


def _script(text: str, characters: dict[str, str], sign: str) -> str:
    tight = "".join(text.split())
    if all(character in characters for character in tight):
        return "".join(map(characters.__getitem__, tight))
    return f"{sign}{_grouped(tight)}{' ' * bool(sign)}"


def without_markup(snippet: str) -> str:
    """Make plain text of a piece of Markdown that has been cut out and put on one line."""

    def plain(prose: str) -> str:
        prose = re.sub(r"!?\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]", r"\1", prose)
        prose = re.sub(r"!?\[([^\[\]]*)\]\([^()\s]*\)?", r"\1", prose)
        prose = re.sub(r"(?<!\w)(==|~~|\*)(?=\S)(.+?)(?<=\S)\1(?!\w)", r"\2", prose)
        prose = re.sub(r"(?:\|\s*:?-{3,}:?\s*)+|<br\s*/?>|\[![a-z]+\][+-]?|\[\^\w+\]", " ", prose)
        prose = re.sub(r"(?:(?<=\s)|^)(?:#{2,6}|- \[[ x]\]|-(?= (?:Q:|问：)))(?=\s)", "", prose)
        return re.sub(r"(?:(?:^|\s++)\|(?=\s|$))+", " ·", prose)

    text = readable(in_prose(snippet, plain, keep_formulas=True)).replace("`", "")
    return " ".join(text.split()).strip("· ")
