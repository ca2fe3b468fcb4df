"""Reading the conversations that an import is given. Listing and planning both start here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from study_note.domain.values import Conversation, Turn, in_order
from study_note.hosts.contracts.source import Log, Reading, Transcript
from study_note.hosts.registry import Hosts
from study_note.recorder.imports.filter import ImportFilter
from study_note.text.errors import FORESEEN, StudyNoteError, explain
from study_note.text.messages import Message

_MOST_NAMED = 20


class LogContent(NamedTuple):
    """What one file holds of one conversation. A conversation may have several files."""

    log: Log
    reading: Reading
    turns: list[Turn]  # in order, with every answer that each has had


class ImportReader:
    """Reads conversations to import. A failure is added to `problems`, and reading goes on."""

    def __init__(self, hosts: Hosts, wanted: ImportFilter, problems: list[Message]) -> None:
        self._hosts, self._wanted, self._problems = hosts, wanted, problems
        self.logs_found = 0
        self.unreadable: set[Conversation] = set()

    def read(self, paths: Iterable[Path], *, exports_only: bool = False) -> Iterator[LogContent]:
        """Yield the conversations that the filter may want. Subagents are left out."""
        for path in paths:
            found = self._hosts.files.read_under(
                path, self._problems.append, exports_only=exports_only
            )
            for log, reading in found:
                self.logs_found += 1
                if log.subagent or not self._may_want(log, reading):
                    continue
                try:
                    turns = [turn for turn in in_order(reading.poll()) if not turn.carried]
                except FORESEEN as error:
                    self.fail(log.conversation, error)
                else:
                    yield LogContent(log, reading, turns)

    def fail(self, conversation: Conversation, error: Exception) -> None:
        self.unreadable.add(conversation)
        self._problems.append(explain(error))

    def remarks(self) -> list[Message]:
        """Name the text files that could not be read, or lay among saved chats and held none."""
        unreadable = self._hosts.files.unreadable
        if not (files := self._hosts.files.passed_over):
            return unreadable
        names = ", ".join(file.name for file in files[:_MOST_NAMED]) + "…" * (
            len(files) > _MOST_NAMED
        )
        return [*unreadable, Message("transcript.passed_over", files=len(files), names=names)]

    def require_any(self, paths: list[Path]) -> None:
        """Raise if the paths gave neither a conversation nor a problem, and say what to fetch."""
        if not (self.logs_found or self._problems):
            files = self._hosts.files
            advice = next(filter(None, chain(map(files.advice_on, paths), files.unreadable)), None)
            named = ", ".join(map(str, paths))
            raise StudyNoteError(advice or Message("import.no_log", paths=named))

    def _may_want(self, log: Log, reading: Reading) -> bool:
        """Whether the filter may take a conversation. Only an export's content is judged here."""
        if not self._wanted.takes_name(log.conversation):
            return False
        if isinstance(reading, Transcript):
            return self._wanted.takes_content(reading.title, reading.turns)
        return True
