"""A conversation and its messages, in the one form that both versions' tables are read into."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from study_note.hosts.contracts.source import Log, LogError
from study_note.hosts.reading.database import HostDatabase

DATABASE = HostDatabase(
    lambda path, error: LogError("opencode.unknown_schema", path=path, error=error)
)

Kind = Literal[
    "prompt",  # the person's words, or what stands in for them
    "skill",  # the person ran one, with or without a prompt
    "reply",  # the result of one request to the model
    "unfilled",  # the row exists, and its content is still to come
    "compaction",
    "idle",  # the agent has stopped working
    "injected",  # the host or a plugin told the model something
    "other",
    "unknown",
    "damaged",
]


class Session(NamedTuple):
    title: str | None
    directory: str
    revert: str | None
    time_created: int
    time_updated: int


class RowCursor(NamedTuple):
    """A position just after a message. The time is used if the message has been deleted."""

    created: int = 0
    id: str = ""


@dataclass(frozen=True, slots=True)
class Row:
    place: RowCursor
    kind: Kind
    text: str = ""
    tools: tuple[str, ...] = ()
    finish: str = ""  # why the model stopped, or "error", or "resumed" if it will go on from here
    model: str = ""
    provider: str = ""


class Tables(ABC):
    """One conversation, in the tables of one version of OpenCode."""

    version: ClassVar[int]
    sessions: ClassVar[str]
    messages: ClassVar[str]
    needed: ClassVar[frozenset[str]]
    order: ClassVar[str]  # the column that grows with each message, whatever the clock does

    def __init__(self, log: Log, session: Session) -> None:
        self.path, self.id, self.session = log.path, log.conversation.id, session

    @abstractmethod
    def rows_after(self, place: RowCursor, limit: int = -1) -> list[Row]:
        """Read the messages after a place. Tools' output and files are not fetched."""

    def end(self) -> RowCursor:
        sql = f"SELECT time_created, id FROM {self.messages} WHERE session_id = ?"
        rows = DATABASE.rows(self.path, f"{sql} ORDER BY {self.order} DESC LIMIT 1", self.id)
        return RowCursor(*rows[0]) if rows else RowCursor()

    def undone(self) -> set[str]:
        """Return the ids of the messages that `/undo` has hidden."""
        sql = f"""
            SELECT id FROM {self.messages} WHERE session_id = ?1 AND {self.order} >= (
                SELECT {self.order} FROM {self.messages} WHERE id = json_extract(?2, '$.messageID'))
        """
        revert = self.session.revert
        rows = DATABASE.rows(self.path, sql, self.id, revert) if revert else []
        return {each for (each,) in rows}

    def has_moved(self) -> bool:
        """Whether the conversation's answers are stored in a table that we do not read."""
        return False

    @property
    def _after(self) -> str:
        """The condition for a message of session ?1 that follows the place (?2, ?3)."""
        own = f"SELECT {self.order} FROM {self.messages} WHERE id = ?3"
        return f"session_id = ?1 AND coalesce({self.order} > ({own}), time_created > ?2)"
