"""OpenCode 2's tables: a numbered row for each message, which holds all of its content."""

from __future__ import annotations

import json

from study_note.hosts.agents.opencode.prompts import file_named, question_in
from study_note.hosts.agents.opencode.rows import DATABASE, Kind, Row, RowCursor, Tables
from study_note.hosts.contracts.source import MISSHAPEN
from study_note.hosts.reading.jsonl import Record, text_of

_KINDS: dict[str, Kind] = {
    "synthetic": "injected",
    "compaction": "compaction",
    **dict.fromkeys(["system", "shell"], "other"),
    **dict.fromkeys(["agent-switched", "model-switched", "location-switched"], "other"),
}
_WITHOUT_BULK = """
    CASE WHEN NOT json_valid(data) THEN ''
        WHEN type = 'assistant' THEN json_replace(data, '$.content', json((
            SELECT json_group_array(json_remove(value, '$.state', '$.native'))
            FROM json_each(data, '$.content')
            WHERE type = 'object' AND json_extract(value, '$.type') != 'reasoning')))
        WHEN type = 'user' THEN json_replace(data, '$.files', json((
            SELECT json_group_array(json_remove(value, '$.data'))
            FROM json_each(data, '$.files') WHERE type = 'object')))
        WHEN type IN ('skill', 'idle') THEN data
        ELSE '{}'
    END
"""


class TablesV2(Tables):
    version, sessions, messages, order = 2, "session_v2", "session_message", "seq"
    needed = frozenset({"session_v2", "session_message"})

    def rows_after(self, place: RowCursor, limit: int = -1) -> list[Row]:
        sql = f"""
            SELECT time_created, id, type, {_WITHOUT_BULK} FROM session_message
            WHERE {self._after} ORDER BY seq LIMIT ?4
        """
        found = DATABASE.rows(self.path, sql, self.id, *place, limit)
        return [_row(RowCursor(created, name), kind, data) for created, name, kind, data in found]


def _row(place: RowCursor, kind: str, data: str) -> Row:
    try:
        message = json.loads(data)
        match kind:
            case "user":
                return _prompt(place, message)
            case "assistant":
                return _reply(place, message)
            case "skill":
                return Row(place, "skill", question_in([], [f"/{message['name']}"]))
            case "idle":
                has_failed = message.get("outcome") in ("failed", "interrupted")
                return Row(place, "idle", finish="error" if has_failed else "stop")
        return Row(place, _KINDS.get(kind, "unknown"))
    except MISSHAPEN:
        return Row(place, "damaged")


def _prompt(place: RowCursor, message: Record) -> Row:
    attached = [f"/{skill['name']}" for skill in message.get("skills") or []]
    attached += [file_named(file.get("name")) for file in message.get("files") or []]
    question = question_in([message["text"]], attached)
    return Row(place, "prompt" if question else "injected", question)


def _reply(place: RowCursor, message: Record) -> Row:
    if not message["time"].get("completed"):
        return Row(place, "unfilled")
    if not (finish := "error" if message.get("error") else message.get("finish")):
        return Row(place, "other")
    finish = "resumed" if finish == "error" and message.get("retry") else finish
    content, model = message["content"], message.get("model", {})
    tools = tuple(str(part["name"]) for part in content if part["type"] == "tool")
    names = (str(model.get(key, "")) for key in ("id", "providerID"))
    return Row(place, "reply", text_of(content), tools, finish, *names)
