"""Bytes in, turns out. A host is one folder, and one line in `HOSTS`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from study_note.domain.values import Conversation, Turn
from study_note.hosts.claude_code import ClaudeCode
from study_note.hosts.codex import Codex
from study_note.hosts.contract import Host, Log, LogError
from study_note.hosts.deeptutor import DeepTutor
from study_note.hosts.dsh import Dsh
from study_note.text.errors import UsageError
from study_note.text.messages import count

HOSTS: tuple[type[Host], ...] = (Dsh, ClaudeCode, Codex, DeepTutor)


class Hosts:
    """Every host, each with its home folder."""

    def __init__(self, homes: Mapping[str, Path | None] | None = None) -> None:
        self._by_name = {host.name: host((homes or {}).get(host.name)) for host in HOSTS}

    def __iter__(self) -> Iterator[Host]:
        return iter(self._by_name.values())

    def __getitem__(self, name: str) -> Host:
        if name not in self._by_name:
            known = ", ".join(self._by_name)
            raise UsageError("host.unknown", name=name, known=known)
        return self._by_name[name]

    def recognise(self, path: Path) -> list[Log]:
        if not path.is_file():
            return []
        return next(filter(None, (host.recognise(path) for host in self)), [])

    def logs_in(self, path: Path) -> list[Log]:
        """Like `recognise`, for a file that a person named: anything but a log is an error."""
        if logs := self.recognise(path.absolute()):
            return logs
        if not path.exists():
            raise LogError("log.no_such_file", path=path)
        if path.is_dir():
            raise LogError("log.is_folder", path=path)
        names = ", ".join(host.label for host in self)
        raise LogError("log.not_a_log", path=path, names=names)

    def turns_in(self, path: Path, warn: Callable[[str], None] | None = None) -> Iterator[Turn]:
        """Yield the turns of a file that could be recorded."""
        for log in self.logs_in(path):
            if log.subagent:
                continue
            tail, understood = self[log.conversation.host].tail(log), False
            for turn in tail.poll():
                understood = True
                if not (turn.inherited or turn.carried):
                    yield turn
            if tail.damaged and warn:
                warn(f"{path}: passed over {count(tail.damaged, 'record')}, damaged or too large.")
            if tail.unfamiliar:
                problem = f"{path} has records in a format that we do not know. Upgrade study-note."
                if not understood:
                    raise LogError(problem)
                if warn:
                    warn(problem)

    def resolve(self, session: str | None, path: str | None, also: Iterable[Log] = ()) -> Log:
        """Find the conversation that `--session HOST:ID` or `--log PATH` names."""
        named, _, prefix = (session or "").partition(":")
        if session and not prefix:  # a bare id, which any host may own
            named, prefix = "", session
        hosts, wanted = [self[named]] if named else list(self), Conversation(named, prefix)
        if path:
            candidates = self.logs_in(Path(path).expanduser())
        else:
            candidates = [log for log in also if named in ("", log.conversation.host)]
            if all(log.conversation != wanted for log in candidates):
                for host in hosts:
                    exact = host.locate(wanted, None) if named else None
                    candidates += [exact] if exact else host.logs()
        matches = {
            log.conversation: log
            for log in candidates
            if log.conversation.id.startswith(wanted.id)
            or log.conversation.id.removeprefix("session-").startswith(wanted.id)
        }
        if wanted in matches:
            matches = {wanted: matches[wanted]}
        if not matches:
            where = f"{hosts[0].home} (`home` under [hosts.{named}])" if named else "any host"
            raise LogError("conversation.no_match", session=session, where=path or where)
        if len(matches) > 1:
            some = ", ".join(map(str, list(matches)[:3]))
            raise UsageError("conversation.ambiguous", matches=len(matches), some=some)
        (log,) = matches.values()
        # A listing goes by file names; only the content tells a subagent.
        return next(
            (x for x in self.recognise(log.path) if x.conversation == log.conversation), log
        )
