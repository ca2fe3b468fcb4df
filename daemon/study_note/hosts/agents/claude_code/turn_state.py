"""A turn of Claude Code while it is read, and which of its messages make the answer."""

from __future__ import annotations

from dataclasses import dataclass, field

from study_note.hosts.agents.claude_code.prompts import shown_text
from study_note.hosts.reading import answers
from study_note.hosts.reading.jsonl import Record
from study_note.hosts.reading.narration import Narration


@dataclass
class ModelMessage:
    id: str
    model: str
    route: Record
    earlier_pieces: str = ""  # of an answer that ran into max_tokens
    texts: list[str] = field(default_factory=list)
    stop_reason: str | None = None
    unusable: bool = False  # it calls a tool, was cut, or is the host's own error text
    record: Record = field(default_factory=dict)
    next_merge: answers.Merge | None = None  # set once the host has asked the model to go on

    @property
    def text(self) -> str:
        return self.earlier_pieces + "\n\n".join(self.texts)

    @property
    def is_an_answer(self) -> bool:
        has_ended = self.stop_reason in ("end_turn", "stop_sequence", None)
        return has_ended and bool(self.texts) and not self.unusable


@dataclass
class TurnState:
    first: Record
    prompts: list[str]  # none if the model is answering the host, and not the person
    after_off: bool
    after_on_at: float
    last: ModelMessage | None = None
    earlier: tuple[str, ModelMessage] | None = None  # a complete answer that the model went on from
    merge: answers.Merge = answers.after_waiting
    tool_calls: dict[str, bool] = field(default_factory=dict)  # whether each runs in the background
    is_settled: bool = False  # it was judged, and the model has said nothing since
    released_answer: str = ""
    narration: Narration = field(default_factory=Narration)
    is_wordless: bool = False  # its prompt is a stand-in
    awaits_a_tool: bool = False
    has_ended: bool = False  # the host has closed it as a success

    def answer(self) -> tuple[str, ModelMessage] | None:
        if not (last := self.last):
            return self.earlier
        if not (text := shown_text(last.text) if last.is_an_answer else self._closing_text(last)):
            return self.earlier
        return self.merge(self.earlier[0], text) if self.earlier else text, last

    def go_on(self, merge: answers.Merge) -> None:
        self.earlier = self.answer()
        self.last, self.merge, self.is_settled, self.has_ended = None, merge, False, False
        self.narration.forget_last_words()

    def _closing_text(self, last: ModelMessage) -> str:
        """Return the text beside the last tool call, if the model said nothing after it."""
        if last.texts and not last.unusable:  # the model began a later message, which was cut
            return ""
        if self.awaits_a_tool and not self.has_ended:
            return ""
        return self.narration.last_words(has_ended=self.has_ended or last.stop_reason == "end_turn")
