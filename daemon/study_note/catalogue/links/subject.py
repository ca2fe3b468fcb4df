"""What a section is about: the words of its title, concepts, question and conclusion."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from study_note.catalogue.search.words import terms_of
from study_note.text.terms import givens, kind_of_question
from study_note.vault.format import escaping, layout, tags
from study_note.vault.format.note import Section

_MOST_CHARS = 400


class Subject(NamedTuple):
    weights: dict[str, float]  # of every term
    title: list[str]
    concepts: list[str]
    question: list[str]
    conclusion: list[str]
    kind_of_question: str
    givens: list[str]
    tags: list[str]

    @classmethod
    def of(cls, section: Section) -> Subject:
        body, asked = section.body, layout.question_of(section.body)[:_MOST_CHARS]
        parts = (
            layout.title_of(body),
            ", ".join([*section.concepts, *section.own_tags]),
            asked,
            layout.conclusion_of(body),
        )
        title, concepts, question, conclusion = map(_distinct_terms, parts)
        weights = Counter[str]()
        for terms, weight in ((title, 4), (concepts, 3), (question, 2), (conclusion, 1)):
            weights.update(dict.fromkeys(terms, weight))
        return cls(
            weights=dict(weights),
            title=title,
            concepts=concepts,
            question=question,
            conclusion=conclusion,
            kind_of_question=kind_of_question(asked),
            givens=sorted(givens(asked)),
            tags=list(map(tags.as_typed, section.tags)),
        )

    @property
    def is_chinese(self) -> bool:
        return not "".join(self.question).isascii()

    @property
    def names(self) -> set[str]:
        """The tag for its exact subject, and in a Chinese note, that tag's translation."""
        return set(self.tags[: 1 if "".join(self.tags[:1]).isascii() else 2])

    @property
    def named(self) -> set[str]:
        return {*self.title, *self.concepts}


def _distinct_terms(text: str) -> list[str]:
    return list(dict.fromkeys(terms_of(escaping.restored(text[:_MOST_CHARS]))))
