"""OpenCode's messages, folded into turns. An answer's row is added empty, and filled in later."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from study_note.domain.values import Turn
from study_note.hosts.database import HostDatabase
from study_note.hosts.jsonl import Record, project_of, text_of
from study_note.hosts.open_turn import OpenTurn
from study_note.hosts.quiz import QuizDetector
from study_note.hosts.source import MISSHAPEN, Log, LogError

DATABASE = HostDatabase(
    lambda path, error: LogError("opencode.unknown_schema", path=path, error=error)
)
# Rows keep their order when the clock is set back. Tools' output and files are not fetched.
_AFTER_A_CURSOR = """
    SELECT m.time_created, m.id, m.data,
        CASE iif(json_valid(p.data), json_extract(p.data, '$.type'), 'text')
            WHEN 'text' THEN p.data
            WHEN 'tool' THEN json_object('type', 'tool', 'tool', json_extract(p.data, '$.tool'))
        END
    FROM message m LEFT JOIN part p ON p.message_id = m.id
    WHERE m.session_id = ?1
        AND coalesce(m.rowid > (SELECT rowid FROM message WHERE id = ?3), m.time_created > ?2)
    ORDER BY m.time_created, m.id, p.id
"""
_UNDONE = """
    SELECT m.id FROM message m, message first
    WHERE m.session_id = ?1 AND first.id = json_extract(?2, '$.messageID')
        AND (m.time_created, m.id) >= (first.time_created, first.id)
"""
# Not in use yet. If it fills, the layout is moving.
_IN_A_NEW_TABLE = "SELECT 1 FROM session_message WHERE session_id = ? AND type = 'assistant'"


class Session(NamedTuple):
    title: str
    directory: str
    revert: str | None
    time_created: int
    time_updated: int


def session_of(log: Log) -> Session | None:
    sql = f"SELECT {', '.join(Session._fields)} FROM session WHERE id = ?"
    rows = DATABASE.rows(log.path, sql, log.conversation.id)
    return Session(*rows[0]) if rows else None


def cursor_after(time_created: int, message_id: str) -> str:
    return f"{time_created}:{message_id}"


class OpenCodeTail:
    """Each poll reads again from the start of the turn that was open."""

    def __init__(self, log: Log, cursor: str) -> None:
        self._log, self.cursor = log, cursor
        self.unfamiliar = False
        self.rewound = set[str]()
        self._damaged = set[str]()
        self._quiz = QuizDetector()
        self._open: OpenTurn | None = None

    @property
    def damaged(self) -> int:
        return len(self._damaged)

    @property
    def turn_is_open(self) -> bool:
        return self._open is not None

    def poll(self, *, stillness: float = math.inf) -> Iterator[Turn]:
        path, name = self._log.path, self._log.conversation.id
        self._open = None
        if not (session := session_of(self._log)):
            return
        self.rewound = {each for (each,) in DATABASE.rows(path, _UNDONE, name, session.revert)}
        has_new_table = DATABASE.has_tables(path, {"session_message"})
        self.unfamiliar = has_new_table and bool(DATABASE.value(path, _IN_A_NEW_TABLE, name))
        time, _, last_id = self.cursor.partition(":")
        rows = DATABASE.rows(path, _AFTER_A_CURSOR, name, int(time or 0), last_id)
        waits = False  # for a row that is not filled in yet
        for (created, message_id, data), parts in groupby(rows, key=lambda row: row[:3]):
            if message_id in self.rewound:  # `/redo` can bring it back
                break
            try:
                message = json.loads(data) | {"id": message_id, "created": created}
                message["parts"] = [json.loads(part) for *_, part in parts if part]
                if message["role"] == "user":
                    waits = waits or not message["parts"]
                    self._prompt(message, session, is_answering=waits)
                else:
                    waits = not message["time"].get("completed")
                    yield from () if waits else self._reply(message)
            except MISSHAPEN:
                self._damaged.add(message_id)
                self._open = None
            if not self._open and not waits:
                self.cursor = cursor_after(created, message_id)

    def _prompt(self, message: Record, session: Session, *, is_answering: bool) -> None:
        typed = [part for part in message["parts"] if not part.get("synthetic")]
        if not (text := text_of(typed)):
            return  # a compaction, or a shell command
        if self._open and self._open.is_using_tools and not is_answering:
            self._open.add_prompt(text)
            return
        project, created = project_of({"cwd": session.directory}), message["created"]
        self._open = OpenTurn(message["id"], text, created / 1000, self._quiz, project)
        self._open.inherited = created < session.time_created

    def _reply(self, message: Record) -> Iterator[Turn]:
        opened, ending = self._open, message.get("finish")
        if not opened or message.get("summary") is True:
            return
        text = text_of(message["parts"])
        tools = [part["tool"] for part in message["parts"] if part["type"] == "tool"]
        if message.get("error") or ending in ("length", "content-filter", "error"):
            self._open = None
        elif ending == "tool-calls" or (ending and tools):
            opened.hear_tools(tools, text)
        elif ending == "stop":
            self._open = None
            model, provider = (str(message.get(key, "")) for key in ("modelID", "providerID"))
            if text:
                yield opened.answered(message["id"], text, model=model, provider=provider)
        elif ending:  # the stream was cut, and OpenCode may ask again
            opened.is_using_tools = False
