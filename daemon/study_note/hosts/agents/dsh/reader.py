"""dsh's events, folded into turns. The fields that we need are the same in formats 0, 3 and 4."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from study_note.domain.values import Turn
from study_note.hosts.reading import answers
from study_note.hosts.reading.jsonl import Parser, Record, project_of, text_of
from study_note.hosts.reading.narration import Narration
from study_note.hosts.reading.questions import stand_in, without_injected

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
    skill: Record | None = None  # it stands for the prompt if nothing was typed
    last: Record | None = None  # the model's latest message
    answer: str = ""  # the answer so far, from the messages before `last`
    answered_by: Record | None = None
    prompts_answered: int = 0
    narration: Narration = field(default_factory=Narration)
    heard_from: bool = False  # some message, the human's or not, had a shape that we know

    def keep_last(self) -> None:
        """Make the latest message part of the answer, unless it was cut or calls a tool."""
        last, self.last = self.last, None
        if not last or last["data"].get("interrupted"):
            return
        blocks = last["data"]["message"]["content"]
        text = text_of(blocks)
        if text and not _calls_a_tool(blocks):
            self._add(text, last)

    def complete(self) -> None:
        """Take the last message, or the text beside a tool call if the model said no more."""
        last = self.last
        self.keep_last()
        if last and (text := self.narration.last_words(has_ended=True)):
            self._add(text, last)

    def _add(self, text: str, message: Record) -> None:
        steering = _question_in(self.prompts[self.prompts_answered :])
        merge = answers.after_prompt(steering) if steering else answers.after_waiting
        self.answer, self.answered_by = merge(self.answer, text), message
        self.prompts_answered = len(self.prompts)
        self.narration.forget_last_words()


class DshParser(Parser):
    def __init__(self, header: Record) -> None:
        super().__init__()
        self._seed_length = header.get("seedLength") or 0  # how format 0 marks a fork
        self._project = project_of(header)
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
                self.awaits_first_prompt = False
                self.quiz.begin_turn()
            case "user/message" if self._open:
                self._open.heard_from = True
                self._open.keep_last()
                if record["data"]["source"]["kind"] == "user":
                    self._open.prompts.append(record)
                elif record["data"]["source"]["kind"] == "skill-invocation":
                    self._open.skill = record
            case "assistant/message" if self._open:
                self._open.heard_from = True
                self._open.keep_last()
                self._open.last = record
                blocks = record["data"]["message"]["content"]
                for block in blocks:
                    self.quiz.hear_tool(str(block.get("name", "")))
                if _calls_a_tool(blocks) and not record["data"].get("interrupted"):
                    self._open.narration.hear(text_of(blocks))
            case "turn/end":
                return self._close(record)
            case "session/title":
                self.title = text_of(record["data"]["title"])
            case "command/run" if record["data"].get("name") == "note":
                word = (record["data"].get("args") or "").lower().split()[:1]
                if word in (["on"], ["off"]):
                    self._off = word == ["off"]
                    self.off_at = record["time"] / 1000 if self._off else self.off_at
            case "session/end-seed" if record["data"].get("inherited"):
                self._open = None
                return [replace(turn, inherited=True) for turn in self.flush(stillness=0)]
        return ()

    def _close(self, end: Record) -> Iterable[Turn]:
        opened, self._open, self.strangers = self._open, None, 0
        if not opened or end["data"]["turn"] != opened.start["data"]["turn"]:
            return ()  # damage swallowed the boundary between two turns
        # Only a completed turn proves that its last message is whole. Earlier answers count in any
        # case.
        if end["data"]["reason"]["kind"] == "completed":
            opened.complete()
            self._hollow_turn = not opened.heard_from
        if not (turn := self._turn(opened)):
            return ()
        if self._seeded:  # only a later record shows where the copied history ends
            self._held[turn.id] = turn
            return ()
        return [turn]

    def _turn(self, opened: _OpenTurn) -> Turn | None:
        prompts = opened.prompts[: opened.prompts_answered]
        question, answer = _question_in(prompts), opened.answer
        if not opened.answered_by:
            return None
        if not question and opened.skill:
            prompts = prompts or [opened.skill]
            question = stand_in("skill", [opened.skill["data"]["source"].get("name")])
        if not question:
            self.count_unpaired()
            return None
        message = opened.answered_by["data"]["message"]
        number = int(opened.start["data"]["turn"])
        route = message.get("source", {})
        return Turn(
            # Built from the turn number and message id, since a format upgrade renumbers `seq`.
            id=f"{number}:{prompts[0]['data'].get('id', '')}",
            answer_id=str(message.get("id", "")),
            question=question,
            answer=answer,
            began_at=opened.start["time"] / 1000,
            model=str(route.get("model", "")),
            provider=str(route.get("provider", "")),
            number=number,
            events=tuple(str(event["seq"]) for event in (*prompts, opened.answered_by)),
            inherited=opened.start["seq"] < self._seed_length,
            tutoring=self.quiz.covers(question, answer),
            after_off=opened.after_off,
            narration=opened.narration.besides(answer),
            project=self._project,
        )


def _question_in(prompts: list[Record]) -> str:
    """Join the typed words. With none, name what was sent in their place."""
    contents = [prompt["data"]["content"] for prompt in prompts]
    typed = "\n\n".join(filter(None, (without_injected(text_of(each)) for each in contents)))
    kinds = (block["type"] for each in contents if not isinstance(each, str) for block in each)
    return typed or next((stand_in(text_of(kind)) for kind in kinds if kind != "text"), "")


def _calls_a_tool(blocks: list[Record]) -> bool:
    return any(block.get("type") == "tool-call" for block in blocks)
