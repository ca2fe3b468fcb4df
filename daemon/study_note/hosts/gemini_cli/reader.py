"""Gemini CLI's lines, folded into turns.

A line with a known id replaces the earlier one. No record ends a turn: commentary looks like an
answer until it is written again with its tool calls. So an answer waits for the log to be still.
"""

from __future__ import annotations

from collections.abc import Iterable

from study_note.domain.values import Turn
from study_note.hosts.jsonl import Parser, Record, seconds, text_of
from study_note.hosts.open_turn import OpenTurn
from study_note.hosts.source import QUIET_SECONDS

_NOT_TYPED = (
    *("<session_context>", "<state_snapshot>", "I ran the following shell command:"),
    *("System: Please continue", "/note "),
)
_BOOKKEEPING = {"$set", "$patch", "sessionId"}


class GeminiCliParser(Parser):
    def __init__(self, project: str) -> None:
        super().__init__()
        self._project = project
        self._open: OpenTurn | None = None
        self._answer: Record | None = None  # unless it gains tool calls
        self._is_answered = False
        self._turn_of: dict[str, str] = {}  # by the id of each message, in their order

    @property
    def turn_is_open(self) -> bool:
        return bool(self._open) and not self._is_answered

    def feed(self, record: Record) -> Iterable[Turn]:
        match record:
            case {"$rewindTo": message_id}:
                self._rewind(message_id)
            case {"$patch": {"removeIds": removed}} if self._open and self._open.id in removed:
                return self._close()  # it was interrupted, or the history was compressed
            case {"$set": {"summary": str(summary)}}:
                self.title = text_of(summary)
            case {"id": message_id, "type": "user"} if message_id not in self._turn_of:
                return self._prompt(record)
            case {"id": _, "type": "gemini"}:
                return self._reply(record)
            case {"id": _, "type": "info", "content": str(text)} if "Response truncated" in text:
                self._open = self._answer = None
            case {"id": _, "type": "error"}:
                return self._close()
            case {"id": _, "type": "user" | "info" | "warning"}:
                pass
            case _ if not _BOOKKEEPING & record.keys():
                self.strangers += 1
        return ()

    def flush(self, *, stillness: float) -> Iterable[Turn]:
        overflow = self._release() if stillness >= QUIET_SECONDS else ()
        return [*overflow, *super().flush(stillness=stillness)]

    def _prompt(self, record: Record) -> Iterable[Turn]:
        text = _text_in(record.get("displayContent") or record["content"])
        if not text or text.startswith(_NOT_TYPED):
            self._turn_of[record["id"]] = ""
            return ()
        finished = self._close()
        began_at = seconds(record["timestamp"])
        self._open = OpenTurn(record["id"], text, began_at, self.quiz, self._project)
        self._turn_of[record["id"]], self._is_answered = record["id"], False
        return finished

    def _reply(self, record: Record) -> Iterable[Turn]:
        opened = self._open
        if not opened or self._turn_of.setdefault(record["id"], opened.id) != opened.id:
            return ()
        text = _text_in(record["content"])
        if calls := record.get("toolCalls"):
            opened.hear_tools([call["name"] for call in calls], text)
            self._answer, self._is_answered = None, False
        elif not record.get("model"):  # a copy, made by compressing or resuming a saved chat
            return self._close()
        elif text:
            self._answer, self._is_answered = record, False
        return ()

    def _close(self) -> Iterable[Turn]:
        finished, self._open = self._release(), None
        return finished

    def _release(self) -> Iterable[Turn]:
        answer, self._answer = self._answer, None
        if not (self._open and answer):
            return ()
        self._is_answered, self.strangers = True, 0
        text = _text_in(answer["content"])
        return self.hold(self._open.answered(answer["id"], text, model=str(answer["model"])))

    def _rewind(self, message_id: str) -> None:
        if message_id in self._turn_of:
            in_order = list(self._turn_of)
            self.rewound.update(map(self._turn_of.pop, in_order[in_order.index(message_id) :]))
        else:  # it is from before we began
            self.rewound.update(self._turn_of.values())
        self._open = self._answer = None


def _text_in(content: str | list[Record]) -> str:
    if isinstance(content, str):
        return text_of(content)
    return text_of("".join(part.get("text", "") for part in content if not part.get("thought")))
