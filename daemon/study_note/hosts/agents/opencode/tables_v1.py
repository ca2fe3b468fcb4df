"""OpenCode 1's tables: a row for each message, and one for each of its parts."""

from __future__ import annotations

import json
from itertools import groupby

from study_note.hosts.agents.opencode.prompts import file_named, question_in
from study_note.hosts.agents.opencode.rows import DATABASE, Row, RowCursor, Tables
from study_note.hosts.contracts.source import MISSHAPEN
from study_note.hosts.reading.jsonl import Record, text_of

_PART = """
    CASE iif(json_valid(p.data), json_extract(p.data, '$.type'), 'text')
        WHEN 'text' THEN p.data
        WHEN 'subtask' THEN p.data
        ELSE json_object(
            'type', json_extract(p.data, '$.type'),
            'name', coalesce(json_extract(p.data, '$.tool'), json_extract(p.data, '$.filename')))
    END
"""


class TablesV1(Tables):
    version, sessions, messages, order = 1, "session", "message", "rowid"
    needed = frozenset({"session", "message", "part"})

    def rows_after(self, place: RowCursor, limit: int = -1) -> list[Row]:
        sql = f"""
            SELECT m.time_created, m.id, m.data, {_PART}
            FROM (
                SELECT time_created, id, data FROM message WHERE {self._after}
                ORDER BY time_created, id LIMIT ?4
            ) m LEFT JOIN part p ON p.message_id = m.id
            ORDER BY m.time_created, m.id, p.id
        """
        found = DATABASE.rows(self.path, sql, self.id, *place, limit)
        return [
            _row(RowCursor(created, name), data, [part for *_, part in parts if part])
            for (created, name, data), parts in groupby(found, key=lambda row: row[:3])
        ]

    def has_moved(self) -> bool:
        present = DATABASE.tables(self.path)
        if "session_v2" in present or "session_message" not in present:
            return False
        sql = "SELECT 1 FROM session_message WHERE session_id = ? AND type = 'assistant' LIMIT 1"
        return bool(DATABASE.value(self.path, sql, self.id))


def _row(place: RowCursor, data: str, encoded_parts: list[str]) -> Row:
    try:
        message, parts = json.loads(data), list(map(json.loads, encoded_parts))
        # The model never sees an ignored part, and nobody typed a synthetic one.
        own = [part for part in parts if not (part.get("ignored") or part.get("synthetic"))]
        if message["role"] != "user":
            return _reply(place, message, own)
        return _prompt(place, own) if parts else Row(place, "unfilled")
    except MISSHAPEN:
        return Row(place, "damaged")


def _prompt(place: RowCursor, parts: list[Record]) -> Row:
    texts, attached = [], []
    for part in parts:
        match part["type"]:
            case "compaction":
                return Row(place, "compaction")
            case "text":
                texts.append(part["text"])
            case "subtask":  # a command that a subagent carries out
                texts.append(part["prompt"])
            case "file":
                attached.append(file_named(part["name"]))
    question = question_in(texts, attached)
    return Row(place, "prompt" if question else "injected", question)


def _reply(place: RowCursor, message: Record, parts: list[Record]) -> Row:
    if not message["time"].get("completed"):
        return Row(place, "unfilled")
    finish = "error" if message.get("error") else message.get("finish")
    if message.get("summary") is True or not finish:  # of a compaction, or a shell command
        return Row(place, "other")
    tools = tuple(str(part["name"]) for part in parts if part["type"] == "tool")
    model, provider = (str(message.get(key, "")) for key in ("modelID", "providerID"))
    return Row(place, "reply", text_of(parts), tools, finish, model, provider)
