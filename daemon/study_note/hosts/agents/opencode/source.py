"""OpenCode: every conversation is in `<home>/opencode.db`. It holds logins, so is never copied."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from study_note.domain.values import Conversation
from study_note.hosts.agents.opencode.hook import database_in
from study_note.hosts.agents.opencode.reader import OpenCodeTail, cursor_at
from study_note.hosts.agents.opencode.rows import DATABASE, RowCursor
from study_note.hosts.agents.opencode.tables import tables_of, versions_in, versions_to_read
from study_note.hosts.contracts.source import Beginning, LiveSource, Log, LogError, Preview
from study_note.hosts.reading import database

_ROWS_PREVIEWED = 10


class OpenCodeSource(LiveSource):
    id_prefix = "ses_"
    telling_length = 16

    def recognise(self, path: Path) -> list[Log]:
        return self.logs_at(path, 0) if versions_in(path) else []

    def logs(self) -> list[Log]:
        return self.logs_at(self._database, 0)

    def locate(self, conversation: Conversation, hint: Path | None) -> Log | None:
        logs = (Log(conversation, path) for path in (hint, self._database) if path)
        return next((log for log in logs if log.path.is_file() and tables_of(log)), None)

    def tail(self, log: Log, cursor: str = "") -> OpenCodeTail:
        return OpenCodeTail(log, cursor)

    def end_cursor(self, log: Log) -> str:
        tables = tables_of(log)
        return cursor_at(tables.end() if tables else RowCursor())

    def fits(self, log: Log, cursor: str) -> bool:
        return bool(cursor)  # if its message was deleted, the cursor's time is used

    def preview(self, log: Log) -> Preview:
        if not (tables := tables_of(log)):
            return Preview()
        rows, title = tables.rows_after(RowCursor(), _ROWS_PREVIEWED), tables.session.title or ""
        question = next((row.text for row in rows if row.kind == "prompt"), "")
        return Preview("" if title.startswith("New session - ") else title, question)

    def signs_of_life(self, path: Path) -> list[Path]:
        return database.signs_of_life(path)

    def last_active(self, log: Log) -> float:
        with suppress(LogError):
            if tables := tables_of(log):
                return tables.session.time_updated / 1000
        return 0

    def beginning(self, log: Log) -> Beginning | None:
        if not (tables := tables_of(log)):
            return None
        return Beginning(tables.session.directory, tables.session.time_created / 1000)

    def starting_places(self, since: float) -> list[Path]:
        return self.signs_of_life(self._database)

    def logs_at(self, place: Path, since: float) -> list[Log]:
        path = place.with_name(place.name.removesuffix("-wal"))
        if not path.is_file():
            return []
        sql = "SELECT id, parent_id FROM {} WHERE time_created >= ? ORDER BY time_created"
        parents = {
            each: parent
            for version in versions_to_read(path)
            for each, parent in DATABASE.rows(path, sql.format(version.sessions), since * 1000)
        }
        return [Log(Conversation(self.name, each), path, bool(parents[each])) for each in parents]

    @property
    def _database(self) -> Path:
        return Path(database_in(str(self.home)))
