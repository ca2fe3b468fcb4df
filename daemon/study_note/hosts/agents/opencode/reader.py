"""Following one conversation in OpenCode's database, whose rows are filled in after they appear."""

from __future__ import annotations

import math
from collections.abc import Iterator

from study_note.domain.values import Turn
from study_note.hosts.agents.opencode.rows import RowCursor, Tables
from study_note.hosts.agents.opencode.tables import tables_of
from study_note.hosts.agents.opencode.turns import Turns
from study_note.hosts.contracts.source import ABANDONED_SECONDS, QUIET_SECONDS, Log
from study_note.hosts.reading.quiz import QuizDetector


def cursor_at(start: RowCursor, last_read: str = "") -> str:
    return f"{start.created}:{start.id}" + (f":{last_read}" if last_read else "")


class OpenCodeTail:
    """Each poll reads again from the last question, since that may get another answer.

    The cursor names the place before that question, and the last message that has been dealt with.
    """

    def __init__(self, log: Log, cursor: str) -> None:
        self._log = log
        created, name, self._last_read = [*cursor.split(":"), "", ""][:3]
        self._start = RowCursor(int(created or 0), name)
        self._quiz = QuizDetector()  # its state at `_start`
        self._given = set[str]()
        self.off_at = 0.0
        self._damaged, self._unpaired = set[str](), set[str]()
        self.rewound = set[str]()
        self.unfamiliar = self.turn_is_open = self._ends_strangely = False

    @property
    def cursor(self) -> str:
        return cursor_at(self._start, self._last_read)

    @property
    def damaged(self) -> int:
        return len(self._damaged)

    @property
    def unpaired(self) -> int:
        """How many finished answers gave no turn."""
        return len(self._unpaired)

    def poll(self, *, stillness: float = math.inf) -> Iterator[Turn]:
        self.turn_is_open = False
        if not (tables := tables_of(self._log)):
            return
        self.rewound = tables.undone()
        if tables.end().id != self._last_read:
            for turn in self._read(tables, stillness):
                if turn.answer_id not in self._given:
                    self._given.add(turn.answer_id)
                    yield turn
        self.unfamiliar = self._ends_strangely or tables.has_moved()

    def _read(self, tables: Tables, stillness: float) -> Iterator[Turn]:
        rows, turns = tables.rows_after(self._start), Turns(tables, self._quiz)
        is_new = all(row.place.id != self._last_read for row in rows)
        # Reading may start after a question. An answer to that is not counted as unpaired.
        has_all_questions = not self._start.id
        before, waits = self._start, False
        for row in rows:
            name, question = row.place.id, turns.question
            if name in self.rewound:  # `/redo` can bring it back
                break
            turn = turns.feed(row)
            if turns.question and turns.question is not question:
                has_all_questions = True
                if not waits:
                    self._start, self._quiz = before, turns.quiz_before_question
            if row.kind in ("unfilled", "reply", "idle"):
                waits = row.kind == "unfilled"
            if is_new:
                self._damaged.update([name] if row.kind == "damaged" else [])
                self._unpaired.update(turns.unpaired if has_all_questions else [])
                self._ends_strangely = row.kind == "unknown" or (self._ends_strangely and not turn)
                yield from [turn] if turn else []
                if not (waits or turns.is_open):
                    self._last_read = name
            turns.unpaired.clear()
            is_new, before = is_new or name == self._last_read, row.place
        # Version 2 adds a row when it goes idle, and may take long to begin its next message.
        patience = QUIET_SECONDS if tables.version == 1 else ABANDONED_SECONDS
        if turns.may_have_ended and not waits and stillness >= patience and (turn := turns.end()):
            yield turn
        self.turn_is_open = turns.is_open
