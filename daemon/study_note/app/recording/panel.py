"""What a panel beside a conversation shows: its note, the open gaps, and the next due card."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from study_note.app.resources import deck_of
from study_note.app.review import card_actions
from study_note.domain import cloze
from study_note.domain.values import Conversation, digest
from study_note.notes.library import Library
from study_note.render.blocks import blocks_of
from study_note.render.html import inline_html, to_html
from study_note.text.errors import FORESEEN
from study_note.vault.page import Page, Passage, read_page

_MOST_GAPS = 50


class Panel(NamedTuple):
    """A panel's content. Text from notes is HTML that can run or load nothing."""

    note_version: str
    sections: list[dict[str, str]] | None  # None: the panel has this version already
    gaps: list[dict[str, str]]
    card: dict[str, str] | None


def panel_for(library: Library, conversation: Conversation, known_version: str) -> Panel:
    page = None
    with suppress(*FORESEEN):  # the status says what is wrong with the note
        found = library.notes.open(conversation)
        page = read_page(library.vault, found.path) if found else None
    version = digest(page.text, 16) if page else "none"
    sections = None if version == known_version else _sections(page)
    with deck_of(library) as deck:
        due, gaps = deck.due()[:1], card_actions.open_gaps(deck, "")[:_MOST_GAPS]
    cards = (
        {"id": c.id, "front": to_html(c.card.front), "back": to_html(cloze.revealed(c.card))}
        for c in due
    )
    listed = [
        {"kind": g.kind, "topic": g.topic, "question": inline_html(g.question)} for g, _ in gaps
    ]
    return Panel(version, sections, listed, next(cards, None))


def _sections(page: Page | None) -> list[dict[str, str]]:
    return [_section(passage, page) for passage in page.passages if passage.id] if page else []


def _section(passage: Passage, page: Page) -> dict[str, str]:
    """Render a section without its cards, since the panel may be about to ask them."""
    prose = "\n".join(block for block in blocks_of(passage, page) if isinstance(block, str))
    lines = prose.strip().splitlines()[1:]
    if lines and lines[-1].startswith("**") and lines[-1].endswith("**"):  # the cards' heading
        lines.pop()
    return {
        "id": passage.id,
        "title": inline_html(passage.title),
        "html": to_html("\n".join(lines)),
    }
