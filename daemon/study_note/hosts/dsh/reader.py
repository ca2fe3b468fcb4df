"""dsh's events, folded into turns. The fields that we need are the same in formats 0, 3 and 4."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from study_note.hosts.jsonl import Parser, Record, text_of
from study_note.values import Turn

FORMATS = (0, 3, 4)
_KNOWN_FAMILIES = (
    *("agent/", "approval/", "assistant/", "command/", "compaction/", "llm/", "model/"),
    *("permission/", "request/", "sandbox/", "session", "step/", "system/", "teacher/", "tool"),
    *("turn/", "user/", "text-chunks", "reasoning-chunks"),
)


@dataclass
class _OpenTurn:
    start: Record
    after_off: bool
    prompts: list[Record] = field(default_factory=list)
    answer: Record | None = None
    heard_from: bool = False  # some message, the human's or not, had a shape that we know


class DshParser(Parser):
    def __init__(self, header: Record) -> None:
        super().__init__()
        self._seed_length = header.get("seedLength") or 0  # how format 0 marks a fork
        self._seeded = bool(header.get("isSeeded"))
        self._open: _OpenTurn | None = None
        self._off = False
        self._hollow_turn = False

    @property
    def turn_is_open(self) -> bool:
        return self._open is not None

    @property
    def unfamiliar(self) -> bool:
        return self._hollow_turn or super().unfamiliar

    def feed(self, record: Record) -> Iterable[Turn]:
        kind = str(record.get("type"))
        if not self._open and not kind.startswith(_KNOWN_FAMILIES):
            self.strangers += 1
        match kind:
            case "turn/start":
                self._open = _OpenTurn(record, self._off)
                self.sitting.begin_turn()
            case "user/message" if self._open:
                self._open.heard_from = True
                if record["data"]["source"]["kind"] == "user":
                    self._open.prompts.append(record)
                    self._open.answer = None  # steering: only an answer after this one counts
            case "assistant/message" if self._open:
                self._open.heard_from = True
                self._open.answer = record
                for block in record["data"]["message"]["content"]:
                    self.sitting.hear_tool(str(block.get("name", "")))
            case "turn/end":
                return self._close(record)
            case "session/title":
                self.title = text_of(record["data"]["title"])
            case "command/run" if record["data"].get("name") == "note":
                word = (record["data"].get("args") or "").lower().split()[:1]
                if word in (["on"], ["off"]):
                    self._off = word == ["off"]
            case "session/end-seed" if record["data"].get("inherited"):
                self._open = None
                return [replace(turn, inherited=True) for turn in self.flush(stillness=0)]
        return ()

    def _close(self, end: Record) -> Iterable[Turn]:
        opened, self._open, self.strangers = self._open, None, 0
        if not opened or end["data"]["reason"]["kind"] != "completed":
            return ()
        if end["data"]["turn"] != opened.start["data"]["turn"]:
            return ()  # damage swallowed the boundary between two turns
        self._hollow_turn = not opened.heard_from
        if not (turn := self._turn(opened)):
            return ()
        if self._seeded:  # only a later record shows where the copied history ends
            self._held[turn.id] = turn
            return ()
        return [turn]

    def _turn(self, opened: _OpenTurn) -> Turn | None:
        if not opened.prompts or not opened.answer or opened.answer["data"].get("interrupted"):
            return None
        message = opened.answer["data"]["message"]
        prompts = (text_of(prompt["data"]["content"]) for prompt in opened.prompts)
        question, answer = "\n\n".join(filter(None, prompts)), text_of(message["content"])
        narration = any(block.get("type") == "tool-call" for block in message["content"])
        if not question or not answer or narration:
            return None
        number = int(opened.start["data"]["turn"])
        route = message.get("source", {})
        return Turn(
            # Conversion to a newer format renumbers `seq`, but keeps these.
            id=f"{number}:{opened.prompts[0]['data'].get('id', '')}",
            answer_id=str(message.get("id", "")),
            question=question,
            answer=answer,
            began_at=opened.start["time"] / 1000,
            model=str(route.get("model", "")),
            provider=str(route.get("provider", "")),
            number=number,
            events=tuple(str(event["seq"]) for event in (*opened.prompts, opened.answer)),
            inherited=opened.start["seq"] < self._seed_length,
            tutoring=self.sitting.covers(question, answer),
            after_off=opened.after_off,
        )
