"""A passage as a page shows it, on the exported site and in the web app."""

from __future__ import annotations

import re
from collections.abc import Iterator
from importlib.resources import files

from study_note.domain.values import Card
from study_note.text.prose import masked
from study_note.vault.format import additions, card_items, layout, markers
from study_note.vault.page import Page, Passage

_COMMENT = re.compile(r"(?<!\\)%%.*?%%|(?<!\\)<!--.*?-->", re.S)
_FOOTNOTE = re.compile(r"^\[\^([^\]\s]+)\]:.*(?:\n+(?: {4}|\t).*)*", re.M)


def style_sheet() -> str:
    return (files("study_note.render") / "style.css").read_text(encoding="utf-8")


def blocks_of(passage: Passage, page: Page) -> Iterator[str | Card]:
    """Cut a passage, without its source line, into prose and the cards that fold away."""
    for block in _prose_and_cards(passage):
        yield _with_footnotes(block, page) if isinstance(block, str) else block


def without_comments(text: str) -> str:
    """Take out what Obsidian hides. A comment that is never closed stays in view."""
    if "%%" not in text and "<!--" not in text:
        return text
    for comment in reversed(list(_COMMENT.finditer(masked(text, keep_formulas=True)))):
        text = text[: comment.start()] + text[comment.end() :]
    return text


def _with_footnotes(prose: str, page: Page) -> str:
    """Add the footnotes that a text refers to. They usually stand at the end of the whole page."""
    if not (named := set(re.findall(r"\[\^([^\]\s]+)\](?!:)", prose))):
        return prose
    wanted = named - {found[1] for found in _FOOTNOTE.finditer(prose)}
    defined = _FOOTNOTE.finditer(without_comments(page.markdown))
    return "\n\n".join([prose, *(found[0] for found in defined if found[1] in wanted)])


def _prose_and_cards(passage: Passage) -> Iterator[str | Card]:
    body = layout.split_source(passage.text)[0] if passage.section else passage.text
    body = markers.without_cards(body)
    if spans := passage.section.additions if passage.section else []:
        lesson, recall, rest = layout.split_at_recall(body)
        body = additions.between_edges(lesson, spans) + recall + rest
    body = without_comments(body)
    lines, position = body.split("\n"), 0
    for card, first, end in card_items.cards_in(body):
        if first >= position:
            yield "\n".join(lines[position:first])
            yield card
            position = end
    yield "\n".join(lines[position:])


def source_of(passage: Passage) -> str:
    return layout.split_source(passage.text)[1] if passage.section else ""
