"""DeepSeek Harness: `$DSH_HOME/sessions/<project>/<session>/session.v4.jsonl.zstd`."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from pathlib import Path

from study_note.domain.values import Conversation
from study_note.hosts.dsh.reader import FORMATS, DshParser
from study_note.hosts.jsonl import JsonlSource, Record, leading_records
from study_note.hosts.source import Log, LogError

_LOG_NAME = re.compile(r"session(?:\.v(\d+))?\.jsonl(?:\.zstd)?")


class DshSource(JsonlSource):
    reuses_blank = True
    id_prefix = "session-"
    telling_length = 16

    def recognise(self, path: Path) -> list[Log]:
        if not (header := _header(path)):
            return []
        subagent = header.get("origin") == "subagent"
        return [Log(Conversation(self.name, header["id"]), path, subagent)]

    def logs(self) -> Iterator[Log]:
        for folder in self.home.glob("sessions/*/*/"):
            if path := _newest_log(folder):
                # dsh writes an odd character of an id as ~XXXX in the folder's name.
                session = re.sub("~([0-9A-Fa-f]{4})", lambda m: chr(int(m[1], 16)), folder.name)
                yield Log(Conversation(self.name, session), path)

    def locate(self, conversation: Conversation, hint: Path | None) -> Log | None:
        # Resuming an older format writes a new file beside the old one, which stays.
        if hint and _LOG_NAME.fullmatch(hint.name) and (newest := _newest_log(hint.parent)):
            header = _header(newest)
            if not header or header["id"] == conversation.id:
                hint = newest
        return super().locate(conversation, hint)

    def parser(self, log: Log) -> DshParser:
        header = _header(log.path)
        if header.get("id") != log.conversation.id:
            raise LogError("dsh.other_header", path=log.path)
        if (version := header.get("version")) not in FORMATS:
            raise LogError("dsh.unknown_format", path=log.path, version=version)
        return DshParser(header)

    def blank_until(self, log: Log) -> float:
        for record in leading_records(log.path, limit=8 << 20):
            if record.get("type") == "turn/start":
                return float(record.get("time", 0)) / 1000
        return math.inf


def _header(path: Path) -> Record:
    first = next(leading_records(path, limit=1024), {})
    return first if first.get("type") == "session" and isinstance(first.get("id"), str) else {}


def _newest_log(folder: Path) -> Path | None:
    ranked = [
        (int(match[1] or 0), path.stat().st_mtime_ns, path)
        for path in folder.glob("session*")
        if (match := _LOG_NAME.fullmatch(path.name))
    ]
    return max(ranked)[2] if ranked else None
