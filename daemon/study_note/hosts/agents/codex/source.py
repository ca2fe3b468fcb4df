"""Codex: `$CODEX_HOME/sessions/YYYY/MM/DD/rollout-<time>-<thread>[_<rollout>].jsonl`.

A rewind continues the thread in a new file, archiving moves it, and a cold one is compressed.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path

from study_note.domain.values import Conversation, Turn
from study_note.hosts.agents.codex.reader import CodexParser
from study_note.hosts.contracts.source import Beginning, Log, LogError, Preview, changed_since
from study_note.hosts.reading.jsonl import (
    JsonlSource,
    Record,
    first_record,
    leading_records,
    seconds,
    text_of,
)

_NAME = re.compile(
    r"rollout-[\dT-]{19}-(?P<thread>[^_.]+)(?:_(?P<rollout>[^.]+))?\.jsonl(?:\.zst)?"
)
_ARCHIVE = "archived_sessions"


class CodexSource(JsonlSource):
    def __init__(self, name: str, home: Path) -> None:
        super().__init__(name, home)
        self._searched_on: dict[Conversation, date] = {}

    def recognise(self, path: Path) -> list[Log]:
        if not (meta := _meta(path)):
            return []
        source = meta.get("source")
        subagent = meta.get("thread_source") == "subagent" or (
            isinstance(source, dict) and "subagent" in source
        )
        return [Log(Conversation(self.name, meta["id"]), path, subagent)]

    def logs(self) -> Iterator[Log]:
        files = sorted(_rollouts(self._folders(None)), key=lambda found: found[0][0])
        for thread, path in {name["thread"]: path for name, path in files}.items():
            yield Log(Conversation(self.name, thread), Path(path))

    def locate(self, conversation: Conversation, hint: Path | None) -> Log | None:
        # While the hinted file exists, only recent days' folders can hold a newer one.
        here = [str(hint)] if hint and hint.is_file() else []
        if here and hint and not _NAME.fullmatch(hint.name):
            return Log(conversation, hint)
        since = self._searched_on.get(conversation) if here else None
        self._searched_on[conversation] = date.today() - timedelta(days=1)
        found = [path for _, path in _rollouts(self._folders(hint, since), conversation.id)]
        newest = max(
            here + found, key=lambda path: os.path.basename(path).removesuffix(".zst"), default=None
        )
        return Log(conversation, Path(newest)) if newest else None

    def signs_of_life(self, path: Path) -> list[Path]:
        today = _sessions_folder(path) / f"{date.today():%Y/%m/%d}"
        return [path, path.parent, today, *today.parents[:3]]

    def beginning(self, log: Log) -> Beginning | None:
        path, name = log.path, _NAME.fullmatch(log.path.name)
        if name and name["rollout"]:  # a rewind made this file, and the thread is older
            files = _rollouts(self._folders(path), log.conversation.id)
            originals = [Path(file) for each, file in files if not each["rollout"]]
            if not originals:
                return Beginning("", 0)
            path = originals[0]
        if not (meta := _meta(path)):
            return None
        began = meta.get("timestamp") or first_record(path)["timestamp"]
        return Beginning(meta.get("cwd") or "", seconds(began))

    def starting_places(self, since: float) -> list[Path]:
        sessions, first_day = self.home / "sessions", date.fromtimestamp(since) - timedelta(days=1)
        today = sessions / f"{date.today():%Y/%m/%d}"
        days = map(Path, _day_folders(str(sessions), f"{first_day:%Y/%m/%d}"))
        return [*days, today, *today.parents[:3]]

    def logs_at(self, place: Path, since: float) -> Iterator[Log]:
        for path in changed_since(place, since):
            if name := _NAME.fullmatch(path.name):
                yield Log(Conversation(self.name, name["thread"]), path)

    def parser(self, log: Log) -> CodexParser:
        if (meta := _meta(log.path)).get("id") != log.conversation.id:
            raise LogError("codex.other_header", path=log.path)
        return CodexParser(meta, lambda rollout: self._turns_of_base(log, rollout))

    def preview(self, log: Log) -> Preview:
        return replace(super().preview(log), title=self._titles.get(log.conversation.id, ""))

    @cached_property
    def _titles(self) -> dict[str, str]:
        with suppress(OSError):
            rows = leading_records(self.home / "session_index.jsonl", limit=4 << 20)
            return {str(row.get("id")): text_of(str(row.get("thread_name", ""))) for row in rows}
        return {}

    def _turns_of_base(self, log: Log, rollout: str) -> list[Turn]:
        for name, path in _rollouts(self._folders(log.path), log.conversation.id):
            if (name["rollout"] or name["thread"]) == rollout and path != str(log.path):
                return list(self.tail(Log(log.conversation, Path(path))).poll())
        return []

    def _folders(self, hint: Path | None, since: date | None = None) -> Iterator[str]:
        sessions = _sessions_folder(hint) if hint else self.home / "sessions"
        yield from _day_folders(str(sessions), f"{since:%Y/%m/%d}" if since else "")
        if not since:
            yield str(sessions.parent / _ARCHIVE)
        if hint:
            yield str(hint.parent)


def _meta(path: Path) -> Record:
    first = first_record(path)
    meta = first.get("payload") if first.get("type") == "session_meta" else None
    return meta if isinstance(meta, dict) and isinstance(meta.get("id"), str) else {}


def _sessions_folder(log: Path) -> Path:
    if log.parent.name == _ARCHIVE:
        return log.parent.with_name("sessions")
    return log.parent.parent.parent.parent


def _day_folders(root: str, since: str, below: str = "") -> Iterator[str]:
    for name in filter(str.isdecimal, _names_in(f"{root}/{below}")):
        if (day := below + name) >= since[: len(day)]:
            whole = day.count("/") == 2
            yield from [f"{root}/{day}"] if whole else _day_folders(root, since, f"{day}/")


def _rollouts(folders: Iterator[str], thread: str = "") -> Iterator[tuple[re.Match[str], str]]:
    for folder in dict.fromkeys(folders):
        for name in _names_in(folder):
            match = _NAME.fullmatch(name) if thread in name else None
            if match and thread in ("", match["thread"]):
                yield match, f"{folder}/{name}"


def _names_in(folder: str) -> Iterator[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        yield from (entry.name for entry in entries)
