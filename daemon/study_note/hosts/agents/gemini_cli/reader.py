"""Gemini CLI's lines, folded into turns.

A line with a known id replaces the earlier one. No record ends a turn: commentary looks like an
answer until it is written again with its tool calls. So an answer waits for the log to be still.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, reduce

from study_note.domain.values import Turn
from study_note.hosts.agents.gemini_cli.texts import calls_in, question_in, steering_in, text_in
from study_note.hosts.contracts.source import ABANDONED_SECONDS, QUIET_SECONDS
from study_note.hosts.reading import answers
from study_note.hosts.reading.jsonl import Parser, Record, seconds, text_of
from study_note.hosts.reading.open_turn import OpenTurn

_BOOKKEEPING = {"$set", "$patch", "sessionId"}


@dataclass
class _Asked:
    """A prompt, and what the model has said to it."""

    turn: OpenTurn
    texts: dict[str, str] = field(default_factory=dict)  # of the answers, by their messages' ids
    model: str = ""
    last_id: str = ""  # of the model's latest message
    may_be_commentary: str = ""  # the id of an answer that no line of the user's role has followed
    is_released: bool = False  # released, and the model has said nothing since

    def hear(self, message: Record, text: str) -> None:
        self.model, self.last_id = str(message.get("model") or self.model), message["id"]
        self.is_released, narration = False, self.turn.narration
        if calls := calls_in(message):
            # The calls may also come in a message of their own, straight after the commentary.
            commentary = self.texts.pop(message["id"] if text else self.may_be_commentary, "")
            self.turn.hear_tools([call["name"] for call in calls], text or commentary)
            if any(call.get("status") == "cancelled" for call in calls):
                narration.forget_last_words()
        elif text := text or narration.last_words(has_ended=True):
            self.texts[message["id"]], self.may_be_commentary = text, message["id"]
            narration.forget_last_words()


class GeminiCliParser(Parser):
    def __init__(self, project: str) -> None:
        super().__init__()
        self._project = project
        self._open: _Asked | None = None
        self._unanswered: dict[str, _Asked] = {}  # a snapshot may yet hold their answers
        self._turn_of: dict[str, str] = {}  # each message's turn id, in the messages' order
        self._answers_seen: set[int] = set()
        self._unpaired_id = ""  # of the latest answer with no question, which may be commentary
        self._is_truncated = False

    @property
    def turn_is_open(self) -> bool:
        return bool(self._open and not self._open.is_released)

    def feed(self, record: Record) -> Iterable[Turn]:
        match record:
            case {"$rewindTo": message_id}:
                self._rewind(message_id)
            case {"$patch": {"removeIds": removed}} if self._open and self._open.turn.id in removed:
                return self._stop()  # it was interrupted, or the history was compressed
            case {"$set": dict(fields)}:
                self.title = text_of(fields.get("summary") or self.title)
                return self._snapshot(fields.get("messages") or [])
            case {"id": message_id, "type": "user"} if message_id not in self._turn_of:
                return self._prompt(record)
            case {"id": _, "type": "gemini"}:
                return self._reply(record)
            case {"id": _, "type": "info", "content": str(text)} if "Response truncated" in text:
                self._open, self._is_truncated = None, True
            case {"id": _, "type": "info", "content": "Request cancelled."}:
                return self._stop()
            case {"id": _, "type": "error"}:
                return self._stop()
            case {"id": _, "type": "user" | "info" | "warning"}:
                pass
            case _ if not _BOOKKEEPING & record.keys():
                self.strangers += 1
        return ()

    def flush(self, *, stillness: float) -> Iterable[Turn]:
        overflow: Iterable[Turn] = ()
        if self._open and stillness >= ABANDONED_SECONDS:
            overflow = self._release(self._open.turn.narration.last_words(has_ended=False))
        elif self._open and self._open.last_id in self._open.texts and stillness >= QUIET_SECONDS:
            overflow = self._release()
        return [*overflow, *super().flush(stillness=stillness)]

    def _snapshot(self, messages: list[Record]) -> Iterable[Turn]:
        """Read the messages that no other line holds, each after the prompt that it follows."""
        if all(message["id"] in self._turn_of for message in messages):
            return ()
        live, turns = self._open, list(self._release())
        self._open = None
        for message in messages:
            name = message["id"]
            if name not in self._turn_of and name not in self._ids_before_start:
                turns += self.feed(message)
                self._turn_of.setdefault(name, "")
            elif message["type"] == "user" and question_in(message):
                turns += self._close()
                self._open = live if live and live.turn.id == name else self._unanswered.get(name)
        self._open = self._open or live
        return turns

    @cached_property
    def _ids_before_start(self) -> set[str]:
        """The ids of the messages before the cursor, which a snapshot may repeat."""
        ids = set()
        for record in self.earlier_records():
            snapshot = (record.get("$set") or {}).get("messages") or ()
            ids |= {message["id"] for message in (record, *snapshot) if "id" in message}
        return ids

    def _prompt(self, record: Record) -> Iterable[Turn]:
        if not (text := question_in(record)):
            self._turn_of[record["id"]] = ""
            if self._open:
                self._open.may_be_commentary = ""
                if steering := steering_in(record):
                    self._open.turn.add_prompt(steering)
            return ()
        finished = self._close()
        began_at = seconds(record["timestamp"])
        self._open = _Asked(OpenTurn(record["id"], text, began_at, self.quiz, self._project))
        self._turn_of[record["id"]] = record["id"]
        self.awaits_first_prompt = self._is_truncated = False
        return finished

    def _reply(self, record: Record) -> Iterable[Turn]:
        opened, text = self._open, text_in(record["content"])
        is_new, is_final = record["id"] not in self._turn_of, not calls_in(record)
        turn_id = self._turn_of.setdefault(record["id"], opened.turn.id if opened else "")
        if not opened:
            if is_new and text and is_final and record.get("model") and not self._is_truncated:
                self.count_unpaired()
                self._unpaired_id = record["id"]
            elif record["id"] == self._unpaired_id and not is_final:
                self.unpaired, self._unpaired_id = max(self.unpaired - 1, 0), ""
            return ()
        if turn_id != opened.turn.id:
            return ()
        if is_final and not record.get("model"):
            # An answer with no model is a copy, made by compressing or resuming a chat.
            if text and not opened.last_id and hash(text) not in self._answers_seen:
                self.count_unpaired()
            return self._stop()
        self._answers_seen.add(hash(text))
        opened.hear(record, text)
        return ()

    def _stop(self) -> Iterable[Turn]:
        """Close a turn that was cut off, in which text beside a tool call is no answer."""
        if self._open:
            self._open.turn.narration.forget_last_words()
        return self._close()

    def _close(self) -> Iterable[Turn]:
        if not (opened := self._open):
            return ()
        finished = self._release(opened.turn.narration.last_words(has_ended=True))
        if not opened.is_released:
            self._unanswered[opened.turn.id] = opened
        self._open = None
        return finished

    def _release(self, closing_text: str = "") -> Iterable[Turn]:
        opened = self._open
        if not opened or opened.is_released or not (opened.texts or closing_text):
            return ()
        texts = opened.texts | ({opened.last_id: closing_text} if closing_text else {})
        opened.is_released, self.strangers = True, 0
        answer = reduce(answers.after_waiting, texts.values())
        return self.hold(opened.turn.answered(next(reversed(texts)), answer, model=opened.model))

    def _rewind(self, message_id: str) -> None:
        if message_id in self._turn_of:
            in_order = list(self._turn_of)
            self.rewound.update(map(self._turn_of.pop, in_order[in_order.index(message_id) :]))
        else:  # the message is before the cursor, so every turn read so far is taken back
            self.rewound.update(self._turn_of.values())
        self._open = None
