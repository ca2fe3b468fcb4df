"""Bytes in, turns out. A host is one folder, and one line in `HOSTS`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from study_note.errors import UsageError
from study_note.hosts.claude_code import ClaudeCode
from study_note.hosts.codex import Codex
from study_note.hosts.contract import Host, Log, LogError
from study_note.hosts.deeptutor import DeepTutor
from study_note.hosts.dsh import Dsh
from study_note.language import count
from study_note.values import Conversation, Turn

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
            raise UsageError(
                f"No host is called {name!r}. Use one of: {known}.",
                f"没有名为 {name!r} 的宿主。可用：{known}。",
            )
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
            raise LogError(f"{path} does not exist. Give the path of a conversation log.")
        if path.is_dir():
            raise LogError(f"{path} is a folder. Give the path of the log file inside it.")
        names = ", ".join(host.label for host in self)
        raise LogError(f"{path} is not a conversation log in UTF-8 from any of: {names}.")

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
            raise LogError(
                f"No conversation matches {session} in {path or where}. "
                "See `study-note list`, or name its file with --log."
            )
        if len(matches) > 1:
            some = ", ".join(map(str, list(matches)[:3]))
            raise UsageError(
                f"{len(matches)} conversations match, such as {some}. Name one with --session."
            )
        (log,) = matches.values()
        # A listing goes by file names; only the content tells a subagent.
        return next(
            (x for x in self.recognise(log.path) if x.conversation == log.conversation), log
        )
