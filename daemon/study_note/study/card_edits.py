"""Changing a card in its note. No other byte of the note changes."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from study_note.catalogue.cards import CardIndex
from study_note.catalogue.note_cards import StudyCard
from study_note.domain.values import Card
from study_note.text import language
from study_note.vault import recall
from study_note.vault.errors import Changed
from study_note.vault.note import newline_of
from study_note.vault.page import Page, read_page

_AFTER_A_LINE_END = re.compile("(?<=\n)|(?<=\r)(?!\n)")


def rewrite(index: CardIndex, card: StudyCard, new: Card | None) -> None:
    """Replace a card, or with None, take it out."""
    with _lines_of(index, card.path) as (page, lines):
        present = _as_it_is_now(index, card, page)
        first_line = lines[present.line]
        margin = first_line.removesuffix(first_line.lstrip())
        new_lines = recall.render(new, language.detect(new.front)).split("\n") if new else []
        newline = newline_of(page.text)
        lines[present.line : present.end] = [margin + line + newline for line in new_lines]


def write_ids(index: CardIndex, path: str, cards: Collection[StudyCard]) -> None:
    """Give a person's own cards in one note their markers, so that every computer knows them."""
    with _lines_of(index, path) as (page, lines):
        for card in cards:
            at = _as_it_is_now(index, card, page).line
            if "```" not in lines[at] and "$$" not in lines[at]:
                lines[at] = recall.with_marker(lines[at], card.id)


@contextmanager
def _lines_of(index: CardIndex, path: str) -> Iterator[tuple[Page, list[str]]]:
    """Yield a note and its lines with their ends, and save what is done to those."""
    vault = index.catalogue.vault
    with vault.writing() as writer:
        if not (page := read_page(vault, path)):
            raise Changed(vault.root / path)
        lines = _AFTER_A_LINE_END.split(page.text)
        yield page, lines
        if (text := "".join(lines)) != page.text:
            writer.replace(path, text, expected=page.text)


def _as_it_is_now(index: CardIndex, card: StudyCard, page: Page) -> StudyCard:
    same = [now for now in index.in_page(page) if replace(now.card, id=card.id) == card.card]
    if not same:
        raise Changed(index.catalogue.vault.root / card.path)
    return min(same, key=lambda now: (now.id != card.id, abs(now.line - card.line)))
