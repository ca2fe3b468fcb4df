"""Finding sections and notes by their words."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, NamedTuple

from study_note.catalogue.files import Catalogue
from study_note.catalogue.search import Hit, WordIndex
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message

USUAL_LIMIT = 20


class Found(NamedTuple):
    root: Path
    hits: list[Hit]
    problems: list[Message]  # of the notes that could not be searched

    def to_json(self) -> dict[str, Any]:
        problems = [problem.to_json() for problem in self.problems]
        return {"root": str(self.root), "hits": self.hits, "problems": problems}


def search(
    catalogue: Catalogue,
    words: str,
    *,
    topic: str = "",
    limit: int = USUAL_LIMIT,
    answers: bool = True,
) -> Found:
    """With `answers` false, no snippet gives away the answer to a card."""
    catalogue.catch_up()
    topic = catalogue.topic_named(topic)
    hits = WordIndex(catalogue).find(words, topic=topic, limit=limit, answers=answers)
    return Found(catalogue.vault.root, hits, catalogue.problems())


def best_place(found: Found) -> tuple[Path, int]:
    """Return the note that matched best, and the line in it, from 0."""
    if not found.hits:
        raise StudyNoteError("open.no_match")
    return found.root / found.hits[0].path, found.hits[0].line


def latest_note(catalogue: Catalogue) -> Path:
    catalogue.catch_up()
    root = catalogue.vault.root
    notes = [root / path for path in catalogue.paths()]
    if not notes:
        raise StudyNoteError("open.no_note", root=root)
    return max(notes, key=os.path.getmtime)
