"""The abilities to read conversations: from a file, and live as they are written."""

from __future__ import annotations

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Protocol

from study_note.domain.values import Conversation, Turn, well_formed
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message

QUIET_SECONDS = 3.0  # after this, a complete answer with no closing record is final
ABANDONED_SECONDS = 300.0  # after this, an open turn is not waited for
REQUEST_FOLDER = "study-note-request-"  # begins the name of a folder that we run a host in
# What reading a field of a record with an unexpected shape can raise.
MISSHAPEN = (KeyError, IndexError, TypeError, AttributeError, ValueError, OverflowError)


class LogError(StudyNoteError):
    """A log cannot be read. This must never look like "nothing new"."""


@dataclass(frozen=True, slots=True)
class Log:
    """Where a conversation is being written at present."""

    conversation: Conversation
    path: Path
    subagent: bool = False

    def address(self) -> dict[str, str | bool]:
        """The fields that name this conversation on the control socket."""
        return {
            "host": self.conversation.host,
            "session": self.conversation.id,
            "log": str(self.path) if self.path.name else "",
            "subagent": self.subagent,
        }


@dataclass(frozen=True, slots=True)
class Preview:
    """What the start of a conversation tells about it."""

    title: str = ""
    question: str = ""


@dataclass(frozen=True, slots=True)
class Beginning:
    """Where and when a conversation began. A standing rule goes by these."""

    folder: str  # empty if the log does not say
    at: float


class Reading(Protocol):
    """The turns of one conversation, and what was learned while reading them."""

    @property
    def damaged(self) -> int:
        """How many records were unreadable or too large."""

    @property
    def unpaired(self) -> int:
        """How many finished answers gave no turn, since no question of the person's led to them."""

    @property
    def unfamiliar(self) -> bool:
        """Whether the log has records that make no sense to us."""

    @property
    def rewound(self) -> Set[str]:
        """The ids of the turns that the person took back, some of which were yielded before."""

    def poll(self) -> Iterator[Turn]:
        """Yield the finished turns. A turn may be yielded again, with a later answer."""


@dataclass(frozen=True, slots=True)
class Transcript:
    """The `Reading` of a conversation that was parsed whole, as those of an export are."""

    turns: list[Turn]
    damaged: int = 0
    unfamiliar: bool = False
    rewound: frozenset[str] = frozenset()
    title: str = ""
    problem: Message | None = None  # why this conversation could not be read
    unpaired: int = 0

    def poll(self) -> Iterator[Turn]:
        for turn in self.turns:
            question, answer = well_formed(turn.question), well_formed(turn.answer)
            is_same = (question, answer) == (turn.question, turn.answer)
            yield turn if is_same else replace(turn, question=question, answer=answer)


class Tail(Reading, Protocol):
    """A `Reading` that remembers its place in a log that is still growing."""

    @property
    def cursor(self) -> str:
        """Where a new tail can start and miss no turn. It holds no conversation text."""

    @property
    def turn_is_open(self) -> bool:
        """Whether the log ends in the middle of a turn."""

    @property
    def off_at(self) -> float:
        """When the log last showed recording being switched off. 0 if it has not."""

    def poll(self, *, stillness: float = math.inf) -> Iterator[Turn]:
        """Yield the turns that finished since the last poll.

        `stillness` is the seconds since the log changed: some answers have no closing record.
        """


class Source(ABC):
    """Files that hold conversations. This is all that `import` and `turns` need."""

    def __init__(self, name: str, home: Path) -> None:
        self.name, self.home = name, home

    @abstractmethod
    def read(self, path: Path) -> Iterator[tuple[Log, Reading]]:
        """Yield each conversation in a file, parsing the file once for all of them.

        It is called on every kind of file, and yields nothing for one that is not this host's.
        """


class LiveSource(Source):
    """Logs that can be followed while a conversation goes on."""

    reuses_blank: ClassVar[bool] = False  # the host reuses an empty conversation as a new one
    id_prefix: ClassVar[str] = ""  # every id begins with this, so nobody need type it
    telling_length: ClassVar[int] = 21  # how many characters usually make an id unique

    def read(self, path: Path) -> Iterator[tuple[Log, Reading]]:
        return ((log, self.tail(log)) for log in self.recognise(path))

    @abstractmethod
    def recognise(self, path: Path) -> list[Log]:
        """Return the conversations in a file, judged by its content; none if it is not ours."""

    @abstractmethod
    def logs(self) -> Iterable[Log]:
        """List the conversations in this host's home cheaply, by their files' names."""

    @abstractmethod
    def tail(self, log: Log, cursor: str = "") -> Tail:
        """Read from a cursor, or from the start if the cursor no longer fits the log."""

    @abstractmethod
    def end_cursor(self, log: Log) -> str:
        """Return a cursor for the turns that begin from now, without reading the log."""

    @abstractmethod
    def fits(self, log: Log, cursor: str) -> bool:
        """Whether a cursor still marks its place in the log, which may have been rewritten."""

    def turns_after(self, log: Log, cursor: str) -> set[str]:
        """Return the ids of the turns that the log has after a cursor; none if it does not fit."""
        if not self.fits(log, cursor):
            return set()
        return {turn.id for turn in self.tail(log, cursor).poll()}

    @abstractmethod
    def preview(self, log: Log) -> Preview:
        """Read only the start of a log. Raises `LogError` if its format is unknown."""

    def locate(self, conversation: Conversation, hint: Path | None) -> Log | None:
        """Find a conversation's current log, which may have moved on from `hint`."""
        if hint and hint.is_file():
            return Log(conversation, hint)
        return next((log for log in self.logs() if log.conversation == conversation), None)

    def signs_of_life(self, path: Path) -> list[Path]:
        """Name the paths whose `stat` changes when the log grows or gets a successor."""
        return [path, path.parent]

    def last_active(self, log: Log) -> float:
        return log.path.stat().st_mtime

    def blank_until(self, log: Log) -> float:
        """Return until when the conversation was empty, so that the host could reuse it as new."""
        return 0

    def beginning(self, log: Log) -> Beginning | None:
        """Read where and when a conversation began. None if the log does not show that yet."""
        return None

    def starting_places(self, since: float) -> list[Path]:
        """Name the paths whose `stat` changes when a conversation begins. Some may be absent."""
        return []

    def logs_at(self, place: Path, since: float) -> Iterable[Log]:
        """List the conversations at a `starting_places` path that may have begun since a time."""
        return []


def changed_since(folder: Path, since: float, suffix: str = "") -> list[Path]:
    """List the entries of a folder that were written to since a time."""
    found = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.name.endswith(suffix) and entry.stat().st_mtime >= since:
                    found.append(Path(entry))
    return found
