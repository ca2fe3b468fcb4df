"""From a question file to a note. Importing the same title again brings that note up to date."""

from __future__ import annotations

import posixpath
from datetime import date
from pathlib import Path

from study_note.catalogue.files import Catalogue
from study_note.config.settings import Settings
from study_note.domain.values import Card
from study_note.drafting.redaction import Redactor
from study_note.recorder.indexer import Indexer
from study_note.study import questions
from study_note.study.questions.result import STRAY, QuestionSet
from study_note.text import language
from study_note.text.errors import StudyNoteError, UsageError
from study_note.vault import compose, topics
from study_note.vault.note import parse

MAX_FILE_BYTES = 1 << 20


def are_question_files(paths: list[Path]) -> bool:
    """Tell question files from logs. One import cannot take both."""
    kinds = {path.suffix.lower() in questions.SUFFIXES for path in paths}
    if len(kinds) > 1:
        raise UsageError("import.mixed")
    return True in kinds


def read_questions(file: Path) -> QuestionSet:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise StudyNoteError("file.too_large", file=file, mib=MAX_FILE_BYTES >> 20)
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise StudyNoteError("file.not_utf8", file=file)
    found = questions.read(text, file.stem, file.suffix)
    if not found.cards and all(unused.reason is STRAY for unused in found.unused):
        raise StudyNoteError("questions.none", file=file)
    return found


def import_questions(
    catalogue: Catalogue, indexer: Indexer, settings: Settings, found: QuestionSet, typed_topic: str
) -> Path:
    """Write the questions into their note, and return its path."""
    vault, today = catalogue.vault, date.today()
    spoken: str = settings.language
    if spoken == "auto":
        spoken = language.detect(*(card.front for card in found.cards[:20]))
    mask = Redactor(settings.secret_patterns)
    cards = [
        Card(mask(c.front), mask(c.back), c.id, tuple(map(mask, c.hints))) for c in found.cards
    ]
    note = compose.new_note(found.title, spoken, today, None)
    topic = topics.from_typed(typed_topic or topics.INBOX, topics.existing(vault.root))
    catalogue.refresh(thorough=True)
    new_path = f"{topic}/{topics.note_name(found.title, note.meta['id'], today)}"
    path = next(iter(catalogue.paths_of(note.meta["id"])), new_path)
    with vault.writing() as writer:
        if typed_topic and path.partition("/")[0] != topic:
            old_path, path = path, f"{topic}/{posixpath.basename(path)}"
            writer.move(old_path, path)
        old = vault.read(path)
        note = note if old is None else parse(old, vault.root / path)
        if (new := compose.with_questions(note, cards, spoken)) != old:
            writer.replace(path, new, expected=old)
    indexer.mark_behind()
    indexer.catch_up()
    return vault.root / path
