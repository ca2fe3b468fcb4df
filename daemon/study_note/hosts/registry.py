"""The hosts on this computer, each with its home folder, and the conversations that they hold."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from study_note.domain.values import Conversation
from study_note.hosts import every_host, host_named
from study_note.hosts.host import Host
from study_note.hosts.source import MISSHAPEN, LiveSource, Log, LogError, Reading, Source
from study_note.text.errors import UsageError
from study_note.text.messages import Message


class Hosts:
    """`homes` holds the folders that the settings name."""

    def __init__(self, homes: Mapping[str, Path | None] | None = None) -> None:
        self._homes = homes or {}
        self._sources: dict[str, Source] = {
            host.name: host.load("source")(host.name, self.home_of(host))
            for host in every_host(offering="source")
        }

    def home_of(self, host: Host) -> Path:
        named = self._homes.get(host.name) or os.environ.get(host.home_variable)
        return Path(named or host.default_home).expanduser().absolute()

    def installed(self) -> list[Host]:
        candidates = (host for host in every_host() if host.default_home)
        return [h for h in candidates if self.home_of(h).is_dir() or shutil.which(h.program)]

    def live(self, name: str) -> LiveSource:
        """Raises `UsageError` for a host that is unknown, or whose files can only be imported."""
        source = self._sources.get(host_named(name).name)
        if not isinstance(source, LiveSource):
            raise UsageError("host.not_live", name=name)
        return source

    def all_live(self) -> dict[str, LiveSource]:
        sources = self._sources.items()
        return {name: source for name, source in sources if isinstance(source, LiveSource)}

    def read(self, path: Path) -> Iterator[tuple[Log, Reading]]:
        """Yield the conversations in a file; none if it is no host's."""
        for source in self._sources.values() if path.is_file() else ():
            try:
                conversations = source.read(path)
                if first := next(conversations, None):
                    yield first
                    yield from conversations
                    return
            except MISSHAPEN:
                raise LogError("log.unknown_records", path=path) from None

    def read_named(self, path: Path) -> Iterator[tuple[Log, Reading]]:
        """Like `read`, for a file that a person named: anything but a log is an error."""
        is_a_log = False
        for conversation in self.read(path.absolute()):
            is_a_log = True
            yield conversation
        if is_a_log:
            return
        if not path.exists():
            raise LogError("log.no_such_file", path=path)
        if path.is_dir():
            raise LogError("log.is_folder", path=path)
        names = ", ".join(host.label for host in every_host(offering="source"))
        raise LogError("log.not_a_log", path=path, names=names)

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
        source = self.all_live().get(log.conversation.host)
        in_file = source.recognise(log.path) if source and log.path.is_file() else []
        return next((found for found in in_file if found.conversation == log.conversation), log)

    def _candidates(self, wanted: Conversation, also: Iterable[Log]) -> list[Log]:
        """Listing a host's logs is slow, so that is done only if the id is not known whole."""
        known = [log for log in also if wanted.host in ("", log.conversation.host)]
        if any(log.conversation == wanted for log in known):
            return known
        if not wanted.host:
            return known + [log for source in self.all_live().values() for log in source.logs()]
        source = self.live(wanted.host)
        exact = source.locate(wanted, None)
        return [exact] if exact else [*known, *source.logs()]

    def _begins_with(self, log: Log, typed: str) -> bool:
        source = self.all_live().get(log.conversation.host)
        prefix = source.id_prefix if source else ""
        return log.conversation.id.startswith((typed, prefix + typed))

    def _where(self, wanted: Conversation) -> Message:
        if not wanted.host:
            return Message("conversation.any_host")
        return Message("conversation.in_home", home=self.live(wanted.host).home, host=wanted.host)
