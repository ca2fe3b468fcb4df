"""From a question file to a note. Importing the same set again brings that note up to date."""

from __future__ import annotations

import posixpath
from collections import deque
from datetime import date
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from study_note.catalogue.cards.note_cards import answer_digest
from study_note.catalogue.files import Catalogue
from study_note.domain.values import Card, VaultPath, digest
from study_note.drafting.redaction import Redactor
from study_note.hosts.registry import Hosts
from study_note.notes import question_notes
from study_note.notes.library import Library
from study_note.notes.writer import FoundNote
from study_note.study import questions
from study_note.study.questions.result import STRAY, QuestionSet, Unused
from study_note.system.files import read_text, with_stored_name
from study_note.text import language
from study_note.text.errors import StudyNoteError, UsageError
from study_note.text.messages import Message
from study_note.vault.disk import topics
from study_note.vault.format.metadata import NoteMeta
from study_note.vault.format.note import Note, parse

__all__ = ["Unused"]

MAX_FILE_BYTES = 1 << 20
_AGREEING_PER_CHANGE = 20  # unchanged answers needed per changed one, to count as the same set


class ImportedQuestions(NamedTuple):
    notes: list[Path]
    remarks: list[Message]


def are_question_files(paths: list[Path]) -> bool:
    """Tell question files from logs and saved chats. One import cannot take both."""
    kinds = {path.suffix.lower() in questions.SUFFIXES and not _is_a_chat(path) for path in paths}
    if len(kinds) > 1:
        raise UsageError("import.mixed")
    return True in kinds


def read_questions(file: Path) -> QuestionSet:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise StudyNoteError("file.too_large", file=file, mib=MAX_FILE_BYTES >> 20)
    try:
        text = read_text(file)
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise StudyNoteError("file.not_utf8", file=file)
    found = questions.read(text, with_stored_name(file).stem, file.suffix)
    if not found.cards and all(unused.reason is STRAY for unused in found.unused):
        raise StudyNoteError("questions.none", file=file)
    return found


def import_questions(
    library: Library, file: Path, found: QuestionSet, typed_topic: str
) -> ImportedQuestions:
    """Write the questions of a file into their notes."""
    catalogue, settings, vault = library.catalogue, library.settings, library.vault
    spoken: str = settings.language
    if spoken == "auto":
        spoken = language.detect(*(card.front for card in found.cards[:20]))
    topic = topics.from_typed(typed_topic or topics.INBOX, topics.existing(vault.root))
    catalogue.refresh(thorough=True)
    title, parts = _set_for(catalogue, found, file.resolve())
    cards, remarks = _without_keys(found.cards_under(title), Redactor(settings.secret_patterns))
    if title != found.title and not parts:
        remarks.append(Message("questions.other_set", title=found.title, new_title=title))
    if parts and not typed_topic:  # further parts go beside the first
        topic = posixpath.dirname(parts[min(parts)].path) or topic

    present = {section.id for part in parts.values() for section in part.note.sections}
    waiting = deque(card for card in cards if question_notes.section_id_of(card) not in present)
    paths, renewed = [], 0
    for number in range(1, question_notes.MOST_PARTS + 1):
        if not (part := parts.get(number)) and not waiting:
            continue
        path, note = part or _new_part(vault.root, title, number, topic)
        note, changed = question_notes.renewed(note, cards if part else (), spoken)
        new_path = _place_for(vault.root, path, note, topic, remarks) if typed_topic else path
        facts: NoteMeta = {"filed_in": topic} if new_path != path or not part else {}
        text = question_notes.filled(note, waiting, spoken, _mark_of(file), facts)
        with vault.writing() as writer:
            if not part or text != part.note.text:
                writer.replace(path, text, expected=part.note.text if part else None)
            if new_path != path:
                writer.move(path, new_path)
        paths.append(vault.root / new_path)
        renewed += changed
    library.indexer.mark_behind()
    library.indexer.catch_up()
    remarks += [Message("questions.renewed", number=renewed)] if renewed else []
    return ImportedQuestions(paths, remarks)


