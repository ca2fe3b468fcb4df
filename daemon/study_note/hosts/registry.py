"""The hosts on this computer, each with its home folder, and the conversations that they hold."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from study_note.domain.values import Conversation
from study_note.hosts import every_host, host_named
from study_note.hosts.contracts.source import (
    MISSHAPEN,
    LiveSource,
    Log,
    LogError,
    Reading,
    Source,
    Transcript,
)
from study_note.hosts.host import Host
from study_note.text.errors import FORESEEN, UsageError, explain
from study_note.text.messages import Message

if TYPE_CHECKING:
    from study_note.hosts.contracts.export import ExportSource

_ACCOUNT_FILES = {"user.json", "users.json", "memories.json"}  # of an unpacked export


class Hosts:
    """`homes` holds the folders that the settings name."""

    def __init__(self, homes: Mapping[str, Path | None] | None = None) -> None:
        self._homes = homes or {}
        self._source_homes = {
            each.name: self.home_of(each) for each in every_host(offering="source")
        }
        self._loaded: dict[str, Source] = {}

    def home_of(self, host: Host) -> Path:
        usual = host.home_for(os.environ.get(host.home_variable))
        return Path(self._homes.get(host.name) or usual).expanduser().absolute()

    def installed(self) -> list[Host]:
        candidates = (host for host in every_host() if host.default_home)
        return [h for h in candidates if self.home_of(h).is_dir() or shutil.which(h.program)]

    def live(self, name: str) -> LiveSource:
        """Raises `UsageError` for a host that is unknown, or whose files can only be imported."""
        if not (source := self.if_live(host_named(name).name)):
            problem = Message("host.not_live", name=name)
            for agent in self.all_live():
                if agent.startswith(name):
                    problem += Message("host.or_agent", name=agent)
            raise UsageError(problem)
        return source

    def if_live(self, name: str) -> LiveSource | None:
        source = self._source(name) if name in self._source_homes else None
        return source if isinstance(source, LiveSource) else None

    def all_live(self) -> dict[str, LiveSource]:
        return {name: source for name in self._source_homes if (source := self.if_live(name))}

    def read_named(self, path: Path) -> Iterator[tuple[Log, Reading]]:
        """Yield the conversations in a file that a person named. Anything else is an error."""
        is_a_log = False
        for conversation in _read(path.absolute(), self._sources_for(path)):
            is_a_log = True
            yield conversation
        if is_a_log:
            return
        if not path.exists():
            raise LogError("log.no_such_file", path=path)
        if path.is_dir():
            raise LogError("log.is_folder", path=path)
        readable = (h for h in every_host() if h.offers("source") or h.offers("export"))
        names = ", ".join(host.label for host in readable)
        raise LogError(self.advice_on(path) or Message("log.not_a_log", path=path, names=names))

    def read_under(
        self, path: Path, report: Callable[[Message], None], *, exports_only: bool = False
    ) -> Iterator[tuple[Log, Reading]]:
        """Yield the conversations in a file or a folder. One bad file or chat stops no other."""
        for log, reading in self._read_under(path, report, exports_only):
            if isinstance(reading, Transcript) and reading.problem:
                report(reading.problem)
            else:
                yield log, reading

    def title_of(self, log: Log, reading: Reading) -> str:
        if isinstance(reading, Transcript):
            return reading.title
        source = self.if_live(log.conversation.host)
        return source.preview(log).title if source else ""

    def advice_on(self, path: Path) -> Message | None:
        """Say why a download gave no conversation, and what to fetch instead."""
        files = filter(_may_be_an_export, _files_under(path)) if path.is_dir() else ()
        for each in (path, *files):
            for export in self._exports:
                if found := (each.is_file() and export.damage_in(each)) or export.advice(each):
                    return found
        return None

    def _source(self, name: str) -> Source:
        """The daemon loads only the readers of the hosts that are in use."""
        if name not in self._loaded:
            self._loaded[name] = host_named(name).load("source")(name, self._source_homes[name])
        return self._loaded[name]

    @cached_property
    def _exports(self) -> list[ExportSource]:
        """The daemon never loads these."""
        return [host.load("export")(host.name, Path()) for host in every_host(offering="export")]

    def _sources_for(self, path: Path) -> Iterator[Source]:
        """An export is one huge line, in which a log's reader would long look for the end."""
        if _may_be_an_export(path):
            yield from self._exports
        yield from map(self._source, self._source_homes)
        if not _may_be_an_export(path):
            yield from self._exports

    def _read_under(
        self, path: Path, report: Callable[[Message], None], exports_only: bool
    ) -> Iterator[tuple[Log, Reading]]:
        if not path.is_dir():
            yield from _read(path, self._exports) if exports_only else self.read_named(path)
            return
        of_logs = [] if exports_only else list(map(self._source, self._source_homes))
        for file in _files_under(path.absolute()):
            try:
                exports = self._exports if _may_be_an_export(file) else []
                conversations = _read(file, [*exports, *of_logs])
                if first := next(conversations, None):
                    yield from chain([first], conversations)
                elif damage := next(filter(None, (e.damage_in(file) for e in exports)), None):
                    report(damage)
            except FORESEEN as error:
                report(explain(error))

    def logs_in(self, path: Path) -> list[Log]:
        return [log for log, _ in self.read_named(path)]

    def resolve(self, session: str | None, path: str | None, also: Iterable[Log] = ()) -> Log:
        """Find the conversation that `--session HOST:ID` or `--log PATH` names."""
        wanted = Conversation.parse(session or "")
        if not wanted.id:  # a bare id, which any host may own
            wanted = Conversation("", session or "")
        logs = self.logs_in(Path(path).expanduser()) if path else self._candidates(wanted, also)
        matches = {log.conversation: log for log in logs if self._begins_with(log, wanted.id)}
        if wanted in matches:
            return self.as_its_content_says(matches[wanted])
        if not matches:
            raise LogError(
                "conversation.no_match", session=session, where=path or self._where(wanted)
            )
        if len(matches) > 1:
            some = ", ".join(map(str, list(matches)[:3]))
            raise UsageError("conversation.ambiguous", matches=len(matches), some=some)
        return self.as_its_content_says(*matches.values())

    def as_its_content_says(self, log: Log) -> Log:
        """A listing goes by file names, and only the content tells a subagent."""
        source = self.if_live(log.conversation.host)
        in_file = source.recognise(log.path) if source and log.path.is_file() else []
        return next((found for found in in_file if found.conversation == log.conversation), log)

    def _candidates(self, wanted: Conversation, also: Iterable[Log]) -> list[Log]:
        """Listing a host's logs is slow, so that is done only if the id is not known whole."""
        known = [log for log in also if wanted.host in ("", log.conversation.host)]
        if any(log.conversation == wanted for log in known):
            return known
        if not wanted.host:
            return known + [log for source in self.all_live().values() for log in source.logs()]
        if wanted.id and not host_named(wanted.host).offers("source"):  # only ever imported
            return known or [Log(wanted, Path())]
        source = self.live(wanted.host)
        exact = source.locate(wanted, None)
        return [exact] if exact else [*known, *source.logs()]

    def _begins_with(self, log: Log, typed: str) -> bool:
        source = self.if_live(log.conversation.host)
        prefix = source.id_prefix if source else ""
        return log.conversation.id.startswith((typed, prefix + typed))

    def _where(self, wanted: Conversation) -> Message:
        if not wanted.host:
            return Message("conversation.any_host")
        return Message("conversation.in_home", home=self.live(wanted.host).home, host=wanted.host)


def _read(path: Path, sources: Iterable[Source]) -> Iterator[tuple[Log, Reading]]:
    """Yield the conversations in a file; none if it is no source's."""
    for source in sources if path.is_file() else ():
        try:
            conversations = source.read(path)
            if first := next(conversations, None):
                yield first
                yield from conversations
                return
        except MISSHAPEN:
            raise LogError("log.unknown_records", path=path) from None


def _files_under(path: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(set(subfolders) - {".git", "node_modules"})
        yield from (Path(folder, name) for name in sorted(set(names) - _ACCOUNT_FILES))


def _may_be_an_export(file: Path) -> bool:
    return file.suffix.lower() in (".json", ".zip")
