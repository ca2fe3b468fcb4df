"""pi's entries, folded into turns. They form a tree: a rewind shows as an earlier parent."""

from __future__ import annotations

import re
from collections.abc import Iterable

from study_note.domain.values import Turn
from study_note.hosts.reading import answers
from study_note.hosts.reading.jsonl import Parser, Record, project_of, seconds, text_of
from study_note.hosts.reading.open_turn import OpenTurn
from study_note.hosts.reading.questions import stand_in, without_injected

FORMATS = (1, 2, 3)
_BOOKKEEPING = (
    *("session", "model_change", "thinking_level_change", "context_edit", "branch_summary"),
    *("compaction", "usage", "custom", "label"),
)
_PUT_BEFORE_A_PROMPT = re.compile(r"\A(?:<(skill|file) name=.*?</\1>\s*)+", re.S)
_NAME_OF_ONE = re.compile(r'^<(skill|file) name="([^"]*)"', re.M)


class PiParser(Parser):
    def __init__(self, header: Record) -> None:
        super().__init__()
        self._project = project_of(header)
        self._forked_at = seconds(header["timestamp"]) if header.get("parentSession") else 0
        self._open: OpenTurn | None = None
        self._is_wordless = False  # the open question is a stand-in
        self._answered: OpenTurn | None = None  # the last answered turn, which may get more
        self._answer = ""  # the answer so far, of `_open` or `_answered`
        self._has_failed = False  # pi may try again with no new prompt
        self._parents: dict[str | None, str | None] = {}
        self._latest: str | None = None
        self._turn_ending_at: dict[str | None, str] = {}

    @property
    def turn_is_open(self) -> bool:
        return bool(self._open) and not self._has_failed

    @property
    def can_resume_here(self) -> bool:
        return not self._open

    def feed(self, record: Record) -> Iterable[Turn]:
        if "parentId" in record:
            self._attach(record["id"], record["parentId"])
        match record:
            case {"type": "message", "message": {"role": "user", "content": content}}:
                self._prompt(record, content)
            case {"type": "message", "message": {"role": "assistant"}}:
                return self._reply(record)
            case {"type": "custom_message"} | {"message": {"role": "custom" | "hookMessage"}}:
                self._answered = None
            case {"type": "message", "message": {"role": _}}:
                pass
            case {"type": "session_info"}:
                self.title = text_of(record.get("name") or "")
            case _ if record.get("type") not in _BOOKKEEPING:
                self.strangers += 1
        return ()

    def _attach(self, entry: str, parent: str | None) -> None:
        if not self._parents:
            self._parents[parent] = None
        elif parent not in self._parents:  # its line was damaged, or is before where we began
            parent, self._open, self._answered = self._latest, None, None
        elif parent != self._latest:
            self._go_back_to(parent)
        self._parents[entry], self._latest = parent, entry

    def _go_back_to(self, entry: str | None) -> None:
        ancestors = set()
        while entry and entry not in ancestors:
            ancestors.add(entry)
            entry = self._parents.get(entry)
        self.rewound = {turn for end, turn in self._turn_ending_at.items() if end not in ancestors}
        self._open = self._answered = None

    def _prompt(self, record: Record, content: str | list[Record]) -> None:
        typed = without_injected(_PUT_BEFORE_A_PROMPT.sub("", text_of(content)))
        question, opened = typed or _stand_in_for(content), self._open
        self._answered, self.awaits_first_prompt = None, False
        if not question:
            return
        is_steering = opened and opened.is_using_tools and not (self._has_failed or self._answer)
        if opened and is_steering and not self._is_wordless:
            opened.add_prompt(question)
            return
        began_at, self._has_failed = seconds(record["timestamp"]), False
        self._open = OpenTurn(_id_of(record), question, began_at, self.quiz, self._project)
        self._open.inherited = began_at < self._forked_at
        self._is_wordless, self._answer = not typed, ""

    def _reply(self, record: Record) -> Iterable[Turn]:
        message = record["message"]
        text, ending = text_of(message["content"]), message["stopReason"]
        tools = [block["name"] for block in message["content"] if block.get("type") == "toolCall"]
        if not (opened := self._open or self._answered):
            if text and ending == "stop" and not tools:
                self.count_unpaired()
            return ()
        self._open, self._has_failed = opened, ending not in ("stop", "toolUse")
        if self._has_failed:
            return ()
        if tools:
            opened.hear_tools(tools, text)
            return ()
        self._open, self._answered, self.strangers = None, opened, 0
        return self._add_answer(opened, record, text or opened.narration.last_words(has_ended=True))

    def _add_answer(self, opened: OpenTurn, record: Record, text: str) -> Iterable[Turn]:
        if not text:
            return ()
        if not self._answer:
            self._turn_ending_at[self._latest] = opened.id
        self._answer = answers.after_waiting(self._answer, text)
        opened.narration.forget_last_words()
        model, provider = (str(record["message"].get(key, "")) for key in ("model", "provider"))
        turn = opened.answered(_id_of(record), self._answer, model=model, provider=provider)
        return self.hold(turn)


def _stand_in_for(content: str | list[Record]) -> str:
    """Name the skill, files or image of a prompt that has no typed word."""
    if named := _NAME_OF_ONE.findall(text_of(content)):
        kind, name = named[0]
        return f"/skill:{name}" if kind == "skill" else stand_in(paths=(n for _, n in named))
    has_image = not isinstance(content, str) and any(b["type"] == "image" for b in content)
    return stand_in("image") if has_image else ""


def _id_of(entry: Record) -> str:
    """Return an entry's id, or its timestamp in format 1, which has no ids."""
    return str(entry.get("id") or entry["timestamp"])