def _is_a_chat(file: Path) -> bool:
    """Raises `LogError` if it could be either."""
    is_readable = file.is_file() and file.suffix.lower() not in questions.tables.SUFFIXES
    return is_readable and any(Hosts().files.read_under(file, lambda _: None, exports_only=True))


def _set_for(
    catalogue: Catalogue, found: QuestionSet, file: Path
) -> tuple[str, dict[int, FoundNote]]:
    """Find the set that a file belongs to, or else a title that is free, and its notes.

    The file that a set came from may change it freely. Another file of the same title belongs to
    it only if the content agrees, as when the file was moved.
    """
    place = file.parent.name if file.stem == found.title else file.stem
    qualified = (f"{found.title} ({place}{f' {n}' if n > 1 else ''})" for n in count(1))
    taken: dict[str, dict[int, FoundNote]] = {}
    for title in chain([found.title], qualified):
        if not (parts := _parts_of(catalogue, title)) and (taken or title != found.title):
            break
        taken[title] = parts
    known = {name: parts for name, parts in taken.items() if parts}
    for name, parts in known.items():
        if any(_mark_of(file) in question_notes.files_of(part.note) for part in parts.values()):
            return name, parts
    for name, parts in known.items():
        if _agrees(found.cards_under(name), [part.note for part in parts.values()]):
            return name, parts
    return title if found.title in known else found.title, {}


def _parts_of(catalogue: Catalogue, title: str) -> dict[int, FoundNote]:
    vault, parts = catalogue.vault, {}
    for number in range(1, question_notes.MOST_PARTS + 1):
        for path in catalogue.paths_of(question_notes.identity_of(title, number))[:1]:
            parts[number] = FoundNote(path, parse(vault.read(path) or "", vault.root / path))
    return parts


def _agrees(cards: list[Card], notes: list[Note]) -> bool:
    """Whether these are mostly the questions that the notes hold, with the same answers."""
    sections = {section.id: section for note in notes for section in note.sections}
    same = other = 0
    for card in cards:
        if section := sections.get(question_notes.section_id_of(card)):
            stored = question_notes.card_in(section)
            is_same = stored and answer_digest(stored.back) == answer_digest(card.back)
            same += bool(is_same)
            other += not is_same and not section.edited
    if not any(map(question_notes.files_of, notes)):  # it is not known where they came from
        return same > 0 and same >= other
    return 2 * same > min(len(cards), len(sections)) and other * _AGREEING_PER_CHANGE <= same


def _mark_of(file: Path) -> str:
    """Return a digest of a file's path, since a note names no path of this computer."""
    return digest(ascii(str(file.resolve())), 8)


def _new_part(root: Path, title: str, number: int, topic: str) -> FoundNote:
    note = question_notes.new_note(title, number, today := date.today())
    name = topics.note_name(note.meta["title"], note.meta["id"], today)
    return FoundNote(topics.path_in(root, topic, name), note)


def _place_for(
    root: Path, path: VaultPath, note: Note, topic: str, remarks: list[Message]
) -> VaultPath:
    """Return a note's path under a topic, and say so. One that was filed by hand stays."""
    if topics.is_in(path, topic):
        return path
    if topics.was_filed_by_hand(path, note.meta.get("filed_in")):
        remarks.append(Message("questions.stays", path=path))
        return path
    remarks.append(Message("import.moves", notes=1, topic=topic))
    return topics.path_in(root, topic, path)


def _without_keys(cards: list[Card], mask: Redactor) -> tuple[list[Card], list[Message]]:
    """Mask only what is surely a secret. `password: "raspberry"` may be the very answer."""
    keys = mask.keys_only
    masked = [Card(keys(c.front), keys(c.back), c.id, tuple(map(keys, c.hints))) for c in cards]
    changed = (new for new, old in zip(masked, cards, strict=True) if new != old)
    questions = (card.front.partition("\n")[0][:60] for card in changed)
    return masked, [Message("questions.masked", question=question) for question in questions]
