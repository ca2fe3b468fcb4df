"""pi: `<home>/sessions/<project>/<time>_<session>.jsonl`, which the first prompt creates."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from study_note.domain.values import Conversation
from study_note.hosts.agents.pi.reader import FORMATS, PiParser
from study_note.hosts.contracts.source import Beginning, Log, LogError, changed_since
from study_note.hosts.reading.jsonl import JsonlSource, Record, first_record, seconds


class PiSource(JsonlSource):
    telling_length = 13

    def recognise(self, path: Path) -> list[Log]:
        header = _header(path)
        return [Log(Conversation(self.name, header["id"]), path)] if header else []

    def logs(self) -> Iterator[Log]:
        return map(self._log_named, self.home.glob("sessions/*/*_*.jsonl"))

    def parser(self, log: Log) -> PiParser:
        header = _header(log.path)
        if header.get("id") != log.conversation.id or header.get("version", 1) not in FORMATS:
            raise LogError("log.other_header", path=log.path, title="pi")
        return PiParser(header)

    def beginning(self, log: Log) -> Beginning | None:
        header = _header(log.path)
        return Beginning(header["cwd"], seconds(header["timestamp"])) if header else None

    def starting_places(self, since: float) -> list[Path]:
        return [self.home / "sessions", *self.home.glob("sessions/*/")]

    def logs_at(self, place: Path, since: float) -> Iterator[Log]:
        return map(self._log_named, changed_since(place, since, ".jsonl"))

    def _log_named(self, path: Path) -> Log:
        return Log(Conversation(self.name, path.stem.partition("_")[2]), path)


def _header(path: Path) -> Record:
    match first := first_record(path):
        case {"type": "session", "id": str(), "timestamp": str(), "cwd": str()}:
            return first
    return {}
