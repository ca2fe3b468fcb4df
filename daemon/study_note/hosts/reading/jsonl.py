"""Tailing for the hosts that append JSON records to a file.

A host supplies a `Parser`, which is fed records and knows nothing of files. Offsets are a cache:
when the bytes before one have changed, the log is read again from its start.
"""

from __future__ import annotations

import json
import math
import os
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any, BinaryIO, ClassVar

from study_note.domain.values import Turn, well_formed
from study_note.hosts.contracts.source import MISSHAPEN, LiveSource, Log, Preview
from study_note.hosts.reading.batches import is_boundary, last_line_with, read_batches
from study_note.hosts.reading.quiz import QuizDetector
from study_note.system import native

Record = dict[str, Any]
_ANCHOR_BYTES = 256
UNFAMILIAR_AFTER = 6
_MOST_HELD = 200


class Parser(ABC):
    """Folds a log's records into turns. It may be started at any record."""

    # A parser that starts in the middle is first fed the latest earlier record that holds this.
    needs_earlier: ClassVar[bytes] = b""

    def __init__(self) -> None:
        self.title = ""
        self.strangers = 0  # records of unknown kinds, since the last turn that we understood
        self.rewound: set[str] = set()
        self.quiz = QuizDetector()
        self.unpaired = 0
        self.off_at = 0.0
        self.awaits_first_prompt = False  # started mid-log, and has seen no prompt yet
        self.earlier_records: Callable[[], Iterable[Record]] = tuple  # slow: reads the file again
        self._held: dict[str, Turn] = {}

    @abstractmethod
    def feed(self, record: Record) -> Iterable[Turn]: ...

    def flush(self, *, stillness: float) -> Iterable[Turn]:
        """Release the turns held back in case a later record changed them."""
        held, self._held = self._held, {}
        return [turn for turn in held.values() if turn.id not in self.rewound]

    def count_unpaired(self) -> None:
        """Count an answer that has no question, unless the question may be before the cursor."""
        self.unpaired += not self.awaits_first_prompt

    def hold(self, turn: Turn) -> Iterable[Turn]:
        """Hold a turn back, in place of an earlier answer to it. Return any that overflow."""
        self._held[turn.id] = turn
        if len(self._held) <= _MOST_HELD:
            return ()
        oldest = self._held.pop(next(iter(self._held)))
        return () if oldest.id in self.rewound else (oldest,)

    @property
    @abstractmethod
    def turn_is_open(self) -> bool: ...

    @property
    def can_resume_here(self) -> bool:
        """Whether a new parser, started at the next record, would miss nothing."""
        return not self.turn_is_open

    @property
    def unfamiliar(self) -> bool:
        return self.strangers >= UNFAMILIAR_AFTER


class JsonlSource(LiveSource):
    @abstractmethod
    def parser(self, log: Log) -> Parser:
        """Return a new parser for a log. Raises `LogError` if its format is unknown."""

    def tail(self, log: Log, cursor: str = "") -> JsonlTail:
        return JsonlTail(self, log, cursor)

    def end_cursor(self, log: Log) -> str:
        with native.open_to_read(log.path) as file:
            return _cursor_at(file, file.seek(0, os.SEEK_END))

    def fits(self, log: Log, cursor: str) -> bool:
        with native.open_to_read(log.path) as file:
            return _offset_of(file, cursor) > 0

    def preview(self, log: Log) -> Preview:
        if not log.path.stat().st_size:
            return Preview()
        parser, turns = self.parser(log), list[Turn]()
        for record in leading_records(log.path, limit=1 << 20):
            with suppress(*MISSHAPEN):
                turns += [*parser.feed(record), *parser.flush(stillness=0)]
            if len(turns) > 1:
                break
        turns += parser.flush(stillness=math.inf)
        return Preview(parser.title, turns[0].question if turns else "")


