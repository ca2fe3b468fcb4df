"""From a question file to a note. Importing the same title again brings that note up to date."""

from __future__ import annotations

import posixpath
from pathlib import Path

from study_note import language
from study_note.drafting.redaction import Redactor
from study_note.errors import StudyNoteError
from study_note.recorder.core import Recorder
from study_note.study import questions
from study_note.study.deck import Deck
from study_note.study.questions.result import STRAY, QuestionSet
from study_note.values import Card
from study_note.vault import compose, topics
from study_note.vault.note import parse

MAX_FILE_BYTES = 1 << 20


def load(file: Path) -> QuestionSet:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise StudyNoteError(
            f"{file} is over {MAX_FILE_BYTES >> 20} MiB. Split it into parts.",
            f"{file} 超过 {MAX_FILE_BYTES >> 20} MiB。请拆分。",
        )
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise StudyNoteError(
            f"{file} is not UTF-8. Save it as UTF-8.", f"{file} 不是 UTF-8。请以 UTF-8 保存。"
        )
    found = questions.read(text, file.stem, file.suffix)
    if not found.cards and all(unused.reason is STRAY for unused in found.unused):
        raise StudyNoteError(
            f"{file} holds no question. Write `1. Your question`, and under it `Answer: ...`, "
            "or export one card to a line, with a tab between its sides.",
            f"{file} 中没有问题。请写成 `1. 问题`，并在下一行写 `答案：...`；"
            "或导出为每行一张卡片、正反面以制表符分隔。",
        )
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
    recorder.survey.refresh()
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
    recorder.survey.try_to_write_index()
    return str(vault.root / path)
