"""pi's entries, folded into turns. They form a tree: going back only gives an earlier parent."""

from __future__ import annotations

import re
from collections.abc import Iterable

from study_note.domain.values import Turn
from study_note.hosts.jsonl import Parser, Record, project_of, seconds, text_of
from study_note.hosts.open_turn import OpenTurn

FORMATS = (1, 2, 3)
_BOOKKEEPING = (
    *("session", "model_change", "thinking_level_change", "context_edit", "branch_summary"),
    *("compaction", "custom_message", "usage", "custom", "label"),
)
_PUT_BEFORE_A_PROMPT = re.compile(r"\A(?:<(skill|file) name=.*?</\1>\s*)+", re.S)


class PiParser(Parser):
    def __init__(self, header: Record) -> None:
        super().__init__()
        self._project = project_of(header)
        self._forked_at = seconds(header["timestamp"]) if header.get("parentSession") else 0
        self._open: OpenTurn | None = None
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
                self._prompt(record, _PUT_BEFORE_A_PROMPT.sub("", text_of(content)))
            case {"type": "message", "message": {"role": "assistant"}}:
                return self._reply(record)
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
            parent, self._open = self._latest, None
        elif parent != self._latest:
            self._go_back_to(parent)
        self._parents[entry], self._latest = parent, entry

    def _go_back_to(self, entry: str | None) -> None:
        ancestors = set()
        while entry and entry not in ancestors:
            ancestors.add(entry)
            entry = self._parents.get(entry)
        self.rewound = {turn for end, turn in self._turn_ending_at.items() if end not in ancestors}
        self._open = None

    def _prompt(self, record: Record, text: str) -> None:
        if self._open and self._open.is_using_tools and not self._has_failed:
            self._open.add_prompt(text)
            return
        began_at, self._has_failed = seconds(record["timestamp"]), False
        turn = OpenTurn(_id_of(record), text, began_at, self.quiz, self._project)
        turn.inherited = began_at < self._forked_at
        self._open = turn if text else None

    def _reply(self, record: Record) -> Iterable[Turn]:
        if not (opened := self._open):
            return ()
        message = record["message"]
        text, ending = text_of(message["content"]), message["stopReason"]
        self._has_failed = ending not in ("stop", "toolUse")
        tools = [block["name"] for block in message["content"] if block.get("type") == "toolCall"]
        if self._has_failed:
            return ()
        if tools:
            opened.hear_tools(tools, text)
            return ()
        self._open, self.strangers = None, 0
        if not text:
            return ()
        self._turn_ending_at[self._latest] = opened.id
        model, provider = (str(message.get(key, "")) for key in ("model", "provider"))
        return self.hold(opened.answered(_id_of(record), text, model=model, provider=provider))


def _id_of(entry: Record) -> str:
    """Format 1 has no ids, and pi makes up new ones when it converts such a file."""
    return str(entry.get("id") or entry["timestamp"])
