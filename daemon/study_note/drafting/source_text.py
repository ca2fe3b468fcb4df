"""A text that a section was written from, and whether it holds a claim in some spelling."""

from __future__ import annotations

import re
from functools import cached_property
from itertools import pairwise

from study_note.drafting import notation
from study_note.drafting.claims import COMMENT, ENUMERATOR, FENCED, Claim
from study_note.drafting.surroundings import Surroundings

_RELATION = "[=≈<>≤≥≠]"
_MIRRORED = dict(zip("<>≤≥", "><≥≤", strict=True))


class SourceText:
    """Checks claims against a source. Each normalised form is computed when first needed."""

    def __init__(self, *texts: str) -> None:
        self.text = "\n\n".join(texts)

    def holds(self, claim: Claim) -> bool:
        match claim.kind:
            case "line":
                line = notation.spelt_as_code(claim.text)
                return line in self._lines or line in self._inline_code
            case "code":
                pieces = _pieces(claim.text.removesuffix("()").removesuffix("{}"))
                return all(notation.spelt_as_code(piece) in self._code for piece in pieces)
            case "formula":
                return self._holds_formula(claim.text)
            case "quotation":
                return all(notation.spelt_as_words(p) in self._words for p in _pieces(claim.text))
            case "number":
                return notation.value_of(claim.text) in self.values
            case "sign":
                return True  # a sign is checked by `contradicts` instead

    def contradicts(self, claim: Claim) -> bool:
        return self._surroundings.contradict(claim)

    def says(self, phrase: str) -> bool:
        return notation.spelt_as_formula(phrase) in self._formulas

    def _holds_formula(self, written: str) -> bool:
        formula = notation.with_factors_apart(notation.spelt_as_formula(written))
        source = self._factored
        if formula in source:
            return True
        if "{" in written or "{" in self.text:  # one side may group with braces, and one without
            formula, source = map(notation.without_brackets, (formula, source))
        return _has_chain(source, re.sub(r" [.,;] $", " ", formula))

    @cached_property
    def _lines(self) -> set[str]:
        lines = self.text.split("\n")
        code = (COMMENT.sub("", line) for line in lines)
        uncommented = (re.sub(r"^\s*(?:#|//)", "", line) for line in lines)
        return set(map(notation.spelt_as_code, (*code, *uncommented)))

    @cached_property
    def _inline_code(self) -> str:
        return notation.spelt_as_code(FENCED.sub("", self.text))

    @cached_property
    def _code(self) -> str:
        return notation.spelt_as_code(self.text)

    @cached_property
    def _formulas(self) -> str:
        return notation.spelt_as_formula(self.text)

    @cached_property
    def _factored(self) -> str:
        return notation.with_factors_apart(self._formulas)

    @cached_property
    def _surroundings(self) -> Surroundings:
        return Surroundings(self._formulas)

    @cached_property
    def _words(self) -> str:
        return notation.spelt_as_words(self.text)

    @cached_property
    def values(self) -> set[str]:
        return set(notation.values_in(ENUMERATOR.sub(" ", self.text)))


def _pieces(text: str) -> list[str]:
    """Split a text at its ellipses, which stand for any omitted text."""
    return [piece for piece in re.split(r"\.\.\.|…", text) if re.search(r"\w", piece)]


def _has_chain(source: str, formula: str) -> bool:
    """Whether the source supports each step of a chain of relations.

    `a = c` follows from `a = b = c`, and from "a is c", but not from `a = b` alone.
    """
    parts = re.split(f"({_RELATION})", formula)
    sides, relations = parts[::2], parts[1::2]
    if not all(side in source for side in sides):
        return False
    for (left, right), relation in zip(pairwise(sides), relations, strict=True):
        is_related = re.search(re.escape(left) + _RELATION, source)
        by_way_of = "(?:[=≈].{0,400}?)?"
        step = f"{re.escape(left)}{by_way_of}{relation}{re.escape(right)}"
        mirrored = f"{right}{_MIRRORED.get(relation, relation)}{left}"
        if is_related and mirrored not in source and not re.search(step, source):
            return False
    return True
