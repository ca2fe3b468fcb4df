"""Changing a card in its note, and taking that back. No other byte of the note changes."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from study_note.catalogue.cards.card_index import CardIndex
from study_note.catalogue.cards.note_cards import StudyCard
from study_note.domain.values import Card, VaultPath
from study_note.notes import question_notes
from study_note.text import language
from study_note.text.errors import StudyNoteError, explain
from study_note.text.line_ends import newline_of, with_lf
from study_note.text.messages import Message
from study_note.vault.errors import Changed, VaultError
from study_note.vault.format import card_items, markers
from study_note.vault.format.note import parse
from study_note.vault.page import Page, read_page

_AFTER_A_LINE_END = re.compile("(?<=\n)|(?<=\r)(?!\n)")


class EditedSince(StudyNoteError):
    """A card was changed in its file after the edit that was to be undone."""


class CardEdit(NamedTuple):
    """What `undo` needs to take a `rewrite` back."""

    old: StudyCard
    new: Card | None
    text_before: str
    text_after: str


def rewrite(index: CardIndex, card: StudyCard, new: Card | None) -> CardEdit:
    """Replace a card, or with None, remove it. A heading that repeats its question changes too."""
    with _lines_of(index, card.path) as (page, lines):
        present, newline = _as_it_is_now(index, card, page), newline_of(page.text)
        margin = lines[present.line].removesuffix(lines[present.line].lstrip())
        new_lines = _rendered(new) if new else []
        lines[present.line : present.end] = [margin + line + newline for line in new_lines]
        if (heading := _own_heading(page, present, lines)) is not None:
            lines[heading] = question_notes.heading_of(new) + newline if new else ""
        return CardEdit(present, new, page.text, "".join(lines))


def undo(index: CardIndex, edit: CardEdit) -> None:
    """Put a card back as it was. Whatever else has changed in its note since then stays."""
    path = next(iter(index.catalogue.paths_of(edit.old.note)), edit.old.path)
    with _lines_of(index, path) as (page, lines):
        if page.text == edit.text_after:
            lines[:] = [edit.text_before]
            return
        if not edit.new:
            _put_back(index, edit, page, lines)
            return
        if all(replace(now.card, id=edit.new.id) != edit.new for now in index.in_page(page)):
            raise EditedSince("review.edited_since")
    rewrite(index, replace(edit.old, path=path, card=edit.new), edit.old.card)


def write_missing_ids(
    index: CardIndex, cards: Iterable[StudyCard], pages: Mapping[VaultPath, Page]
) -> list[Message]:
    """Write the ids that these cards lack into their notes, and return what went wrong.

    Otherwise another computer would take an edited card for a new one.
    """
    unmarked = [card for card in cards if markers.card(card.id) not in pages[card.path].text]
    problems = []
    for path, its_cards in groupby(sorted(unmarked, key=lambda c: c.path), lambda c: c.path):
        try:
            write_ids(index, path, list(its_cards))
        except (VaultError, OSError) as error:
            problems.append(explain(error))
    return problems


def write_ids(index: CardIndex, path: VaultPath, cards: Collection[StudyCard]) -> None:
    """Write id markers into a note's hand-written cards, so that every computer agrees on them."""
    with _lines_of(index, path) as (page, lines):
        unchanged = {now.card: now.line for now in index.in_page(page)}
        for card in cards:
            at = unchanged.get(card.card) or _as_it_is_now(index, card, page).line
            if "```" not in lines[at] and "$$" not in lines[at]:
                lines[at] = card_items.with_marker(lines[at], card.id)


@contextmanager
def _lines_of(index: CardIndex, path: VaultPath) -> Iterator[tuple[Page, list[str]]]:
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


def _rendered(card: Card) -> list[str]:
    return card_items.render(card, language.detect(card.front)).split("\n")


def _own_heading(page: Page, card: StudyCard, lines: list[str]) -> int | None:
    """Find the heading that an imported question was given, unless the person has changed it."""
    if page.head.conversation or not card.section:
        return None
    first = next(passage.line for passage in page.passages if passage.id == card.section)
    heading = question_notes.heading_of(card.card)
    return next((at for at in range(first, card.line) if lines[at].rstrip() == heading), None)


def _put_back(index: CardIndex, edit: CardEdit, page: Page, lines: list[str]) -> None:
    """Write a dropped card where it was, or as near to that as the note now allows."""
    cards, newline = index.in_page(page), newline_of(page.text)
    if any(card.id == edit.old.id for card in cards):
        return
    before, after, now = (
        _span_of(text, edit.old.section) for text in (edit.text_before, edit.text_after, page.text)
    )
    if before and after and now and with_lf(page.text[now]) == with_lf(edit.text_after[after]):
        section = edit.text_before[before]
        if page.text[now] != edit.text_after[after]:  # an editor has changed the line ends
            section = with_lf(section).replace("\n", newline)
        lines[:] = [page.text[: now.start], section, page.text[now.stop :]]
        return
    if ends := [card.end for card in cards if card.section == edit.old.section]:
        at, new = max(ends), _rendered(edit.old.card)
    elif now:  # above the section's end marker
        at = len(_AFTER_A_LINE_END.findall(page.text, 0, now.stop))
        new = ["", *_rendered(edit.old.card), ""]
    else:
        at, new = len(lines), ["", *_rendered(edit.old.card)]
    if not "".join(lines[:at]).endswith(("\n", "\r")):
        new = ["", *new]
    lines[at:at] = [line + newline for line in new]


def _span_of(text: str, section_id: str) -> slice | None:
    sections = parse(text, "the note").sections
    return next((slice(s.start, s.end) for s in sections if s.id == section_id), None)
