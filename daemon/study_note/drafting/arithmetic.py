"""Numbers that an answer does not state, but that follow from it by counting or by adding."""

from __future__ import annotations

import ast
import operator
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Any

from study_note.drafting import notation
from study_note.drafting.claims import ENUMERATOR, FENCED, Claim

_ITEM = re.compile(r"^(?P<kind>[ \t]*(?:[-*+•] |\d+[.)、]|#+ |\*\*|\|(?![ :|-]*$)))", re.M)
_COUNTED_THING = re.compile(
    r"(?:[ -][A-Za-z]+){0,2}?[ -][A-Za-z]{2,}s\b|-[a-z]{3}| ?[个种项步条类点大层部]"
)
_TOTAL_BEFORE = re.compile(
    r"(?i)(?:total(?:s|l?ing)?|\bsum|in all|together|adds? up to)(?: \w+){0,2}\W{0,4}$"
    r"|[共总合].{0,4}$"
)
_TOTAL_AFTER = re.compile(r"(?i)\S*(?: \w+){0,2} (?:in total|total|in all|altogether|combined)\b")
_OPERATIONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_LONGEST_SUM = 8
_LONGEST_SIDE = 120


def is_a_count(claim: Claim, *texts: str) -> bool:
    """Whether a number counts things, and one of the texts has a list of that length."""
    if not claim.text.isdecimal() or not _COUNTED_THING.match(claim.after.lstrip("*")):
        return False
    return any(int(claim.text) in _sizes_of_lists(text) for text in texts)


def is_a_sum(claim: Claim, source: str) -> bool:
    """Whether a number is called a total, and consecutive numbers in the source add up to it."""
    if not (_TOTAL_BEFORE.search(claim.before) or _TOTAL_AFTER.match(claim.after)):
        return False
    total = Fraction(notation.value_of(claim.text.lstrip("-−")))
    written = notation.NUMBER.findall(ENUMERATOR.sub(" ", source))
    terms = [Fraction(notation.value_of(number)) for number in written if len(number) < 30]
    for start in range(len(terms)):
        ends = range(start + 2, min(start + _LONGEST_SUM, len(terms)) + 1)
        if any(sum(terms[start:end]) == total for end in ends):
            return True
    return False


def result_of(formula: str, known: Collection[str]) -> str | None:
    """Return a formula's result if it is a true calculation from `known` values, else None."""
    spelt = notation.with_product_signs(notation.spelt_as_formula(formula))
    sides = spelt.split("=")
    operands = [re.findall(r"[\d.]*\d", side) for side in (sides[0], sides[-1])]
    if len(sides) < 2 or not any(len(o) > 1 and set(o) <= set(known) for o in operands):
        return None
    try:
        values = [
            _value(ast.parse(side.strip()[:_LONGEST_SIDE], mode="eval").body) for side in sides
        ]
    except (SyntaxError, ValueError, ZeroDivisionError):
        return None
    is_true = all(left == right for left, right in pairwise(values))
    return min(sides, key=len).strip() if is_true else None


def _value(node: ast.expr) -> Fraction:
    match node:
        case ast.Constant(value=int() | float() as number):
            return Fraction(str(number))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand)
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATIONS:
            return Fraction(_OPERATIONS[type(sign)](_value(left), _value(right)))
    raise ValueError


def _sizes_of_lists(markdown: str) -> Iterator[int]:
    """Yield the length of each list, table, run of headings, and series within a sentence."""
    text = FENCED.sub("", markdown)
    for stretch in (text, *re.split(r"\n\n(?![ \t]*(?:[-*+•] |\d+[.)、]))", text)):
        kinds = Counter(re.sub(r"\d+", "1", item["kind"]) for item in _ITEM.finditer(stretch))
        yield from (size - kind.endswith("|") for kind, size in kinds.items())  # less the header
    for sentence in re.split(r"[.:;!?。：；！？\n]", text):
        if (size := len(re.split(r",(?: and| or)? | and | or |[、和及]", sentence))) > 2:
            yield size
