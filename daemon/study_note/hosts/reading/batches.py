"""Whole lines from a plain or zstd log that may be torn, damaged or still growing."""

from __future__ import annotations

from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from study_note.system.compression import zstd

MAX_RECORD_BYTES = 32 << 20
MAX_FRAME_BYTES = 64 << 20
# A frame may hold this much, or more if it expands no further than text plausibly does.
FREE_FRAME_CONTENT = 64 << 20
MAX_EXPANSION = 100
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_CHUNK = 1 << 16
_PIECE = 1 << 20


class Batch(NamedTuple):
    lines: list[bytes]
    end: int | None  # where reading can resume after these lines, if it can
    damaged: int = 0
    unterminated: bool = False  # the file's last line, which may be half a record


def is_compressed(file: BinaryIO) -> bool:
    file.seek(0)
    return file.read(4) == ZSTD_MAGIC


def is_boundary(file: BinaryIO, offset: int) -> bool:
    """Whether a batch could begin at this offset."""
    if is_compressed(file):
        file.seek(offset)
        return ZSTD_MAGIC.startswith(file.read(4))
    file.seek(max(offset - 1, 0))
    return offset == 0 or b"\n" in file.read(2)


def read_batches(file: BinaryIO, offset: int) -> Iterator[Batch]:
    return _frames(file, offset) if is_compressed(file) else _plain(file, offset)


def last_line_with(file: BinaryIO, wanted: bytes, *, before: int) -> bytes:
    """Search a plain log backwards for a short line. Return nothing if there is none."""
    if is_compressed(file):
        return b""
    for end in range(before, 0, -_PIECE):
        start = max(end - _PIECE - len(wanted), 0)
        file.seek(start)
        if (found := file.read(end - start).rfind(wanted)) >= 0:
            lead = min(start + found, _CHUNK)
            file.seek(start + found - lead)
            return file.read(lead).rpartition(b"\n")[2] + file.readline(_CHUNK)
    return b""


class _Splitter:
    """Cuts bytes at `\\n` alone, since U+2028 appears raw in records, in bounded memory."""

    def __init__(self) -> None:
        self.rest = bytearray()
        self.overflowed = False

    def feed(self, data: bytes) -> tuple[list[bytes], int]:
        """Return the lines that `data` completes, and how many were too long to keep."""
        first, *others = data.split(b"\n")
        self.rest += first
        newly_overflowed = len(self.rest) > MAX_RECORD_BYTES and not self.overflowed
        self.overflowed |= newly_overflowed
        if self.overflowed:
            self.rest.clear()
        if not others:
            return [], newly_overflowed
        lines = [bytes(self.rest), *others[:-1]]
        self.rest, self.overflowed = bytearray(others[-1]), False
        return lines, newly_overflowed


def _plain(file: BinaryIO, offset: int) -> Iterator[Batch]:
    splitter = _Splitter()
    file.seek(offset)
    while data := file.read(_CHUNK):
        offset += len(data)
        lines, damaged = splitter.feed(data)
        yield Batch(lines, offset - len(splitter.rest) if lines else None, damaged)
    if splitter.rest:
        yield Batch([bytes(splitter.rest)], offset, unterminated=True)


def _frames(file: BinaryIO, offset: int) -> Iterator[Batch]:
    while True:
        file.seek(offset)
        window, used = memoryview(file.read(_CHUNK)), 0
        while frame := _leading_frame(window[used:]):
            used += len(frame)
            yield from _unpack(frame, offset + used)
        if used:
            offset += used
        elif frame := _frame_at(file, offset):
            offset += len(frame)
            yield from _unpack(frame, offset)
        elif (resumed := _next_good_frame(file, offset + 1)) is not None:
            if not _frame_at(file, offset):  # check again: the writer may have just finished it
                offset = resumed
                yield Batch([], offset, damaged=1)
        else:
            return  # the end, or a torn frame that its writer will finish or truncate


def _leading_frame(data: memoryview) -> memoryview | None:
    try:
        return data[: zstd.get_frame_size(data)]
    except zstd.ZstdError:
        return None


def _frame_at(file: BinaryIO, offset: int) -> memoryview | None:
    size = _CHUNK
    while size <= MAX_FRAME_BYTES:
        file.seek(offset)
        data = memoryview(file.read(size))
        frame = _leading_frame(data)
        if frame or len(data) < size or data[:4] != ZSTD_MAGIC:
            return frame
        size *= 4
    return None


def _next_good_frame(file: BinaryIO, offset: int) -> int | None:
    """Return the offset of the next valid frame, or None.

    A bad frame with a valid one after it is damage. Without one, it may be half written.
    """
    while True:
        file.seek(offset)
        data = file.read(_CHUNK)
        if (found := data.find(ZSTD_MAGIC)) >= 0:
            frame = _frame_at(file, offset + found)
            if frame and _is_sound(frame):
                return offset + found
            offset += found + 1
        elif len(data) == _CHUNK:
            offset += _CHUNK - len(ZSTD_MAGIC)
        else:
            return None


def _unpack(frame: memoryview, end: int) -> Iterator[Batch]:
    """Yield a frame's lines, but none before its checksum and size are known to be good."""
    decompressor = zstd.ZstdDecompressor()
    try:
        content = decompressor.decompress(frame, _PIECE)
    except zstd.ZstdError:
        content = b""
    if decompressor.eof:
        yield Batch(content.split(b"\n"), end)
    elif _is_sound(frame):
        splitter = _Splitter()
        for piece in _pieces(frame):
            lines, damaged = splitter.feed(piece)
            yield Batch(lines, None, damaged)
        yield Batch([bytes(splitter.rest)], end)
    else:
        yield Batch([], end, damaged=1)


def _is_sound(frame: memoryview) -> bool:
    allowance = max(FREE_FRAME_CONTENT, MAX_EXPANSION * len(frame))
    try:
        for piece in _pieces(frame):
            allowance -= len(piece)
            if allowance < 0:
                return False
    except zstd.ZstdError:
        return False
    return True


def _pieces(frame: memoryview) -> Iterator[bytes]:
    decompressor = zstd.ZstdDecompressor()
    for start in range(0, len(frame), _CHUNK):
        yield decompressor.decompress(frame[start : start + _CHUNK], _PIECE)
        while not (decompressor.eof or decompressor.needs_input):
            yield decompressor.decompress(b"", _PIECE)