class JsonlTail:
    def __init__(self, host: JsonlSource, log: Log, cursor: str) -> None:
        self._host, self._log = host, log
        self._parser: Parser | None = None
        self._position = cursor
        self.cursor = cursor
        self.damaged = 0

    @property
    def turn_is_open(self) -> bool:
        return bool(self._parser and self._parser.turn_is_open)

    @property
    def off_at(self) -> float:
        return self._parser.off_at if self._parser else 0

    @property
    def unpaired(self) -> int:
        return self._parser.unpaired if self._parser else 0

    @property
    def unfamiliar(self) -> bool:
        return bool(self._parser and self._parser.unfamiliar)

    @property
    def rewound(self) -> Set[str]:
        return self._parser.rewound if self._parser else frozenset()

    def poll(self, *, stillness: float = math.inf) -> Iterator[Turn]:
        with native.open_to_read(self._log.path) as file:
            offset = _offset_of(file, self._position)
            if offset == 0:
                self._parser, self.cursor, self.damaged = None, "", 0
                if os.fstat(file.fileno()).st_size == 0:
                    return
            parser = self._parser = self._parser or self._new_parser(file, offset)
            resumable = None
            for batch in read_batches(file, offset):
                self.damaged += batch.damaged
                if batch.unterminated and decode(batch.lines[0]) is None:
                    break
                yield from self._feed(parser, batch.lines)
                if batch.end is not None:
                    offset = batch.end
                    resumable = offset if parser.can_resume_here else resumable
            yield from parser.flush(stillness=stillness)
            resumable = offset if parser.can_resume_here else resumable
            self._position = _cursor_at(file, offset)
            if resumable is not None:
                self.cursor = _cursor_at(file, resumable)

    def _new_parser(self, file: BinaryIO, offset: int) -> Parser:
        parser = self._host.parser(self._log)
        if offset:
            parser.awaits_first_prompt = True
            parser.earlier_records = partial(leading_records, self._log.path, limit=offset)
        if offset and parser.needs_earlier:
            line = last_line_with(file, parser.needs_earlier, before=offset)
            with suppress(*MISSHAPEN):
                parser.feed(decode(line) or {})
            parser.strangers = 0
        return parser

    def _feed(self, parser: Parser, lines: list[bytes]) -> Iterator[Turn]:
        for line in lines:
            if not line or line.isspace():
                continue
            if (record := decode(line)) is None:
                self.damaged += 1
                record = _salvage(line)
            try:
                turns = parser.feed(record) if record else ()
            except MISSHAPEN:
                self.damaged += 1
            else:
                yield from turns


def leading_records(path: Path, *, limit: int) -> Iterator[Record]:
    """Yield the readable records among about the first `limit` bytes of a log's content."""
    with native.open_to_read(path) as file:
        for batch in read_batches(file, 0):
            for line in batch.lines:
                if record := decode(line):
                    yield record
                limit -= len(line) + 1
                if limit <= 0:
                    return
            if batch.damaged and batch.end is None:
                return


def first_record(path: Path) -> Record:
    return next(leading_records(path, limit=1024), {})


def text_of(content: str | list[Record], kind: str = "text") -> str:
    """Join a message's text blocks."""
    if not isinstance(content, str):
        texts = (block["text"] for block in content if block.get("type") == kind)
        content = "\n\n".join(filter(str.strip, texts))
    return well_formed(content).strip()


def project_of(record: Record) -> str:
    """Name the folder that a record gives as its `cwd`. The rest of that path is not kept."""
    folder = record.get("cwd")
    return well_formed(PureWindowsPath(folder).name) if isinstance(folder, str) else ""


def seconds(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def decode(line: bytes) -> Record | None:
    try:
        record = json.loads(line.decode("utf-8", "replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _salvage(line: bytes) -> Record | None:
    """Find the whole record that a writer appended to a torn one, or to a crash's NUL bytes."""
    start = 0
    for _ in range(20):
        start = line.find(b'{"', start + 1)
        if start < 0:
            break
        if record := decode(line[start:]):
            return record
    return None


def _cursor_at(file: BinaryIO, offset: int) -> str:
    file.seek(max(offset - _ANCHOR_BYTES, 0))
    return f"{offset}:{zlib.crc32(file.read(min(offset, _ANCHOR_BYTES))):08x}"


def _offset_of(file: BinaryIO, cursor: str) -> int:
    offset = int(cursor.partition(":")[0] or 0)
    return offset if cursor == _cursor_at(file, offset) and is_boundary(file, offset) else 0
