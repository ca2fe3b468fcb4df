"""DeepTutor: every conversation is in `<home>/data/user/chat_history.db`, which we only read."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from study_note.domain.values import Conversation, Turn
from study_note.hosts.contracts.source import LiveSource, Log, LogError, Preview
from study_note.hosts.reading import database
from study_note.hosts.reading.questions import stand_in

# Only completed turns are read, since failed and cancelled ones store a message too. The result
# event is preferred, since the message has narration before the answer.
_FINISHED_TURNS = """
    SELECT t.id, t.created_at, u.id, u.created_at, a.id, u.content,
        coalesce((SELECT json_extract(metadata_json, '$.response') FROM turn_events
            WHERE turn_id = t.id AND type = 'result' AND json_valid(metadata_json)
            ORDER BY seq DESC), a.content),
        iif(json_valid(a.metadata_json),
            json_extract(a.metadata_json, '$.model_turn.route.model'), '')
    FROM turns t
    JOIN messages a ON a.id = t.assistant_message_id
    LEFT JOIN messages u ON u.id = a.parent_message_id AND u.role = 'user'
    WHERE t.session_id = ? AND t.status = 'completed'
        AND t.rowid > coalesce((SELECT rowid FROM turns WHERE id = ?), 0)
    ORDER BY t.rowid
"""
# A cursor is the id of a turn. Rows keep their order when the clock is set back, and times do not.
_BEFORE_ANY_TURN = "start"
_DATABASE = database.HostDatabase(
    lambda path, error: LogError("deeptutor.unknown_schema", path=path, error=error)
)


class DeepTutorSource(LiveSource):
    def recognise(self, path: Path) -> list[Log]:
        if not _DATABASE.has_tables(path, {"sessions", "messages", "turns", "turn_events"}):
            return []
        sessions = _DATABASE.rows(path, "SELECT id FROM sessions WHERE deleted_at IS NULL")
        return [Log(Conversation(self.name, session), path) for (session,) in sessions]

    def logs(self) -> list[Log]:
        path = self.home / "data/user/chat_history.db"
        return self.recognise(path) if path.is_file() else []

    def tail(self, log: Log, cursor: str = "") -> _Tail:
        return _Tail(log, cursor)

    def end_cursor(self, log: Log) -> str:
        latest = "SELECT id FROM turns WHERE session_id = ? ORDER BY rowid DESC LIMIT 1"
        return _value(log, latest) or _BEFORE_ANY_TURN

    def fits(self, log: Log, cursor: str) -> bool:
        named = _DATABASE.rows(log.path, "SELECT 1 FROM turns WHERE id = ?", cursor)
        return cursor == _BEFORE_ANY_TURN or bool(named)

    def preview(self, log: Log) -> Preview:
        _DATABASE.rows(log.path, _FINISHED_TURNS, "", "")  # refuses a schema that we cannot read
        first = "SELECT content FROM messages WHERE session_id = ? AND role = 'user' ORDER BY id"
        title = _value(log, "SELECT title FROM sessions WHERE id = ?")
        return Preview(title or "", _value(log, first + " LIMIT 1") or "")

    def signs_of_life(self, path: Path) -> list[Path]:
        return database.signs_of_life(path)

    def last_active(self, log: Log) -> float:
        with suppress(LogError):
            return float(_value(log, "SELECT updated_at FROM sessions WHERE id = ?") or 0)
        return 0


class _Tail:
    off_at = 0.0
    damaged, unfamiliar, rewound = 0, False, frozenset[str]()

    def __init__(self, log: Log, cursor: str) -> None:
        self._log, self.cursor = log, cursor
        self.turn_is_open, self.unpaired = False, 0

    def poll(self, *, stillness: float = math.inf) -> Iterator[Turn]:
        log = self._log
        unfinished = "SELECT 1 FROM turns WHERE session_id = ? AND finished_at IS NULL"
        self.turn_is_open = bool(_value(log, unfinished))
        rows = _DATABASE.rows(log.path, _FINISHED_TURNS, log.conversation.id, self.cursor)
        for turn, began, prompt, asked_at, reply, question, answer, model in rows:
            if prompt is None:
                self.unpaired += bool(answer.strip())
            elif answer.strip():
                yield Turn(
                    id=f"{prompt}:{asked_at}",  # regenerating starts a new turn for the same prompt
                    answer_id=turn,
                    question=question.strip() or stand_in(),
                    answer=answer.strip(),
                    began_at=began,
                    model=model or "",
                    events=(str(prompt), str(reply)),
                )
            self.cursor = turn


def _value(log: Log, sql: str) -> Any:
    return _DATABASE.value(log.path, sql, log.conversation.id)
