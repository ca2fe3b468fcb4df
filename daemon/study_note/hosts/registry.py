"""The hosts on this computer, each with its home folder, and the conversations that they hold."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from study_note.domain.values import Conversation, WayBack
from study_note.hosts import HOSTS, every_host, host_named
from study_note.hosts.contracts.source import (
    LiveSource,
    Log,
    LogError,
    Reading,
    Source,
    Transcript,
)
from study_note.hosts.host import Host
from study_note.hosts.reading.files import ConversationFiles
from study_note.system import native
from study_note.text.errors import UsageError
from study_note.text.messages import Message


class Hosts:
    """The hosts and their sources. `homes` holds the home folders that the settings name."""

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
        return [h for h in candidates if self.home_of(h).is_dir() or native.find_program(h.program)]

    def live(self, name: str) -> LiveSource:
        """Return a host's live source. Raises `UsageError` if it is unknown or import-only."""
        if not (source := self.if_live(host_named(name).name)):
            problem = Message("host.not_live", name=name)
            for agent in self.all_live():
                if agent.startswith(name):
                    problem += Message("host.or_agent", name=agent)
            raise UsageError(problem)
        return source

    @cached_property
    def files(self) -> ConversationFiles:
        homes = (self.home_of(host) for host in every_host() if host.default_home)
        return ConversationFiles(self._every_source, homes)

    def title_of(self, log: Log, reading: Reading) -> str:
        if isinstance(reading, Transcript):
            return reading.title
        source = self.if_live(log.conversation.host)
        return source.preview(log).title if source else ""

    def if_live(self, name: str) -> LiveSource | None:
        source = self._source(name) if name in self._source_homes else None
        return source if isinstance(source, LiveSource) else None

    def all_live(self) -> dict[str, LiveSource]:
        return {name: source for name in self._source_homes if (source := self.if_live(name))}

    def _every_source(self) -> Iterator[Source]:
        return map(self._source, self._source_homes)

    def _source(self, name: str) -> Source:
        """Return a host's source, loaded on first use so that unused readers cost nothing."""
        if name not in self._loaded:
            self._loaded[name] = host_named(name).load("source")(name, self._source_homes[name])
        return self._loaded[name]

    def resolve(self, session: str | None, path: str | None, also: Iterable[Log] = ()) -> Log:
        """Find the conversation that `--session HOST:ID` or `--log PATH` names."""
        wanted = Conversation.parse(session or "")
        if not wanted.id:  # a bare id, which any host may own
            wanted = Conversation("", session or "")
        logs = self._logs_in(path) if path else self._candidates(wanted, also)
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
        """Return the log as recognised from its content, since only that marks a subagent."""
        source = self.if_live(log.conversation.host)
        in_file = source.recognise(log.path) if source and log.path.is_file() else []
        return next((found for found in in_file if found.conversation == log.conversation), log)

    def _logs_in(self, path: str) -> list[Log]:
        return [log for log, _ in self.files.read_file(Path(path).expanduser())]

    def _candidates(self, wanted: Conversation, also: Iterable[Log]) -> list[Log]:
        """List the logs that `wanted` may name. A whole id avoids the slow listing of all logs."""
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


def way_back_to(conversation: Conversation) -> WayBack:
    """Say how a reader gets from a section to the conversation that it came from."""
    if conversation.host not in HOSTS:
        return WayBack()
    host = host_named(conversation.host)
    command = host.resume and f"{host.resume} {native.shell_line([conversation.id])}"
    return WayBack(host.label, command, host.link.format(id=quote(conversation.id, safe="")))
