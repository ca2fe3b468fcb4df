"""Gemini CLI: `<home>/tmp/<project>/chats/session-<minute>-<start of the id>.jsonl`."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from study_note.domain.values import Conversation
from study_note.hosts.agents.gemini_cli.reader import GeminiCliParser
from study_note.hosts.contracts.source import (
    Beginning,
    Log,
    LogError,
    Reading,
    Transcript,
    changed_since,
)
from study_note.hosts.reading.jsonl import JsonlSource, Record, first_record, project_of, seconds
from study_note.system import native
from study_note.system.files import read_bytes, read_text


class GeminiCliSource(JsonlSource):
    telling_length = 8

    def read(self, path: Path) -> Iterator[tuple[Log, Reading]]:
        """Yield the conversation in a log, including the older format of one JSON object.

        That format can only be imported: resuming it makes a new log.
        """
        if not (whole := _older_log(path)):
            yield from super().read(path)
            return
        parser = GeminiCliParser("")
        turns = [turn for message in whole["messages"] for turn in parser.feed(message)]
        turns += parser.flush(stillness=math.inf)
        yield self._log_with(whole, path), Transcript(turns, unpaired=parser.unpaired)

    def recognise(self, path: Path) -> list[Log]:
        header = _header(path)
        return [self._log_with(header, path)] if header else []

    def logs(self) -> Iterable[Log]:
        """List the logs by reading each first line, since a file's name has only part of the id."""
        latest_first = sorted(self.home.glob("tmp/*/chats/*.jsonl"), reverse=True)
        return {log.conversation: log for log in self._logs_in(latest_first)}.values()

    def locate(self, conversation: Conversation, hint: Path | None) -> Log | None:
        """Find a conversation's oldest log.

        Resuming appends to that file, but briefly makes another with the same id.
        """
        folders = [hint.parent] if hint else []
        folders += [] if hint and hint.is_file() else self.home.glob("tmp/*/chats")
        files = (file for folder in folders for file in folder.glob("session-*.jsonl"))
        named = sorted(file for file in files if file.stem.endswith(conversation.id[:8]))
        found = (log for log in self._logs_in(named) if log.conversation == conversation)
        return next(found, Log(conversation, hint) if hint and hint.is_file() else None)

    def parser(self, log: Log) -> GeminiCliParser:
        if _header(log.path).get("sessionId") != log.conversation.id:
            raise LogError("log.other_header", path=log.path, title="Gemini CLI")
        return GeminiCliParser(project_of({"cwd": _folder_of(log.path)}))

    def beginning(self, log: Log) -> Beginning | None:
        header = _header(log.path)
        return Beginning(_folder_of(log.path), seconds(header["startTime"])) if header else None

    def starting_places(self, since: float) -> list[Path]:
        return [self.home / "tmp", *(project / "chats" for project in self.home.glob("tmp/*/"))]

    def logs_at(self, place: Path, since: float) -> Iterator[Log]:
        for path in changed_since(place, since, ".jsonl"):
            yield next(self._logs_in([path]), Log(Conversation(self.name, ""), path))

    def _logs_in(self, files: list[Path]) -> Iterator[Log]:
        for file in files:
            with suppress(OSError):
                yield from self.recognise(file)

    def _log_with(self, header: Record, path: Path) -> Log:
        conversation = Conversation(self.name, header["sessionId"])
        return Log(conversation, path, subagent=header.get("kind") == "subagent")


def _header(path: Path) -> Record:
    match first := first_record(path):
        case {"sessionId": str(), "projectHash": str(), "startTime": str()}:
            return first
    return {}


def _older_log(path: Path) -> Record:
    with native.open_to_read(path) as file:
        if b'"projectHash"' not in file.read(512):
            return {}
    whole = _header(path) or json.loads(read_bytes(path))
    return whole if "messages" in whole else {}


def _folder_of(log: Path) -> str:
    with suppress(OSError, ValueError):
        return read_text(log.parent.parent / ".project_root").strip()
    return ""
