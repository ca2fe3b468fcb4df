"""The vault's `_study/`: reading every computer's events, and appending our own.

The files are Markdown, because that is the one kind that every tool for syncing notes takes along.
"""

from __future__ import annotations

import io
import json
import os
from collections import deque
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from study_note.domain.values import digest
from study_note.study.history import events
from study_note.study.history.event_store import EventStore
from study_note.study.history.events import Event
from study_note.system import file_stamps, native
from study_note.system.files import append_durably, read_bytes
from study_note.system.sqlite import GIVEN_LIST, Database
from study_note.text.decoding import as_utf8
from study_note.text.errors import explain
from study_note.text.messages import Message
from study_note.vault.disk.walk import EVICTED
from study_note.vault.errors import Evicted

_MAX_FILE_BYTES = 256 << 20
# A file that changes is read and synced again whole, and Obsidian Sync may refuse one of 5 MB.
_FULL_FILE_BYTES = 1 << 20
# The code block keeps a formatter from changing the lines. It is left open, for the next event.
_TITLE, _FENCE = "# Study history, written by study-note", "```"
_START = f"{_TITLE}\n\n{_FENCE}text\n"
_EARLIER_SUFFIX = ".jsonl"


class HistoryFiles:
    """Reads and appends to the event files.

    Use it inside a transaction, which keeps this computer's other processes out.
    """

    def __init__(self, folder: Path, database: Database, store: EventStore) -> None:
        self._folder, self._database, self._store = folder, database, store

    def read(self, stamps: dict[str, str]) -> None:
        """Take in the files that have changed. One that is gone has an empty stamp."""
        for path, stamp in stamps.items():
            # If a sync tool has lost any of our events, they are written again.
            if stamp != EVICTED:
                self._database.run("UPDATE events SET file = NULL WHERE is_own AND file = ?", path)
            self._database.run("DELETE FROM history_files WHERE path = ?", path)
        for path, stamp in sorted(stamps.items(), key=lambda item: item[0].endswith(".md")):
            if stamp:
                problem = Evicted(path).message if stamp == EVICTED else self._read(Path(path))
                stored = problem and json.dumps(problem.to_json())
                self._database.run(
                    "INSERT INTO history_files VALUES (?, ?, ?)", path, stamp, stored
                )

    def publish(self, today: date) -> None:
        """Append our events that are in no file yet. Raises `OSError`."""
        sql = "SELECT id, line FROM events WHERE is_own AND file IS NULL ORDER BY at, id"
        unwritten, writer = deque(self._database.rows(sql)), self._this_writer(today)
        while unwritten:
            own = self._own_file(writer)
            path = own or self._folder / f"{today:%Y-%m}-{events.new_id()}.md"
            ids, data = [], bytearray(b"" if own else _START.encode())
            while unwritten and len(data) < _FULL_FILE_BYTES:
                event_id, line = unwritten.popleft()
                ids.append(event_id)
                data += f"{line}\n".encode()
            append_durably(path, bytes(data))
            self._note_file_of(ids, path)
            self._note_own_file(writer, path)

    def _note_file_of(self, event_ids: list[str], path: Path) -> None:
        self._database.run(
            f"UPDATE events SET file = ? WHERE is_own AND +file IS NULL AND id IN {GIVEN_LIST}",
            *(str(path), json.dumps(event_ids)),
        )

    def _note_own_file(self, writer: str, path: Path) -> None:
        status = path.stat()
        own = json.dumps([writer, str(path), status.st_size])
        self._database.run("REPLACE INTO facts VALUES ('own_file', ?)", own)
        stamp = native.change_stamp(status)
        self._database.run("REPLACE INTO history_files VALUES (?, ?, NULL)", str(path), stamp)

    def _this_writer(self, today: date) -> str:
        """Return an id for this writer and month. A copied home folder or disk gets another id."""
        database = self._database.path or ""
        marks = native.computer_id(), database, file_stamps.identity(database)
        return digest(f"{marks} {self._folder} {today:%Y-%m}", 16)

    def _own_file(self, writer: str) -> Path | None:
        """Return the file to append to, or None if ours is full, changed or another writer's."""
        stored = self._database.value("SELECT value FROM facts WHERE name = 'own_file'")
        its_writer, path, size = json.loads(stored or '["", "", 0]')
        sql = "SELECT 1 FROM history_files WHERE path = ? AND problem IS NULL"
        is_sound = its_writer == writer and self._database.value(sql, path) and os.path.isfile(path)
        return Path(path) if is_sound and os.path.getsize(path) == size < _FULL_FILE_BYTES else None

    def _read(self, path: Path) -> Message | None:
        bad_lines: list[int] = []
        ids: list[str] = []
        # Events that only an earlier release's file holds are written again, so that they sync.
        is_earlier = path.suffix == _EARLIER_SUFFIX

        def sound_events() -> Iterator[Event]:
            content = io.BytesIO(as_utf8(read_bytes(path)))
            with io.TextIOWrapper(content, "utf-8-sig", "replace") as file:
                for number, line in enumerate(file, 1):
                    try:
                        if line.strip() and not line.startswith((_TITLE, _FENCE)):
                            ids.append((event := events.parse(line)).id)
                            yield event
                    except ValueError:
                        bad_lines.append(number)

        try:
            if (size := path.stat().st_size) > _MAX_FILE_BYTES:
                return Message("file.too_large", file=path, mib=_MAX_FILE_BYTES >> 20)
            self._store.add(sound_events(), is_own=is_earlier)
        except OSError as error:
            return explain(error)
        if not is_earlier:
            self._note_file_of(ids, path)
        if bad_lines or not size:
            first = min(bad_lines, default=1)
            return Message("history.damaged", file=path, lines=len(bad_lines) or 1, first=first)
        return None
