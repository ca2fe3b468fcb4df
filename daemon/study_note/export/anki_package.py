"""Anki's package format: writing cards with their schedules, and reading back their reviews."""

from __future__ import annotations

import io
import json
import re
import sqlite3
import tempfile
import time
import warnings
import zipfile
import zlib
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from study_note.study.days import day_of
from study_note.study.history.records import HistoryQueries, Rating, Review
from study_note.system.compression import zstd
from study_note.text.errors import StudyNoteError

_GUID = re.compile(r"study-note-([0-9a-f]{12})(?:-cloze)?")
# The newest first: a package also holds an older one, whose only note asks for an upgrade.
_COLLECTIONS = ("collection.anki21b", "collection.anki21", "collection.anki2")
_MAX_COLLECTION_BYTES = 1 << 30
_LEARNING, _REVIEWING, _FILTERED = 0, 1, 3  # later kinds are changes made by hand
_IN_REVIEW, _USUAL_EASE = 2, 2500


class AnkiReview(NamedTuple):
    card: str
    at: float
    rating: Rating


def guid_of(card_id: str) -> str:
    return f"study-note-{card_id}"


def write(decks: list[Any], records: HistoryQueries) -> bytes:
    import genanki

    now = time.time()
    with (
        closing(sqlite3.connect(":memory:")) as collection,
        warnings.catch_warnings(action="ignore"),
    ):
        genanki.Package(decks).write_to_db(collection.cursor(), now, count(int(now * 1000)))
        # Anki counts due days from `crt`, and would renumber the ratings of its first scheduler.
        collection.execute(
            "UPDATE col SET crt = ?, conf = json_set(conf, '$.schedVer', 2)", [int(now)]
        )
        _add_schedules(collection, records)
        collection.commit()
        with zipfile.ZipFile(package := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("collection.anki2", collection.serialize())
            archive.writestr("media", "{}")
    return package.getvalue()


def reviews_in(path: Path) -> list[AnkiReview]:
    """Return the answers to our cards in an `.apkg` or a `.colpkg`. Its media are never read."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            _unpack(path, copy := Path(folder, "collection"))
            with closing(sqlite3.connect(copy)) as collection:
                rows = collection.execute(
                    "SELECT guid, revlog.id, ease FROM revlog JOIN cards ON cards.id = cid "
                    "JOIN notes ON notes.id = nid WHERE guid LIKE 'study-note-%' "
                    "AND ease IN (1, 2, 3, 4) AND revlog.type <= ?1 "
                    # A filtered review with no factor is only a preview.
                    "AND NOT (revlog.type = ?1 AND revlog.factor = 0) "
                    "AND revlog.id BETWEEN 0 AND 1e14",
                    [_FILTERED],
                ).fetchall()
        except (zipfile.BadZipFile, zlib.error, sqlite3.Error, zstd.ZstdError, EOFError):
            raise StudyNoteError("anki.not_a_package", file=path) from None
    ours = ((_GUID.fullmatch(guid), at, rating) for guid, at, rating in rows)
    return [AnkiReview(guid[1], at / 1000, rating) for guid, at, rating in ours if guid]


def _unpack(path: Path, copy: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if not (name := next((each for each in _COLLECTIONS if each in archive.namelist()), "")):
            raise StudyNoteError("anki.not_a_package", file=path)
        with archive.open(name) as member, copy.open("wb") as file:
            source = zstd.ZstdFile(member) if name == _COLLECTIONS[0] else member
            while piece := source.read(1 << 20):
                if file.tell() + len(piece) > _MAX_COLLECTION_BYTES:
                    raise StudyNoteError(
                        "file.too_large", file=path, mib=_MAX_COLLECTION_BYTES >> 20
                    )
                file.write(piece)


def _add_schedules(collection: sqlite3.Connection, records: HistoryQueries) -> None:
    schedules, used_times = records.schedules(), set[int]()
    cards = collection.execute("SELECT cards.id, guid FROM cards JOIN notes ON notes.id = nid")
    for anki_id, guid in cards.fetchall():
        if not (found := _GUID.fullmatch(guid)) or not (schedule := schedules.get(found[1])):
            continue
        reviews, memory = records.reviews(found[1]), json.loads(records.memory_of(found[1]) or "")
        days_to_go = max((day_of(schedule.due) - day_of(time.time())).days, 0)
        interval = max((day_of(schedule.due) - day_of(schedule.last_reviewed)).days, 1)
        lapses = sum(review.rating == 1 for review in reviews[1:])
        state = json.dumps(
            {"s": round(memory["stability"], 4), "d": round(memory["difficulty"], 3)}
        )
        collection.execute(
            "UPDATE cards SET type = ?1, queue = ?1, due = ?2, ivl = ?3, factor = ?4, reps = ?5, "
            "lapses = ?6, data = ?7 WHERE id = ?8",
            (_IN_REVIEW, days_to_go, interval, _USUAL_EASE, len(reviews), lapses, state, anki_id),
        )
        _add_reviews(collection, anki_id, reviews, used_times)


def _add_reviews(
    collection: sqlite3.Connection, anki_id: int, reviews: list[Review], used_times: set[int]
) -> None:
    for review in reviews:
        # A review's id in Anki is its time in milliseconds, so each must be unique.
        at = next(at for at in count(int(review.at * 1000)) if at not in used_times)
        used_times.add(at)
        kind = _LEARNING if review is reviews[0] else _REVIEWING
        row = (at, anki_id, review.rating, _USUAL_EASE, kind)
        collection.execute("INSERT INTO revlog VALUES (?, ?, -1, ?, 1, 1, ?, 0, ?)", row)
