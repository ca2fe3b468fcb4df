"""The vault's `_study/`: reading every computer's events, and appending our own."""

from __future__ import annotations

import json
import os
import platform
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from study_note.domain.values import digest
from study_note.study import events
from study_note.study.event_store import EventStore
from study_note.study.events import Event
from study_note.system import native
from study_note.system.files import append_durably
from study_note.system.sqlite import Database
from study_note.text.errors import explain
from study_note.text.messages import Message

_MAX_FILE_BYTES = 256 << 20
_FULL_FILE_BYTES = 4 << 20  # a file that changes is read again whole, so the next is begun here


class HistoryFiles:
    """Use it inside a transaction, which keeps this computer's other processes out."""

    def __init__(self, folder: Path, database: Database, store: EventStore) -> None:
        self._folder, self._database, self._store = folder, database, store

    def read(self, stamps: dict[str, str]) -> None:
        """Take in the files that have changed. One that is gone has an empty stamp."""
        for path in stamps:  # if a sync tool has lost any of our events, they are written again
            self._database.run("UPDATE events SET file = NULL WHERE is_own AND file = ?", path)
            self._database.run("DELETE FROM history_files WHERE path = ?", path)
        for path, stamp in stamps.items():
            if stamp:
                problem = self._read(Path(path))
                stored = problem and json.dumps(problem.to_json())
                self._database.run(
                    "INSERT INTO history_files VALUES (?, ?, ?)", path, stamp, stored
                )

    def publish(self, today: date) -> None:
        """Append our events that are in no file yet. Raises `OSError`."""
        unwritten = "is_own AND file IS NULL"
        lines = self._database.column(f"SELECT line FROM events WHERE {unwritten} ORDER BY at, id")
        if not lines:
            return
        writer = self._this_writer(today)
        path = self._own_file(writer) or self._folder / f"{today:%Y-%m}-{events.new_id()}.jsonl"
        append_durably(path, "".join(f"{line}\n" for line in lines).encode())
        status = path.stat()
        own = json.dumps([writer, str(path), status.st_size])
        self._database.run("REPLACE INTO facts VALUES ('own_file', ?)", own)
        self._database.run(f"UPDATE events SET file = ? WHERE {unwritten}", str(path))
        stamp = native.change_stamp(status)
        self._database.run("REPLACE INTO history_files VALUES (?, ?, NULL)", str(path), stamp)

    def _this_writer(self, today: date) -> str:
        """A copy of the home folder, or of the whole disk, differs in at least one of these."""
        database = self._database.path or ""
        marks = platform.node(), native.boot_id(), database, native.identity(database)
        return digest(f"{marks} {self._folder} {today:%Y-%m}", 16)

    def _own_file(self, writer: str) -> Path | None:
        """A file that is not just as we left it is never written again."""
        stored = self._database.value("SELECT value FROM facts WHERE name = 'own_file'")
        its_writer, path, size = json.loads(stored or '["", "", 0]')
        sql = "SELECT 1 FROM history_files WHERE path = ? AND problem IS NULL"
        is_sound = its_writer == writer and self._database.value(sql, path) and os.path.isfile(path)
        return Path(path) if is_sound and os.path.getsize(path) == size < _FULL_FILE_BYTES else None

    def _read(self, path: Path) -> Message | None:
        bad_lines: list[int] = []
        ids: list[str] = []

        def sound_events() -> Iterator[Event]:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                for number, line in enumerate(file, 1):
                    try:
                        if line.strip():
                            ids.append((event := events.parse(line)).id)
                            yield event
                    except ValueError:
                        bad_lines.append(number)

        try:
            if (size := path.stat().st_size) > _MAX_FILE_BYTES:
                return Message("file.too_large", file=path, mib=_MAX_FILE_BYTES >> 20)
            self._store.add(sound_events(), is_own=False)
        except OSError as error:
            return explain(error)
        self._database.run(
            "UPDATE events SET file = ? WHERE is_own AND +file IS NULL "
            "AND id IN (SELECT value FROM json_each(?))",
            *(str(path), json.dumps(ids)),
        )
        if bad_lines or not size:
            first = min(bad_lines, default=1)
            return Message("history.damaged", file=path, lines=len(bad_lines) or 1, first=first)
        return None
