"""OpenCode's messages, folded into turns."""

from __future__ import annotations

from copy import copy
from dataclasses import replace

from study_note.domain.values import Turn
from study_note.hosts.agents.opencode.rows import Row, Tables
from study_note.hosts.reading.answers import after_waiting
from study_note.hosts.reading.jsonl import project_of
from study_note.hosts.reading.open_turn import OpenTurn
from study_note.hosts.reading.quiz import QuizDetector

IN_DATABASE = "database"  # marks version 2's answers: its logins are in the database, not a file


class Turns:
    """Folds rows into turns. A question is kept until the next, since it may be answered again."""

    def __init__(self, tables: Tables, quiz: QuizDetector) -> None:
        self._tables = tables
        self.quiz = copy(quiz)
        self.quiz_before_question = quiz
        self.question: OpenTurn | None = None
        self.is_open = False
        self.unpaired: list[str] = []  # the ids of finished answers that had no question
        self._answer = ""
        self._beginning = ""  # the start of a cut answer that the model continues
        self._with_tools: Row | None = None  # the last text beside a tool call: the fallback answer

    @property
    def may_have_ended(self) -> bool:
        """Whether the last message, though it called a tool, may be the answer."""
        if not (last := self._with_tools):
            return False
        explained = self.question.narration.besides("") if self.question else ""
        only_ticks_off = all(tool.startswith("todo") for tool in last.tools)
        return last.finish == "stop" or (only_ticks_off and last.text in explained)

    def feed(self, row: Row) -> Turn | None:
        match row.kind:
            case "prompt":
                return self._prompt(row)
            case "skill" if not self.is_open:
                return self._prompt(row)
            case "reply":
                return self._reply(row)
            case "idle" if row.finish == "stop":
                return self.end()
            case "idle":
                self._stop_waiting()
            case "compaction" if not self.is_open and self._answer:
                self.question = None  # OpenCode then prompts "continue", which is no question
            case "damaged":
                self.question = None
                self._stop_waiting()
        return None

    def end(self) -> Turn | None:
        """End the turn with no more words from the model."""
        last = self._with_tools
        self._stop_waiting()
        return self._answered(last) if last else None

    def _stop_waiting(self) -> None:
        """Close the turn, but keep its question, because OpenCode may try it again."""
        self.is_open, self._with_tools, self._beginning = False, None, ""
        if self.question:
            self.question.is_using_tools = False

    def _prompt(self, row: Row) -> Turn | None:
        ended = self.end() if self.may_have_ended else None
        if self.question and self.question.is_using_tools and not self._answer:
            self.question.add_prompt(row.text)
            return None
        session, (created, name) = self._tables.session, row.place
        self.quiz_before_question = copy(self.quiz)
        project = project_of({"cwd": session.directory})
        self.question = OpenTurn(name, row.text, created / 1000, self.quiz, project)
        self.question.inherited = created < session.time_created
        self.is_open, self._with_tools = True, None
        self._answer = self._beginning = ""
        return ended

    def _reply(self, row: Row) -> Turn | None:
        row, self._beginning = replace(row, text=f"{self._beginning} {row.text}".strip()), ""
        if row.finish == "resumed":
            self._beginning = row.text
        elif row.finish in ("error", "length", "content-filter"):
            self._stop_waiting()
        elif row.finish == "tool-calls" or row.tools:
            if row.text:
                self._with_tools = row
            elif self._with_tools:
                self._with_tools = replace(row, text=self._with_tools.text)
            if self.question:
                self.is_open = True
                self.question.hear_tools(list(row.tools), row.text)
        elif row.finish == "stop":
            self._with_tools = row if row.text else self._with_tools
            return self.end()
        elif self.question:  # the stream was cut, and OpenCode may ask again
            self.question.is_using_tools = False
        return None

    def _answered(self, row: Row) -> Turn | None:
        if not self.question:
            self.unpaired.append(row.place.id)
            return None
        self._answer = after_waiting(self._answer, row.text) if self._answer else row.text
        turn = self.question.answered(
            row.place.id, self._answer, model=row.model, provider=row.provider
        )
        return replace(turn, credential=IN_DATABASE) if self._tables.version > 1 else turn
