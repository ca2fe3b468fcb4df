"""Telling a number in its right place from one that merely occurs somewhere in the source."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from study_note.drafting.claims import Claim
from study_note.drafting.notation import spelt_as_formula, with_product_signs

_REACH = 3  # tokens on each side
_MARGIN = 3  # extra matching tokens that a rival place needs; 2 gave false marks
_SIGNS = frozenset("+-*/<>")

_Window = tuple[tuple[str, ...], tuple[str, ...]]


class Surroundings:
    """An index of a source's numbers and signs, by the tokens on either side of them."""

    def __init__(self, spelt: str) -> None:
        self._between: dict[_Window, set[str]] = defaultdict(set)
        tokens = _tokens(spelt)
        for at, token in enumerate(tokens):
            if token[-1].isdigit() or token in _SIGNS:
                before, after = tokens[max(at - _REACH, 0) : at], tokens[at + 1 : at + 1 + _REACH]
                for window in _windows(before, after):
                    self._between[window].add(token)

    def contradict(self, claim: Claim) -> bool:
        """Whether the place that reads most like the claim's has another number or sign."""
        before = _tokens(spelt_as_formula(f"{claim.before} {claim.text}"))
        if not before:  # the claim was a `*`, which normalising removes
            return False
        token = "*" if claim.text in "*×" else before.pop()  # normalising drops product signs
        after = _tokens(f" {token}{spelt_as_formula(claim.after)}")[1:]
        if (
            token in _SIGNS
            and before
            and after
            and before[-1][-1].isdigit()
            and after[0][0].isdigit()
        ):
            between_these_numbers = self._between.get(((before[-1],), (after[0],)), set())
            if between_these_numbers & _SIGNS and token not in between_these_numbers:
                return True
        same = other = 0
        for window in _windows(before, after):
            found, width = self._between.get(window, ()), sum(map(len, window))
            if token in found:
                same = max(same, width)
            elif any((rival in _SIGNS) == (token in _SIGNS) for rival in found):
                other = max(other, width)
        return other >= same + _MARGIN


def _tokens(spelt: str) -> list[str]:
    return with_product_signs(spelt).split()


def _windows(before: Sequence[str], after: Sequence[str]) -> Iterator[_Window]:
    lefts = {tuple(before[::-1][:n]) for n in range(_REACH + 1)}
    return product(lefts, {tuple(after[:n]) for n in range(_REACH + 1)})
