"""One spelling for what can be written in many: `\\frac{1}{2}` and `1/2`, `1,000` and `一千`.

Each `spelt` text is its tokens between spaces, so `in` compares whole tokens.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal

from study_note.text.language import HAN

NUMBER = re.compile(r"[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?")

_LATEX = {
    **dict.fromkeys(["le", "leq"], "≤"),
    **dict.fromkeys(["ge", "geq"], "≥"),
    **dict.fromkeys(["ne", "neq"], "≠"),
    **dict.fromkeys(["to", "rightarrow"], "→"),
    **dict.fromkeys(["dots", "ldots", "cdots"], "..."),
    "approx": "≈",
    "div": "/",
    "sqrt": "√",
    "pm": "±",
    "infty": "∞",
    "sum": "∑",
    "int": "∫",
    "cup": "∪",
    "cap": "∩",
    "mid": "|",
    "circ": "°",
    "in": "∈",
    "lt": "<",
    "gt": ">",
}
_INVISIBLE = re.compile(
    r"\\(?:begin|end)\{\w+\*?\}|\\(?:left|right|big+|Big+|times|cdot|q?quad|text\w*|math\w+"
    r"|operatorname|displaystyle|boxed)(?![A-Za-z])|\\[][(),;:! \\]|\{,\}|[$&`_*×·⋅]"
)
_ASCII_SIGNS = {
    "<=": "≤",
    ">=": "≥",
    "!=": "≠",
    "->": "→",
    "sqrt": "√",
    "÷": "/",
    "−": "-",
    "⁄": "/",
}
_FRACTION = re.compile(r"\\[dt]?frac\s*\{((?:[^{}]|\{[^{}]*\})*)\}\s*(?=\{)")

_ONES = """
    zero one|first|once|single two|second|twice|both|double|pair|half|squared?|binary three|third
    four|fourth|quarter five|fifth six|sixth seven|seventh eight|eighth nine|ninth ten|tenth
    eleven twelve|twelfth|dozen thirteen fourteen fifteen sixteen seventeen eighteen nineteen
"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORD_VALUES = {
    **{word: n for n, words in enumerate(_ONES.split()) for word in words.split("|")},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), 2)},
    "square": 2,
    "squared": 2,
    "两": 2,
    "半": 2,
    **{digit: n for n, digit in enumerate("零一二三四五六七八九")},
}
_SCALES = {
    "十": 10,
    "百": 100,
    "千": 1000,
    "万": 10**4,
    "亿": 10**8,
    "hundred": 100,
    "thousand": 1000,
    "k": 1000,
    "million": 10**6,
    "billion": 10**9,
}


def spelt_as_code(text: str) -> str:
    return _spaced(re.findall(r"[A-Za-z0-9_]+|\S", text.replace("'", '"')))


def spelt_as_words(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).casefold()
    return _spaced(re.findall(rf"[^\W_{HAN}]+|[{HAN}]", plain))


def spelt_as_formula(text: str) -> str:
    """Normalise a formula: drop product signs and LaTeX layout, and make braces parentheses."""
    text = re.sub("[⁰¹²³⁴-⁹ⁿ⁻]+", r"^\g<0>", text)
    text = re.sub(r"(?<=[A-Za-z0-9)])\*\*(?=[0-9(])", "^", text)
    fractions = 1
    while fractions:
        text, fractions = _FRACTION.subn(r"{\1}/", text)
    text = re.sub(r"\\([A-Za-z]+)|\\", _symbol, _INVISIBLE.sub(" ", text.replace("{,}", ",")))
    text = unicodedata.normalize("NFKC", text).casefold()
    for spelling, sign in _ASCII_SIGNS.items():
        text = text.replace(spelling, sign)
    text = re.sub(r"\{\s*([\w.]+)\s*\}", r" \1 ", text).translate(str.maketrans("{}[]", "()()"))
    tokens = re.finditer(rf"({NUMBER.pattern})|[a-z]+|\S", text)
    return _spaced(value_of(token[0]) if token[1] else token[0] for token in tokens)


def with_factors_apart(spelt: str) -> str:
    """Split each two-letter token into its factors, so that `ax` matches `a x`."""
    return re.sub(r" ([a-z])([a-z])(?= )", r" \1 \2", spelt)


def with_product_signs(spelt: str) -> str:
    """Give a product of numbers its sign back."""
    return re.sub(r"(?<=[\d)%]) (?=[\d(])", " * ", spelt)


def without_brackets(spelt: str) -> str:
    return _spaced(token for token in spelt.split() if token not in "()")


def value_of(number: str) -> str:
    digits = number.replace(",", "").replace("−", "-")
    return (digits.rstrip("0").rstrip(".") if "." in digits else digits).lstrip("0") or "0"


def values_in(text: str) -> Iterator[str]:
    """Every value that a text's digits and number words could stand for."""
    text = unicodedata.normalize("NFKC", text.replace("{,}", ",")).casefold()
    for match in re.finditer(
        rf"([-−] ?|negative |负)?({NUMBER.pattern}) ?({'|'.join(_SCALES)})?", text
    ):
        sign, digits, scale = match.groups()
        yield from map(value_of, [digits, *digits.split(",")])  # [1,200] is two numbers
        if len(digits) > 2 and set(digits) <= {"0", "1"}:  # bits may be taken one by one
            yield from digits
        if sign:
            yield value_of(f"-{digits}")
        if scale:
            yield value_of(f"{Decimal(digits.replace(',', '')) * _SCALES[scale]:f}")
    total = current = 0
    for word in re.findall(r"[a-z]+|[^\s-]", text):
        if word in _WORD_VALUES:
            yield str(_WORD_VALUES[word])
            current += _WORD_VALUES[word]
        elif scale := _SCALES.get(word):
            total = (total + current) * scale if total < scale else total + current * scale
            total, current = total or scale, 0
        else:
            total = current = 0
            continue
        yield str(total + current)


def _symbol(command: re.Match[str]) -> str:
    name = command[1] or ""
    try:
        return f" {unicodedata.lookup(f'GREEK SMALL LETTER {name}'.replace('lambda', 'lamda'))} "
    except KeyError:
        return f" {_LATEX.get(name, name)} "


def _spaced(tokens: Iterable[str]) -> str:
    return f" {' '.join(tokens)} "
