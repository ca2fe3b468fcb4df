"""Choosing the tables to read. After an upgrade, one database holds those of both versions."""

from __future__ import annotations

from pathlib import Path

from study_note.hosts.agents.opencode.rows import DATABASE, Session, Tables
from study_note.hosts.agents.opencode.tables_v1 import TablesV1
from study_note.hosts.agents.opencode.tables_v2 import TablesV2
from study_note.hosts.contracts.source import Log


def versions_in(path: Path) -> list[type[Tables]]:
    """List the versions whose tables a file has, the older first."""
    present = DATABASE.tables(path)
    return [version for version in (TablesV1, TablesV2) if version.needed <= present]


def versions_to_read(path: Path) -> list[type[Tables]]:
    """Like `versions_in`, but default to version 2, so that a query names the missing table."""
    return versions_in(path) or [TablesV2]


def tables_of(log: Log) -> Tables | None:
    """Return the tables that hold a conversation, or None.

    Version 2 copies version 1's conversations, so if both have it, choose the one in use.
    """
    found = []
    for version in versions_to_read(log.path):
        sql = f"SELECT {', '.join(Session._fields)} FROM {version.sessions} WHERE id = ?"
        rows = DATABASE.rows(log.path, sql, log.conversation.id)
        found += [version(log, Session(*row)) for row in rows]
    if len(found) < 2:
        return next(iter(found), None)
    old, new = found
    is_old_in_use = old.session.time_updated >= new.session.time_updated
    return old if is_old_in_use and old.end().created > new.end().created else new
