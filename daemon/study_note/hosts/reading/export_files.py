"""The JSON files of a chat export, zipped or not, read one conversation at a time."""

from __future__ import annotations

import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from study_note.hosts.contracts.source import LogError
from study_note.system import native
from study_note.text.decoding import encoding_of

MAX_UNPACKED_BYTES = 2 << 30
MAX_CONVERSATION_CHARACTERS = 64 << 20
_MOST_NESTED_ZIPS = 2
# An inner zip may be this large, or larger if it expands no further than text plausibly does.
_FREE_ZIP_BYTES = 64 << 20
_MAX_EXPANSION = 100
_STEP = 1 << 20
_ZIP = re.compile(r"\.zip$", re.IGNORECASE)
_ZIP_OF_CONVERSATIONS = re.compile(r"(?:^|/)conversations[^/]*$", re.IGNORECASE)
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
# zipfile raises RuntimeError for a password, and for a compression that it lacks.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


class ExportFile(NamedTuple):
    path: Path  # for one in a zip, as if the zip were a folder
    open: Callable[[], IO[bytes]]

    def items(self) -> Iterator[Any]:
        """Yield the items of an array, or the one object that the file holds."""
        try:
            with self.open() as start:
                encoding = encoding_of(start.read(4))
            with io.TextIOWrapper(self.open(), encoding, newline="") as text:
                yield from _ItemReader(text, self.path).items()
        except UnicodeDecodeError:
            raise LogError("file.not_utf8", file=self.path) from None
        except (ValueError, *_ZIP_ERRORS):
            raise LogError("chats.damaged", path=self.path) from None


def is_zip(path: Path) -> bool:
    """Whether a file begins like a zip. A download that was cut off counts too."""
    with native.open_to_read(path) as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6")


def names_in(path: Path) -> list[str]:
    """List what a zip holds; nothing for another file."""
    if not is_zip(path):
        return []
    with _open_zip(path) as archive:
        return archive.namelist()


def json_files(path: Path, wanted: re.Pattern[str]) -> Iterator[ExportFile]:
    """Yield the file itself or, of a zip, only the wanted members. No other is unpacked."""
    if not is_zip(path):
        yield ExportFile(path, lambda: native.open_to_read(path))
        return
    with _open_zip(path) as archive:
        yield from _Unpacker(path, wanted).files_in(archive, path, _MOST_NESTED_ZIPS)


class _Unpacker:
    """Finds the wanted members of a zip and of the zips in it, with one size limit for all."""

    def __init__(self, download: Path, wanted: re.Pattern[str]) -> None:
        self._download, self._wanted, self._unpacked = download, wanted, 0

    def files_in(self, archive: zipfile.ZipFile, path: Path, depth: int) -> Iterator[ExportFile]:
        members = [each for each in archive.infolist() if _is_wanted(each.filename, self._wanted)]
        self._unpacked += sum(member.file_size for member in members)
        if self._unpacked > MAX_UNPACKED_BYTES:
            raise self._too_large()
        for member in members:
            yield ExportFile(path / member.filename.lstrip("/"), partial(archive.open, member))
        for member in _inner_zips(archive) if depth and not members else ():
            if member.file_size > max(_FREE_ZIP_BYTES, _MAX_EXPANSION * member.compress_size):
                raise self._too_large()
            inner_path = path / member.filename.lstrip("/")
            try:
                # The inner zip is read in place, so it needs neither memory nor a temporary file.
                with archive.open(member) as packed, zipfile.ZipFile(packed) as inner:
                    yield from self.files_in(inner, inner_path, depth - 1)
            except (ValueError, *_ZIP_ERRORS):
                yield ExportFile(inner_path, io.BytesIO)  # an empty file, reported as damaged

    def _too_large(self) -> LogError:
        return LogError("chats.too_large", path=self._download, gib=MAX_UNPACKED_BYTES >> 30)


def _inner_zips(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """List the zips that may be exports. Beside an export's own JSON, most are attachments."""
    zips = [each for each in archive.infolist() if _is_wanted(each.filename, _ZIP)]
    named = [each for each in zips if _ZIP_OF_CONVERSATIONS.search(each.filename)]
    folders = {PurePosixPath(n).parent for n in archive.namelist() if n.endswith(".json")}
    return named or [each for each in zips if _stands_apart(each.filename, folders)]


def _stands_apart(name: str, json_folders: set[PurePosixPath]) -> bool:
    folder = PurePosixPath(name).parent
    return not folder.name or folder not in json_folders


def _is_wanted(name: str, wanted: re.Pattern[str]) -> bool:
    """Whether a zip member matches `wanted` and is not hidden, like those that macOS adds."""
    return bool(wanted.search(name)) and not PurePosixPath(name).name.startswith(".")


def _open_zip(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except (ValueError, *_ZIP_ERRORS):
        raise LogError("chats.damaged", path=path) from None


class _ItemReader:
    """Streams the items of a JSON array, one at a time. Raises `ValueError` for invalid JSON."""

    def __init__(self, file: IO[str], path: Path) -> None:
        self._file, self._path = file, path
        self._text, self._at = "", 0
        self._decode = json.JSONDecoder(strict=False).raw_decode

    def items(self) -> Iterator[Any]:
        if self._next_character() != "[":
            yield self._next_value()
            return
        self._at += 1
        while self._next_character() != "]":
            yield self._next_value()

    def _next_character(self) -> str:
        while True:
            gap = _BETWEEN_ITEMS.match(self._text, self._at)
            self._at = gap.end() if gap else self._at
            if self._at < len(self._text):
                return self._text[self._at]
            self._read_more()

    def _next_value(self) -> Any:
        while True:
            try:
                value, self._at = self._decode(self._text, self._at)
                return value
            except json.JSONDecodeError:  # its end may be yet to come
                self._read_more()

    def _read_more(self) -> None:
        begun = self._text[self._at :]
        if len(begun) >= MAX_CONVERSATION_CHARACTERS:
            limit = MAX_CONVERSATION_CHARACTERS >> 20
            raise LogError("chats.long_conversation", path=self._path, mib=limit)
        if not (more := self._file.read(max(_STEP, len(begun)))):
            raise ValueError("the file ends too soon")
        self._text, self._at = begun + more, 0
