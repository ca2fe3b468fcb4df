"""OpenCode: every conversation is in `<home>/opencode.db`. It holds logins, so is never copied."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from study_note.domain.values import Conversation
from study_note.hosts import database
from study_note.hosts.opencode.hook import database_in
from study_note.hosts.opencode.reader import DATABASE, OpenCodeTail, cursor_after, session_of
from study_note.hosts.source import Beginning, LiveSource, Log, LogError, Preview

_FIRST_PROMPT = """
    SELECT json_extract(p.data, '$.text') FROM message m JOIN part p ON p.message_id = m.id
    WHERE m.session_id = ? AND json_valid(p.data) AND json_extract(p.data, '$.type') = 'text'
        AND json_extract(p.data, '$.synthetic') IS NOT 1
    ORDER BY m.time_created, m.id, p.id LIMIT 1
"""


class OpenCodeSource(LiveSource):
    id_prefix = "ses_"
    telling_length = 16

    def recognise(self, path: Path) -> list[Log]:
        is_ours = DATABASE.has_tables(path, {"session", "message", "part"})
        return self.logs_at(path, 0) if is_ours else []

    def logs(self) -> list[Log]:
        return self.logs_at(self._database, 0)

    def locate(self, conversation: Conversation, hint: Path | None) -> Log | None:
        logs = (Log(conversation, path) for path in (hint, self._database) if path)
        return next((log for log in logs if log.path.is_file() and session_of(log)), None)

    def tail(self, log: Log, cursor: str = "") -> OpenCodeTail:
        return OpenCodeTail(log, cursor)

    def end_cursor(self, log: Log) -> str:
        latest = "SELECT time_created, id FROM message WHERE session_id = ? ORDER BY rowid DESC"
        rows = DATABASE.rows(log.path, f"{latest} LIMIT 1", log.conversation.id)
        return cursor_after(*rows[0]) if rows else cursor_after(0, "")

    def fits(self, log: Log, cursor: str) -> bool:
        return bool(cursor)  # its time stands in for a message that was undone

    def preview(self, log: Log) -> Preview:
        session = session_of(log)
        question = DATABASE.value(log.path, _FIRST_PROMPT, log.conversation.id)
        is_named = session and not session.title.startswith("New session - ")
        return Preview(session.title if session and is_named else "", question or "")

    def signs_of_life(self, path: Path) -> list[Path]:
        return database.signs_of_life(path)

    def last_active(self, log: Log) -> float:
        with suppress(LogError):
            if session := session_of(log):
                return session.time_updated / 1000
        return 0

    def beginning(self, log: Log) -> Beginning | None:
        session = session_of(log)
        return Beginning(session.directory, session.time_created / 1000) if session else None

    def starting_places(self, since: float) -> list[Path]:
        return self.signs_of_life(self._database)

    def logs_at(self, place: Path, since: float) -> list[Log]:
        path = place.with_name(place.name.removesuffix("-wal"))
        sql = "SELECT id, parent_id FROM session WHERE time_created >= ? ORDER BY time_created"
        rows = DATABASE.rows(path, sql, since * 1000) if path.is_file() else []
        return [Log(Conversation(self.name, each), path, bool(parent)) for each, parent in rows]

    @property
    def _database(self) -> Path:
        return Path(database_in(str(self.home)))
