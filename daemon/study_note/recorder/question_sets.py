"""From a question file to a note. Importing the same title again brings that note up to date."""

from __future__ import annotations

import posixpath
from pathlib import Path

from study_note.domain.values import Card
from study_note.drafting.redaction import Redactor
from study_note.recorder.core import Recorder
from study_note.study import questions
from study_note.study.deck import Deck
from study_note.study.questions.result import STRAY, QuestionSet
from study_note.text import language
from study_note.text.errors import StudyNoteError
from study_note.vault import compose, topics
from study_note.vault.note import parse

MAX_FILE_BYTES = 1 << 20


def load(file: Path) -> QuestionSet:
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


def shelve(recorder: Recorder, found: QuestionSet, typed_topic: str) -> str:
    """Return the note's path."""
    vault, settings, today = recorder.vault, recorder.settings, recorder.clock.today()
    spoken: str = settings.language
    if spoken == "auto":
        spoken = language.detect(*(card.front for card in found.cards[:20]))
    mask = Redactor(settings.secret_patterns)
    cards = [
        Card(mask(c.front), mask(c.back), c.id, tuple(map(mask, c.hints))) for c in found.cards
    ]
    note = compose.new_note(found.title, spoken, today, None)
    topic = topics.from_typed(typed_topic or topics.INBOX, topics.existing(vault.root))
    recorder.indexer.refresh()
    with Deck(recorder.places, settings) as deck:
        path = deck.cards.path_of(note.meta["id"])
    # A note that cannot be read now is still in the catalogue, and must not get a twin.
    path = path or next(iter(recorder.store.catalogue.paths_of(note.meta["id"])), None)
    path = path or f"{topic}/{topics.note_name(found.title, note.meta['id'], today)}"
    with vault.writing() as writer:
        if typed_topic and path.partition("/")[0] != topic:
            old_path, path = path, f"{topic}/{posixpath.basename(path)}"
            writer.move(old_path, path)
        old = vault.read(path)
        note = note if old is None else parse(old, vault.root / path)
        if (new := compose.with_questions(note, cards, spoken)) != old:
            writer.replace(path, new, expected=old)
    recorder.indexer.try_to_write_index()
    return str(vault.root / path)
