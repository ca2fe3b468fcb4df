"""Judging two sections by their subjects. A wrong link is worse than none, so doubt means no.

One shared word proves nothing: a matrix has a kernel, and so has Linux. The fewer words two
subjects share, the more of each they must make up. `docs/finding.md` says how well this does.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import cached_property

from study_note.catalogue.links.subject import Subject
from study_note.text.terms import have_other_givens


class Pair:
    """Compares two sections. `rarity` weighs each term; `by_meaning` is their cosine, or 0."""

    def __init__(
        self, one: Subject, other: Subject, rarity: Mapping[str, float], by_meaning: float
    ) -> None:
        self._one, self._other, self._rarity = one, other, rarity
        self._by_meaning = by_meaning
        self._by_words = self._cosine(one.weights, other.weights)
        self._shared_tags = set(one.tags) & set(other.tags)

    @property
    def closeness(self) -> float:
        return max(self._by_words, self._by_meaning / 2)

    @cached_property
    def is_close(self) -> bool:
        one, other, by_words = self._one, self._other, self._by_words
        named, shared = len(one.named & other.named), len(one.weights.keys() & other.weights.keys())
        if self._by_meaning >= 0.72:
            return True
        if not named:
            return False
        is_the_subject_of_one = bool(self._shared_tags & {*one.tags[:1], *other.tags[:1]})
        return (
            by_words >= 0.6
            or (shared >= 3 and (by_words >= 0.4 or self._by_meaning >= 0.6))
            or (shared >= 4 and named >= 2 and by_words >= 0.2)
            or (named >= 3 and by_words >= 0.1)
            or (named >= 2 and bool(self._shared_tags) and by_words >= 0.2)
            or (is_the_subject_of_one and by_words >= 0.15)
            or (len(self._shared_tags) >= 2 and by_words >= 0.08)
        )

    @cached_property
    def asks_the_same(self) -> bool:
        one, other = self._one, self._other
        if not self.is_close or have_other_givens(set(one.givens), set(other.givens)):
            return False
        by_question = self._likeness(one.question, other.question)
        if by_question >= 0.4 and self._is_a_contrast():
            return False
        is_one_kind = one.kind_of_question == other.kind_of_question
        if is_one_kind and (by_question >= 0.75 or self._by_meaning >= 0.85):
            return True
        by_conclusion = self._likeness(one.conclusion, other.conclusion)
        if one.names & self._shared_tags and other.names & self._shared_tags:
            is_translated = one.is_chinese != other.is_chinese and len(self._shared_tags) >= 2
            if is_one_kind and (by_question >= 0.5 or is_translated):
                return True
            return by_conclusion >= 0.3 or self._by_meaning >= 0.75
        return by_conclusion >= (0.35 if is_one_kind else 0.45) and self._by_words >= 0.42

    def _is_a_contrast(self) -> bool:
        """Whether each question names a subject that the other lacks, as "insert" and "delete"."""
        one, other = self._one, self._other
        only_one = (set(one.title) & set(one.question)) - {*other.title, *other.question}
        only_other = (set(other.title) & set(other.question)) - {*one.title, *one.question}
        return bool(only_one and only_other)

    def _likeness(self, one: Iterable[str], other: Iterable[str]) -> float:
        return self._cosine(dict.fromkeys(one, 1), dict.fromkeys(other, 1))

    def _cosine(self, one: Mapping[str, float], other: Mapping[str, float]) -> float:
        first, second = (
            {term: weight * self._rarity[term] for term, weight in weights.items()}
            for weights in (one, other)
        )
        product = sum(first[term] * second[term] for term in sorted(first.keys() & second.keys()))
        return product and product / math.hypot(*first.values()) / math.hypot(*second.values())
