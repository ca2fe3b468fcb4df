"""Reading a file of questions: Markdown in many styles, or the table that another program exports.

Every line of a file ends up in a card as it was written, is structure, or is named as unused.
"""

from __future__ import annotations

from study_note.study.questions import markdown, tables
from study_note.study.questions.result import QuestionSet

SUFFIXES = (".md", ".markdown", ".txt", *tables.SUFFIXES)
_LINES_OF_A_CARD = 3  # in Markdown; many more lines with a tab than that are a table's rows


def read(text: str, fallback_title: str, suffix: str = ".md") -> QuestionSet:
    """`text` has LF line ends. `fallback_title` names a set that does not name itself."""
    suffix = suffix.lower()
    if suffix in tables.SUFFIXES or tables.has_anki_header(text):
        return tables.read(text, fallback_title, suffix)
    found = markdown.read(text, fallback_title)
    if suffix == ".txt" and tables.tabbed_rows(text) > _LINES_OF_A_CARD * len(found.cards):
        return tables.read(text, fallback_title, suffix)
    return found
