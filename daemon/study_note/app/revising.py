"""Editing a section, and seeing or taking back what a follow-up did to it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from study_note.app import notes
from study_note.catalogue.files import Catalogue
from study_note.domain.values import Conversation, digest
from study_note.recorder.core import Recorder
from study_note.text.errors import StudyNoteError
from study_note.text.language import UNSPACED
from study_note.text.messages import Message
from study_note.vault import history, layout, markers, tags
from study_note.vault.errors import Changed, Damaged
from study_note.vault.folder import MAX_NOTE_BYTES, Vault
from study_note.vault.note import Note, Section, parse, with_lf
from study_note.vault.page import Page, read_page

_CONTEXT = 20  # words that are shown on each side of a change
_MOST_COMPARED = 6000  # words; comparing takes their square


class EditedMeanwhile(StudyNoteError):
    pass


class Editable(NamedTuple):
    title: str
    text: str  # all that is between its markers
    understanding: str
    version: str


class Revision(NamedTuple):
    """The latest follow-up that rewrote a section."""

    name: str
    before: str
    after: str
    can_be_undone: bool

    def changes(self) -> Iterator[tuple[Literal["same", "removed", "added"], str]]:
        piece = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+ ?|\W", re.S)
        old, new = (piece.findall(text)[:_MOST_COMPARED] for text in (self.before, self.after))
        for kind, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
            if kind == "equal":
                is_long = b - a > 3 * _CONTEXT
                around = [*old[a : a + _CONTEXT], " … ", *old[b - _CONTEXT : b]]
                yield "same", "".join(around if is_long else old[a:b])
                continue
            if a < b:
                yield "removed", "".join(old[a:b])
            if c < d:
                yield "added", "".join(new[c:d])


def editable(catalogue: Catalogue, path: str, section_id: str) -> Editable:
    note, section = _find(catalogue, path, section_id)
    text = _text_of(note, section)
    title = layout.title_of(section.body)
    return Editable(title, text.strip("\n"), layout.understanding_of(text), digest(text, 16))


def save_text(recorder: Recorder, path: str, section_id: str, version: str, text: str) -> None:
    """Raises `EditedMeanwhile` unless the section is still as it was at `version`."""
    _save(
        recorder, path, section_id, version, lambda _: "\n\n" + with_lf(text).strip("\n") + "\n\n"
    )


def save_understanding(
    recorder: Recorder, path: str, section_id: str, version: str, words: str
) -> None:
    _save(
        recorder, path, section_id, version, lambda t: layout.with_understanding(t, with_lf(words))
    )


def latest_revisions(vault: Vault, page: Page) -> dict[str, Revision]:
    """Only the conversation's very latest change can be undone."""
    if not page.head.conversation:
        return {}
    sections = {passage.id: passage.section for passage in page.passages if passage.section}
    revisions: dict[str, Revision] = {}
    seen: set[str] = set()
    for entry in history.newest_first(vault, Conversation.parse(page.head.conversation)):
        section = sections.get(entry.meta["section"])
        if section and entry.meta["source"] not in section.sources:
            continue  # a crash came before it reached the note
        if section and entry.replaced and section.id not in seen:
            can_be_undone = not seen and not section.edited
            before, after = _prose_of(entry.replaced), _prose_of(section.body)
            revisions[section.id] = Revision(entry.name, before, after, can_be_undone)
        seen.add(entry.meta["section"])
    return revisions


def undo_revision(recorder: Recorder, path: str, name: str) -> Message | None:
    """Return why the index is behind, if it is. A second click undoes nothing more."""
    page = _page_of(recorder.catalogue, path)
    revisions = latest_revisions(recorder.vault, page).values()
    if not any(each.name == name and each.can_be_undone for each in revisions):
        raise StudyNoteError("web.not_the_latest_change")
    conversation = Conversation.parse(page.head.conversation)
    return notes.undo(recorder.notes, recorder.indexer, conversation)


def _save(
    recorder: Recorder, path: str, section_id: str, version: str, change: Callable[[str], str]
) -> None:
    with recorder.vault.writing() as writer:
        note, section = _find(recorder.catalogue, path, section_id)
        if digest(old := _text_of(note, section), 16) != version:
            raise EditedMeanwhile("web.edited_meanwhile")
        start, end = section.body_start, note.text.rindex("<!--", 0, section.end)
        text = note.text[:start] + change(old).replace("\n", note.newline) + note.text[end:]
        _require_sound(text, like=note)
        try:
            writer.replace(path, text, expected=note.text)
        except Changed:
            raise EditedMeanwhile("web.edited_meanwhile") from None


def _require_sound(text: str, like: Note) -> None:
    if len(text.encode()) > MAX_NOTE_BYTES:
        raise StudyNoteError("web.too_long", mib=MAX_NOTE_BYTES >> 20)
    try:
        is_sound = [s.id for s in parse(text, "").sections] == [s.id for s in like.sections]
    except Damaged:
        is_sound = False
    if not is_sound:
        raise StudyNoteError("web.would_damage")


def _page_of(catalogue: Catalogue, path: str) -> Page:
    if not (page := read_page(catalogue.vault, path) if catalogue.lists(path) else None):
        raise EditedMeanwhile("web.no_note", path=path)
    return page


def _find(catalogue: Catalogue, path: str, section_id: str) -> tuple[Note, Section]:
    note = parse(_page_of(catalogue, path).text, catalogue.vault.root / path)
    if not (section := note.section(section_id)):
        raise EditedMeanwhile("web.section_gone")
    return note, section


def _text_of(note: Note, section: Section) -> str:
    return with_lf(note.text[section.body_start : note.text.rindex("<!--", 0, section.end)])


def _prose_of(section_text: str) -> str:
    text = markers.SECTION.sub("", with_lf(section_text))
    for line in reversed(tags.lines_in(text)):
        text = text[: line.start()] + text[line.end() :]
    return re.sub(r"\*\*|^#+ |(?<=\n)\n", "", layout.prose_of(text), flags=re.M)
