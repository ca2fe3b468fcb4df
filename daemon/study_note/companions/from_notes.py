"""A skill that tells an agent what the person has learned in a topic. No model writes it."""

from __future__ import annotations

import re
from typing import NamedTuple

from study_note.domain.values import digest
from study_note.text import language
from study_note.text.messages import Message
from study_note.vault.format import escaping, layout
from study_note.vault.page import Page

_MOST_CHARS = 20_000  # an agent reads a skill whole


class SkillDraft(NamedTuple):
    name: str
    description: str
    body: str
    left_out: int  # sections that did not fit


def draft(topic: str, pages: list[Page]) -> SkillDraft:
    """Draft a skill from the conclusions of a topic's sections, latest notes first."""
    corrected = {passage.corrects for page in pages for passage in page.passages}
    lessons = []
    for page in sorted(pages, key=lambda page: page.path, reverse=True):
        for passage in page.passages:
            conclusion = layout.conclusion_of(passage.text) if passage.id else ""
            if conclusion and passage.id not in corrected:
                lessons.append(escaping.restored(f"## {passage.title}\n\n{conclusion}"))
    kept, size = [], 0
    for lesson in lessons:
        if (size := size + len(lesson)) <= _MOST_CHARS:
            kept.append(lesson)
    spoken = language.detect("\n".join(kept))
    preface = Message("from_notes.preface", topic=topic).words(spoken)
    description = Message("from_notes.description", topic=topic).words(spoken)
    name = "-".join(re.findall("[a-z0-9]+", topic.lower()))[:50].strip("-") or digest(topic, 6)
    body = "\n\n".join([preface, *kept]) + "\n" if kept else ""
    return SkillDraft(f"{name}-notes", description, body, len(lessons) - len(kept))
