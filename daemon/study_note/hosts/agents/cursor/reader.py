"""Cursor's transcript, folded into turns.

Cursor writes the file anew at each turn, so it is read whole. Its lines have no ids, their times
are minutes, and only the newest turn says how it ended.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from study_note.domain.values import Turn, digest
from study_note.hosts.contracts.hook import command_in
from study_note.hosts.contracts.source import MISSHAPEN
from study_note.hosts.reading import answers
from study_note.hosts.reading.batches import read_batches
from study_note.hosts.reading.jsonl import UNFAMILIAR_AFTER, Record, decode, text_of
from study_note.hosts.reading.narration import could_be_an_answer
from study_note.hosts.reading.open_turn import OpenTurn
from study_note.hosts.reading.questions import stand_in, without_injected
from study_note.hosts.reading.quiz import QuizDetector
from study_note.system import native

BEFORE_ANY_PROMPT = "start"  # any other cursor is the id of a prompt
_REWRITING_SECONDS = 1.0
_QUERY = re.compile(r"<user_query>(.*)</user_query>", re.S)
_TIME = re.compile(r"<timestamp>\w+, ([^<]+) \(UTC(?:([+-])(\d+)(?::(\d\d))?)?\)</timestamp>")
_RESTART = "Your previous response was interrupted"
_NOTICES = (
    "Briefly inform the user about the task",
    "Perform any necessary follow-up actions in response to the subagent",
)
_SENT_WITHOUT_WORDS = {
    "<cursor_commands>": "command",
    "<manually_attached_skills>": "skill",
    "<image_files>": "image",
    "<attached_files>": "attachment",
}
_HIDDEN_REASONING = re.compile(r"(?:\A|\n)\s*\[REDACTED\]\Z")


@dataclass
class _Transcript:
    """A transcript as it is parsed: each prompt, with its answer if that is complete."""

    turns: dict[str, Turn] = field(default_factory=dict)
    damaged: int = 0
    unpaired: int = 0
    strangers: int = 0
    has_ended: bool = True
    _open: OpenTurn | None = None
    _earlier: str = ""  # an answer that the model went on from
    _latest: str = ""  # the text after `_earlier`; a tool call clears it
    _quiz: QuizDetector = field(default_factory=QuizDetector)
    _repeats: Counter[str] = field(default_factory=Counter)

    def feed(self, record: Record) -> None:
        match record:
            case {"role": "user", "message": {"content": content}}:
                self._prompt(text_of(content))
            case {"role": "assistant", "message": {"content": content}}:
                tools = [b for b in content if isinstance(b, dict) and b.get("type") == "tool_use"]
                self._reply(_HIDDEN_REASONING.sub("", text_of(content)).strip(), tools)
            case {"type": "turn_ended", "status": status}:
                self.has_ended, self.strangers = True, 0
                if status != "success":
                    self._drop_unfinished()
                self._end_answer(has_ended=True)
            case _:
                self.strangers += 1

    def _prompt(self, line: str) -> None:
        query = _QUERY.search(line)
        if query and command_in(query[1]) is not None:
            if self.has_ended or self._latest:  # otherwise it was typed during an answer
                self._end_answer(has_ended=False)
                self._open = None
            return
        context = line.partition("<user_query>")[0]
        question = _question_in(context, query[1].strip() if query else None)
        if not query and not question:
            return
        self.has_ended = False
        if question.startswith(_RESTART):
            self._drop_unfinished()
            return
        self._end_answer(has_ended=False)
        if question:
            self._repeats[line] += 1
            turn_id = f"{digest(line, 16)}-{self._repeats[line]}"
            self._open = OpenTurn(turn_id, question, _minute_of(line), self._quiz)
            self._earlier = ""
            self._answer_with("")

    def _reply(self, text: str, tools: list[Record]) -> None:
        if self._open and tools:
            # A server's tool is named in the call's input.
            names = [f"{tool.get('name')} {str(tool.get('input'))[:300]}" for tool in tools]
            self._open.narration.hear(self._latest)
            self._open.hear_tools(names, text)
            self._open.narration.hear_tool(str(tools[-1].get("name")))
        if tools:
            self._latest = ""
        elif text:
            is_second = could_be_an_answer(self._latest)
            self._latest = answers.after_waiting(self._latest, text) if is_second else text
        self._answer_with(self._latest)

    def _drop_unfinished(self) -> None:
        self._latest = ""
        if self._open:
            self._open.narration.forget_last_words()
        self._answer_with("")

    def _end_answer(self, *, has_ended: bool) -> None:
        """Settle what the model has said, so that more can only be added to it."""
        text, self._latest = self._latest, ""
        if not self._open:
            self.unpaired += bool(text)
            return
        self._answer_with(text or self._open.narration.last_words(has_ended=has_ended))
        self._open.narration.forget_last_words()
        self._earlier = self.turns[self._open.id].answer

    def _answer_with(self, text: str) -> None:
        if self._open:
            answer = answers.after_waiting(self._earlier, text) if text else self._earlier
            self.turns[self._open.id] = self._open.answered(digest(answer, 16), answer)


class CursorTail:
    rewound = frozenset[str]()

    def __init__(self, path: Path, cursor: str) -> None:
        self._path, self.cursor = path, cursor
        self.damaged = self.unpaired = 0
        self.off_at = 0.0
        self.unfamiliar = self.turn_is_open = False

    def poll(self, *, stillness: float = math.inf) -> Iterator[Turn]:
        if stillness < _REWRITING_SECONDS:
            self.turn_is_open = True  # so that it is read again
            return
        transcript = _read(self._path)
        self.damaged, self.unpaired = transcript.damaged, transcript.unpaired
        self.unfamiliar = transcript.strangers >= UNFAMILIAR_AFTER
        self.turn_is_open = not transcript.has_ended
        ids = list(transcript.turns)
        knows_its_place = self.cursor in ("", BEFORE_ANY_PROMPT, *ids)
        start = ids.index(self.cursor) + 1 if self.cursor in ids else 0
        for turn_id in ids[start : len(ids) - self.turn_is_open]:
            turn, self.cursor = transcript.turns[turn_id], turn_id
            if turn.answer and knows_its_place:
                # The turn is known to follow the cursor, so date it at the end of its minute.
                latest = turn.began_at + 59.999 if turn.began_at else self._path.stat().st_mtime
                yield replace(turn, began_at=latest)
            elif turn.answer:
                yield turn


def prompts_in(path: Path) -> list[Turn]:
    """List every turn, answered or not. `began_at` is the start of its minute, or 0."""
    return list(_read(path).turns.values())


def _read(path: Path) -> _Transcript:
    transcript = _Transcript()
    with native.open_to_read(path) as file:
        for batch in read_batches(file, 0):
            transcript.damaged += batch.damaged
            for line in filter(bytes.strip, batch.lines):
                with suppress(*MISSHAPEN):
                    if (record := decode(line)) is not None:
                        transcript.feed(record)
                        continue
                transcript.damaged += not batch.unterminated
    return transcript


def _question_in(context: str, query: str | None) -> str:
    """Return the typed words, or a stand-in for what was sent; empty for Cursor's own notice."""
    if query:
        return "" if query.startswith(_NOTICES) else without_injected(query)
    kinds = (kind for tag, kind in _SENT_WITHOUT_WORDS.items() if tag in context)
    kind = next(kinds, "" if query is None or "<system_notification>" in context else "attachment")
    return kind and stand_in(kind)


def _minute_of(line: str) -> float:
    if found := _TIME.search(line.partition("<user_query>")[0]):
        local, sign, hours, minutes = found.groups()
        zone = f"{sign or '+'}{hours or 0:0>2}{minutes or '00'}"
        with suppress(ValueError):
            return datetime.strptime(f"{local} {zone}", "%b %d, %Y, %I:%M %p %z").timestamp()
    return 0
