"""Browsing the notes, and reading one with its links and images."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from study_note.app.library.related_sections import Related, links_of
from study_note.app.library.section_edits import Revision, latest_revisions
from study_note.catalogue.cards.note_cards import StudyCard
from study_note.catalogue.contents import page_at
from study_note.catalogue.files import Catalogue
from study_note.catalogue.links.tag_index import TagIndex
from study_note.catalogue.search.passages import PassageIndex
from study_note.domain import cloze
from study_note.domain.values import Card, VaultPath
from study_note.render.blocks import blocks_of, source_of, style_sheet
from study_note.render.html import Addresses, inline_html, to_html
from study_note.render.obsidian import IMAGE_SUFFIXES
from study_note.render.plain_formulas import readable
from study_note.text import language
from study_note.text.errors import StudyNoteError
from study_note.vault.disk import topics
from study_note.vault.disk.head import read_head
from study_note.vault.errors import VaultError
from study_note.vault.format import links
from study_note.vault.page import Page, Passage

__all__ = ["Addresses", "inline_html", "readable", "style_sheet", "to_html"]

PAGE_SIZE = 36
_MOST_TAGS = 24
_MAX_IMAGE_BYTES = 50 << 20


class NotFound(StudyNoteError):
    pass


class NoteSummary(NamedTuple):
    path: VaultPath
    topic: str
    title: str
    summary: str


class Overview(NamedTuple):
    topics: dict[str, int]
    tags: list[str]


class SectionView(NamedTuple):
    id: str  # empty for the person's own text between sections
    title: str
    blocks: list[str | Card]
    tags: list[str]
    related: list[Related]
    source: str
    is_editable: bool
    revision: Revision | None


class NoteView(NamedTuple):
    path: VaultPath
    topic: str
    title: str
    language: str
    conversation: str
    sections: list[SectionView]


def overview(catalogue: Catalogue) -> Overview:
    return Overview(catalogue.topics(), TagIndex(catalogue).commonest(_MOST_TAGS))


def notes_in(catalogue: Catalogue, topic: str, page: int) -> list[NoteSummary]:
    """Return one page of a topic's notes, newest first. Pages count from 1."""
    found = []
    for path in catalogue.newest(topic, PAGE_SIZE, (page - 1) * PAGE_SIZE):
        head = None
        with suppress(VaultError, OSError):  # the error is shown when the note is opened
            head = read_head(str(catalogue.vault.path(path)))
        title, summary = head[1:3] if head else (posixpath.basename(path)[:-3], "")
        found.append(NoteSummary(path, topics.of_path(path), title, summary))
    return found


def note(catalogue: Catalogue, path: VaultPath) -> NoteView:
    page = _page(catalogue, path)
    PassageIndex(catalogue).read_new_notes()
    revisions = latest_revisions(catalogue.vault, page)
    sections = [_view(catalogue, page, each, revisions.get(each.id)) for each in page.passages]
    spoken = language.detect(page.markdown)
    return NoteView(path, page.topic, page.head.title, spoken, page.head.conversation, sections)


def section_behind(catalogue: Catalogue, card: StudyCard) -> SectionView:
    page = _page(catalogue, card.path)
    passage = max((each for each in page.passages if each.line <= card.line), key=lambda p: p.line)
    return _view(catalogue, page, passage, None)


def answer_of(card: Card) -> str:
    return cloze.revealed(card)


def follow(
    catalogue: Catalogue, origin: str, target: str, *, is_a_wikilink: bool
) -> tuple[str, str]:
    """Return the path and the section that a link in a note leads to. Raises `NotFound`."""
    name, _, heading = target.partition("#")
    if is_a_wikilink:
        path = catalogue.path_named(f"{name.removesuffix('.md')}.md") if name else origin
    else:
        path = VaultPath(links.path_in(name, seen_from=origin))
        path = path if catalogue.lists(path) else catalogue.path_named(unquote(name))
    passages = _page(catalogue, VaultPath(path or name)).passages
    wanted = _letters(unquote(heading))
    named = (each.id for each in passages if each.id and _letters(each.title) == wanted)
    return path, next(named, "")


def image(catalogue: Catalogue, origin: str, name: str) -> bytes:
    """Read an image. Like Obsidian, look beside the note, then from the root, then anywhere."""
    if name.lower().endswith(IMAGE_SUFFIXES) and "\0" not in name + origin:
        for path in _places_for(catalogue, origin, name):
            is_hidden = any(part[:1] in ("", ".") for part in path.split("/"))
            with suppress(VaultError, OSError):
                if not is_hidden and catalogue.vault.path(path).is_file():
                    return catalogue.vault.read_bytes(path, limit=_MAX_IMAGE_BYTES) or b""
    raise NotFound("web.no_note", path=name)


def _letters(heading: str) -> str:
    """Reduce a heading to letters and digits, the part that Obsidian and GitHub links agree on."""
    return "".join(filter(str.isalnum, heading.casefold()))


def _places_for(catalogue: Catalogue, origin: str, name: str) -> Iterator[str]:
    yield posixpath.normpath(posixpath.join(posixpath.dirname(origin), name))
    yield posixpath.normpath(name)
    if os.path.basename(name) == name:
        yield from (posixpath.join(folder, name) for folder in catalogue.folders())


def _page(catalogue: Catalogue, path: VaultPath) -> Page:
    """Read a page. Raises `NotFound` for any path that the catalogue does not list."""
    if not (page := page_at(catalogue, path) if catalogue.lists(path) else None):
        raise NotFound("web.no_note", path=path)
    return page


def _view(
    catalogue: Catalogue, page: Page, passage: Passage, revision: Revision | None
) -> SectionView:
    section = passage.section
    related = {each.place: each for each in links_of(catalogue, page, section)} if section else {}
    return SectionView(
        id=passage.id,
        title=passage.title,
        blocks=list(blocks_of(passage)),
        tags=list(section.tags) if section else [],
        related=list(related.values()),
        source=source_of(passage),
        is_editable=bool(section),
        revision=revision,
    )
