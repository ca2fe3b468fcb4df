"""Checking a decision against the text that it was written from, with no second request."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from study_note.domain.values import DOUBT, Card, Context, Decision
from study_note.drafting import notation
from study_note.drafting.claims import COMMENT, ENUMERATOR, FENCED, Claim, claims_in
from study_note.drafting.frame import Brief
from study_note.drafting.surroundings import Surroundings

MAX_MARKS = 12
_MAX_MARK_CHARS = 80
_RELATION = "[=≈<>≤≥≠]"
_MIRRORED = dict(zip("<>≤≥", "><≥≤", strict=True))


def grounded(decision: Decision, brief: Brief, seen: Collection[str]) -> Decision:
    """Name what the turn and the updated section do not contain, and drop the cards that use it.

    `seen` are the ids of the sections that the model read whole.
    """
    turn = _Source(brief.turn.question, brief.turn.answer)
    ids = {decision.section_id, brief.revises} - {""}
    updated = [section for section in brief.sections if ids & {section.id, section.supplements}]
    marked_before = {mark for section in updated for mark in section.unsupported}
    givens = _givens(decision.question, [s for s in brief.sections if s.id in seen], turn)
    source = _Source(turn.text, *(s.read() for s in updated), *givens)

    def mark_for(claim: Claim) -> str | None:
        # What was marked once is in the section, but that does not make it true.
        if not (turn if _mark(claim.text) in marked_before else source).holds(claim):
            return _mark(claim.text)
        if claim.kind not in ("number", "sign") or claim.text in givens:
            return None
        if (phrase := _mark(claim.phrase)) in marked_before:
            return None if turn.says(phrase) else phrase
        return phrase if source.contradicts(claim) else None

    def lacking(*texts: str) -> Iterator[str]:
        for text in texts:
            within_a_run = False  # of lines of code, of which the first stands for all
            for claim in claims_in(text):
                if (mark := mark_for(claim)) and not (within_a_run and claim.kind == "line"):
                    yield mark
                within_a_run = bool(mark) and claim.kind == "line"

    marks = list(dict.fromkeys(lacking(*_statements(decision))))

    def is_sound(card: Card) -> bool:
        sides = notation.spelt_as_code(f"{card.front} {card.back}")
        repeats_a_mark = any(notation.spelt_as_code(mark) in sides for mark in marks)
        return not repeats_a_mark and not any(lacking(card.front, card.back))

    cards = tuple(filter(is_sound, decision.cards))
    return replace(decision, unsupported=tuple(marks[:MAX_MARKS]), cards=cards)


def _givens(question: str, seen: list[Context], turn: _Source) -> list[str]:
    """To stand alone, a question takes what its turn lacks from earlier sections."""
    earlier = _Source(*(section.read() for section in seen))
    marked = {mark for section in seen for mark in section.unsupported}
    borrowed = (c for c in claims_in(question) if not turn.holds(c) and earlier.holds(c))
    return [claim.text for claim in borrowed if _mark(claim.text) not in marked]


def _statements(decision: Decision) -> list[str]:
    """A doubt is the one place where the model may use its own knowledge."""
    return [
        *(decision.title, decision.question, decision.conclusion),
        *(decision.explanation, decision.example, decision.understanding),
        *(text for text in decision.open_questions if not text.startswith(DOUBT)),
    ]


def _mark(written: str) -> str:
    text = " ".join(written.split())
    return text if len(text) <= _MAX_MARK_CHARS else text[:_MAX_MARK_CHARS] + "…"


class _Source:
    """Each spelling is worked out only if some claim needs it."""

    def __init__(self, *texts: str) -> None:
        self.text = "\n\n".join(texts)

    def holds(self, claim: Claim) -> bool:
        match claim.kind:
            case "line":
                line = notation.spelt_as_code(claim.text)
                return line in self._lines or line in self._inline_code
            case "code":
                pieces = _pieces(claim.text.removesuffix("()"))
                return all(notation.spelt_as_code(piece) in self._code for piece in pieces)
            case "formula":
                return self._holds_formula(claim.text)
            case "quotation":
                return all(notation.spelt_as_words(p) in self._words for p in _pieces(claim.text))
            case "number":
                return notation.value_of(claim.text) in self._values
            case "sign":
                return True  # only its place can be wrong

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
    def _values(self) -> set[str]:
        return set(notation.values_in(ENUMERATOR.sub(" ", self.text)))


def _pieces(text: str) -> list[str]:
    """An ellipsis stands for anything."""
    return [piece for piece in re.split(r"\.\.\.|…", text) if re.search(r"\w", piece)]


def _has_chain(source: str, formula: str) -> bool:
    """`a = c` follows from `a = b = c`, and from "a is c", but not from `a = b` alone."""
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
