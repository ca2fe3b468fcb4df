"""Finding the conversations in a file or a folder, whichever host wrote it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from study_note.hosts import every_host
from study_note.hosts.contracts.source import MISSHAPEN, Log, LogError, Reading, Source, Transcript
from study_note.text.errors import FORESEEN, explain
from study_note.text.messages import Message

if TYPE_CHECKING:
    from study_note.hosts.contracts.export import ExportSource

Conversations = Iterator[tuple[Log, Reading]]

_ACCOUNT_FILES = {"user.json", "users.json", "memories.json"}  # of an unpacked export
_HIDDEN_FOLDERS_OF_CHATS = {".specstory"}
_NO_SIGN_OF_A_CHAT = ("file.not_utf8", "file.too_large")


class ConversationFiles:
    """Reads files of any host. `of_logs` lazily yields the sources for agents' logs.

    An agent's home holds plans and instructions that may look like a saved chat, so in
    `agents_homes` and in hidden folders, only a text file that a person names is read as one.
    """

    def __init__(
        self, of_logs: Callable[[], Iterable[Source]], agents_homes: Iterable[Path] = ()
    ) -> None:
        self._of_logs, self._agents_homes = of_logs, list(agents_homes)
        self.passed_over: list[Path] = []  # text files beside saved chats, which hold no chat
        self.unreadable: list[Message] = []  # about text files that may hold one

    def read_file(self, path: Path) -> Conversations:
        """Yield the conversations in a file that a person named. Raises `LogError` for none."""
        if conversations := self._read(path.absolute(), self._of_exports):
            return conversations
        if not path.exists():
            raise LogError("log.no_such_file", path=path)
        if path.is_dir():
            raise LogError("log.is_folder", path=path)
        readable = (host for host in every_host() if host.offers("source") or host.offers("export"))
        names = ", ".join(host.label for host in readable)
        raise LogError(self.advice_on(path) or Message("log.not_a_log", path=path, names=names))

    def read_under(
        self, path: Path, report: Callable[[Message], None], *, exports_only: bool = False
    ) -> Conversations:
        """Yield the conversations in a file or a folder. One bad file or chat stops no other."""
        if path.is_dir():
            conversations = self._read_folder(Path(os.path.abspath(path)), report, exports_only)
        elif exports_only:
            conversations = self._read(path, self._of_exports, exports_only=True) or iter(())
        else:
            conversations = self.read_file(path)
        for log, reading in conversations:
            if isinstance(reading, Transcript) and reading.problem:
                report(reading.problem)
            else:
                yield log, reading

    def advice_on(self, path: Path) -> Message | None:
        """Say why a download gave no conversation, and what to fetch instead."""
        files = filter(_is_json, _files_under(path)) if path.is_dir() else ()
        for each in (path, *files):
            for export in self._of_exports:
                if found := (each.is_file() and export.damage_in(each)) or export.advice(each):
                    return found
        return None

    @cached_property
    def _of_exports(self) -> list[ExportSource]:
        return [host.load("export")(host.name, Path()) for host in every_host(offering="export")]

    def _read_folder(
        self, folder: Path, report: Callable[[Message], None], exports_only: bool
    ) -> Conversations:
        texts, unreadable, has_any, has_a_saved_chat = [], [], False, False
        for file in _files_under(folder):
            is_text = not _is_json(file) and bool(self._exports_for(file))
            is_a_persons = not is_text or self._is_a_persons(file, folder)
            try:
                exports = self._exports_for(file) if is_a_persons else []
                if conversations := self._read(file, exports, exports_only):
                    has_any = True
                    has_a_saved_chat |= is_text and is_a_persons
                    yield from conversations
                elif problem := next(filter(None, (e.damage_in(file) for e in exports)), None):
                    report(problem)
                elif is_text and is_a_persons:
                    texts.append(file)
            except FORESEEN as error:
                if is_text and explain(error).code in _NO_SIGN_OF_A_CHAT:
                    unreadable.append(explain(error))
                else:
                    report(explain(error))
        self.passed_over += texts if has_a_saved_chat else []
        self.unreadable += unreadable if has_a_saved_chat or not has_any else []

    def _is_a_persons(self, file: Path, folder: Path) -> bool:
        names = {folder.name, *file.relative_to(folder).parts} - _HIDDEN_FOLDERS_OF_CHATS
        is_hidden = any(name.startswith(".") for name in names)
        return not is_hidden and not any(map(file.is_relative_to, self._agents_homes))

    def _exports_for(self, file: Path) -> list[ExportSource]:
        return [export for export in self._of_exports if file.suffix.lower() in export.suffixes]

    def _read(
        self, file: Path, exports: list[ExportSource], exports_only: bool = False
    ) -> Conversations | None:
        """Return a file's conversations, or None if no source takes it.

        Exports come first for a `.json` or `.zip`, which may be one huge line that a log reader
        would be slow to scan.
        """
        of_logs = () if exports_only else self._of_logs()
        sources = chain(exports, of_logs) if _is_json(file) else chain(of_logs, exports)
        conversations = _from_first_taker(file, sources if file.is_file() else ())
        first = next(conversations, None)
        return chain([first], conversations) if first else None


def _from_first_taker(file: Path, sources: Iterable[Source]) -> Conversations:
    for source in sources:
        try:
            conversations = source.read(file)
            if first := next(conversations, None):
                yield first
                yield from conversations
                return
        except MISSHAPEN:
            raise LogError("log.unknown_records", path=file) from None


def _files_under(path: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(set(subfolders) - {".git", "node_modules"})
        yield from (Path(folder, name) for name in sorted(set(names) - _ACCOUNT_FILES))


def _is_json(file: Path) -> bool:
    return file.suffix.lower() in (".json", ".zip")
