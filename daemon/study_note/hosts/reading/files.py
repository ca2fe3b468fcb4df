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


class ConversationFiles:
    """Reads files of any host. `of_logs` lazily yields the sources for agents' logs."""

    def __init__(self, of_logs: Callable[[], Iterable[Source]]) -> None:
        self._of_logs = of_logs

    def read_file(self, path: Path) -> Conversations:
        """Yield the conversations in a file that a person named. Raises `LogError` for none."""
        if conversations := self._read(path.absolute(), is_named=True):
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
            conversations = self._read_folder(path.absolute(), report, exports_only)
        elif exports_only:
            conversations = self._read(path, is_named=True, exports_only=True) or iter(())
        else:
            conversations = self.read_file(path)
        for log, reading in conversations:
            if isinstance(reading, Transcript) and reading.problem:
                report(reading.problem)
            else:
                yield log, reading

    def advice_on(self, path: Path) -> Message | None:
        """Say why a download gave no conversation, and what to fetch instead."""
        files = filter(_may_be_an_export, _files_under(path)) if path.is_dir() else ()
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
        for file in _files_under(folder):
            try:
                if conversations := self._read(file, exports_only=exports_only):
                    yield from conversations
                elif _may_be_an_export(file):
                    damage = (export.damage_in(file) for export in self._of_exports)
                    if problem := next(filter(None, damage), None):
                        report(problem)
            except FORESEEN as error:
                report(explain(error))

    def _read(
        self, file: Path, *, is_named: bool = False, exports_only: bool = False
    ) -> Conversations | None:
        """Return a file's conversations, or None if no source takes it."""
        sources = self._sources_for(file, is_named, exports_only) if file.is_file() else ()
        conversations = _from_first_taker(file, sources)
        first = next(conversations, None)
        return chain([first], conversations) if first else None

    def _sources_for(self, file: Path, is_named: bool, exports_only: bool) -> Iterator[Source]:
        """Yield the sources to try, in order.

        Exports come first for a `.json` or `.zip`, which may be one huge line that a log reader
        would be slow to scan. Other files are tried as exports only if the person named them.
        """
        if _may_be_an_export(file):
            yield from self._of_exports
        if not exports_only:
            yield from self._of_logs()
        if is_named and not _may_be_an_export(file):
            yield from self._of_exports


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


def _may_be_an_export(file: Path) -> bool:
    return file.suffix.lower() in (".json", ".zip")
