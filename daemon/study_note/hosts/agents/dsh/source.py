"""DeepSeek Harness: `$DSH_HOME/sessions/<project>/<session>/session.v4.jsonl.zstd`."""

from __future__ import annotations

import heapq
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path

from study_note.domain.values import Conversation
from study_note.hosts.agents.dsh.reader import FORMATS, DshParser
from study_note.hosts.contracts.source import Beginning, Log, LogError, changed_since
from study_note.hosts.reading.jsonl import JsonlSource, Record, first_record, leading_records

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
                yield Log(self._conversation_in(folder), path)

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

    def beginning(self, log: Log) -> Beginning | None:
        """Return the folder and the time of the first turn, or of a fork's creation.

        None while the conversation is blank, since dsh reuses blank ones of any age.
        """
        if (first_turn := self.blank_until(log)) == math.inf:
            return None
        header = _header(log.path)
        at = header["createdAt"] / 1000 if header.get("isSeeded") else first_turn
        return Beginning(header.get("cwd") or "", at)

    def starting_places(self, since: float) -> list[Path]:
        return [self.home / "sessions", *self.home.glob("sessions/*/")]

    def logs_at(self, place: Path, since: float) -> Iterator[Log]:
        if place.parent != self.home / "sessions":
            return
        # With no recent folder, take the latest one: dsh may reuse it if it is blank.
        folders = changed_since(place, since) or _latest_in(place)
        for folder in folders:
            path = _newest_log(folder) or folder / "session.jsonl"  # the log may not exist yet
            yield Log(self._conversation_in(folder), path)

    def _conversation_in(self, folder: Path) -> Conversation:
        # dsh writes an odd character of an id as ~XXXX in the folder's name.
        session = re.sub("~([0-9A-Fa-f]{4})", lambda m: chr(int(m[1], 16)), folder.name)
        return Conversation(self.name, session)


def _latest_in(project: Path) -> list[Path]:
    return heapq.nlargest(1, project.glob("*/"), key=os.path.getmtime)


def _header(path: Path) -> Record:
    first = first_record(path)
    is_a_header = first.get("type") == "session" and isinstance(first.get("id"), str)
    return first if is_a_header and "timestamp" not in first else {}  # pi's header has a timestamp


def _newest_log(folder: Path) -> Path | None:
    ranked = [
        (int(match[1] or 0), path.stat().st_mtime_ns, path)
        for path in folder.glob("session*")
        if (match := _LOG_NAME.fullmatch(path.name))
    ]
    return max(ranked)[2] if ranked else None
