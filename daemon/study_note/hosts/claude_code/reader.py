"""Claude Code's records, folded into turns in file order.

A turn closes at `turn_duration`, or at whatever the person or the host says next.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from study_note.hosts.claude_code.prompts import tagged, typed_text
from study_note.hosts.contract import ABANDONED_SECONDS, QUIET_SECONDS
from study_note.hosts.jsonl import Parser, Record, seconds, text_of
from study_note.values import Turn

_KNOWN_FAMILIES = (
    *("agent-", "ai-title", "api-request", "assistant", "atis-", "attachment", "cost-", "custom-"),
    *("file-history", "last-prompt", "mode", "permission-", "progress", "queue-", "relocated"),
    *("summary", "system", "tools-", "user"),
)
_OUR_REPLY = re.compile(
    r"^(?:Recording is (?P<off>off\.$)|Recording is on\.|记录已(?P<off_zh>关闭)|记录已开启)", re.M
)
_TURNS_REMEMBERED = 50


@dataclass
class _Message:
    id: str
    model: str
    texts: list[str] = field(default_factory=list)
    stop_reason: str | None = None
    unusable: bool = False  # it calls a tool, was cut, or is the host's own error text
    record: Record = field(default_factory=dict)


@dataclass
class _OpenTurn:
    first: Record
    prompts: list[str]
    after_off: bool
    route: str
    earlier_pieces: str = ""  # of an answer that ran into max_tokens
    last: _Message | None = None
    tool_calls: dict[str, bool] = field(default_factory=dict)  # whether each runs in the background
    released: _Message | None = None


class ClaudeParser(Parser):
    def __init__(self, session: str) -> None:
        super().__init__()
        self._session = session
        self._open: _OpenTurn | None = None
        self._asked: deque[Record] = deque(maxlen=_TURNS_REMEMBERED)
        self._awaited: dict[str, _OpenTurn] = {}  # by the tool call that will report back
        self._route = ""
        self._off = self._renamed = False

    @property
    def turn_is_open(self) -> bool:
        opened = self._open
        return opened is not None and not (opened.released and opened.released is opened.last)

    @property
    def can_resume_here(self) -> bool:
        return not self._open and not self._awaited

    def feed(self, record: Record) -> Iterable[Turn]:
        if record.get("isSidechain"):
            return ()
        match kind := str(record.get("type")), record.get("subtype"):
            case "user", _:
                return self._hear_user(record)
            case "assistant", _ if self._open:
                self._hear_model(self._open, record)
            case "attachment", _ if self._open:
                self._hear_steering(self._open, record["attachment"])
            case "system", "turn_duration":
                return self._close(agents_pending=bool(record.get("pendingBackgroundAgentCount")))
            case "system", "local_command":
                return self._close() if self._open and self._open.last else ()
            case "system", "informational" if said := _OUR_REPLY.search(record["content"]):
                self._off = said.lastgroup is not None
            case "api-request-route", _:
                self._route = str(record.get("provider", ""))
            case "custom-title", _:
                self.title, self._renamed = text_of(record["customTitle"]), True
            case "ai-title", _ if not self._renamed:
                self.title = text_of(record["aiTitle"])
            case _ if not self._open and not kind.startswith(_KNOWN_FAMILIES):
                self.strangers += 1
        return ()

    def flush(self, *, stillness: float) -> Iterable[Turn]:
        # `-p` never closes a turn, and old versions log a finished answer with no stop reason.
        opened, overflow = self._open, list[Turn]()
        if opened and opened.last and self.turn_is_open:
            patience = QUIET_SECONDS if opened.last.stop_reason else ABANDONED_SECONDS
            if stillness >= patience and (turn := self._turn(opened)):
                opened.released = opened.last
                overflow += self.hold(turn)
        return [*overflow, *super().flush(stillness=stillness)]

    def _hear_user(self, record: Record) -> Iterable[Turn]:
        content = record["message"]["content"]
        if record.get("isMeta") or record.get("isCompactSummary") or _is_tool_result(content):
            if self._open and self._open.last and self._open.last.stop_reason == "end_turn":
                # A Stop hook turned the answer down, and another will follow.
                self._open.last.unusable |= text_of(content).startswith("Stop hook feedback")
            return ()
        text = text_of(content)
        if text.startswith("[Request interrupted by user"):
            self._open = None
            return ()
        typed = typed_text(content, record.get("origin"))
        opened = self._open
        if typed and opened and not opened.last and record.get("promptSource") == "queued":
            opened.prompts.append(typed)
            return ()
        closed = self._close()
        if typed:
            self._begin(record, typed)
        elif launcher := self._awaited.pop(tagged(text, "tool-use-id"), None):
            self._open = replace(launcher, earlier_pieces="", last=None, tool_calls={})
        return closed

    def _begin(self, record: Record, typed: str) -> None:
        kept = ("uuid", "parentUuid", "timestamp", "forkedFrom", "turnPosition")
        first = {name: record[name] for name in kept if name in record}
        # After a rewind, the next prompt hangs from the same place as the first one taken back.
        for position, earlier in enumerate(self._asked):
            if _are_siblings(earlier, first):
                self.rewound.update(prompt["uuid"] for prompt in list(self._asked)[position:])
                break
        self.rewound.discard(first["uuid"])
        self._asked.append(first)
        self.sitting.begin_turn()
        self._open, self.strangers = _OpenTurn(first, [typed], self._off, self._route), 0
        recent = {prompt["uuid"] for prompt in self._asked}
        self._awaited = {k: v for k, v in self._awaited.items() if v.first["uuid"] in recent}

    def _hear_steering(self, opened: _OpenTurn, attachment: Record) -> None:
        is_prompt = attachment.get("commandMode", "prompt") == "prompt"
        if attachment.get("type") == "queued_command" and is_prompt:
            opened.prompts.append(typed_text(attachment["prompt"], attachment.get("origin")))

    def _hear_model(self, opened: _OpenTurn, record: Record) -> None:
        message, last = record["message"], opened.last
        if not last or last.id != message["id"]:
            continued = last and last.stop_reason == "max_tokens"
            pieces = opened.earlier_pieces + "\n\n".join(last.texts) if last else ""
            opened.earlier_pieces = pieces if continued else ""
            last = opened.last = _Message(message["id"], str(message.get("model", "")))
        blocks = message["content"]
        blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
        texts = [b["text"] for b in blocks if b["type"] == "text" and b["text"].strip()]
        calls = [block for block in blocks if block["type"] == "tool_use"]
        opened.tool_calls |= {c["id"]: bool(c["input"].get("run_in_background")) for c in calls}
        for call in calls:
            self.sitting.hear_tool(str(call.get("name")))
        opened.released = None
        last.texts += texts
        last.stop_reason, last.record = message.get("stop_reason"), record
        last.unusable |= bool(calls or record.get("isAbortedMidStream"))
        last.unusable |= last.model == "<synthetic>"

    def _close(self, *, agents_pending: bool = False) -> Iterable[Turn]:
        opened, self._open = self._open, None
        if not opened:
            return ()
        for call, in_background in opened.tool_calls.items():
            if in_background or agents_pending:
                self._awaited[call] = opened
        turn = None if opened.released else self._turn(opened)
        return self.hold(turn) if turn else ()

    def _turn(self, opened: _OpenTurn) -> Turn | None:
        last, first = opened.last, opened.first
        if (
            not last
            or last.unusable
            or not last.texts
            or last.stop_reason not in ("end_turn", None)
        ):
            return None
        answered_in = last.record.get("requestSessionId", self._session)
        question = "\n\n".join(filter(None, opened.prompts))
        answer = text_of(opened.earlier_pieces + "\n\n".join(last.texts))
        return Turn(
            id=first["uuid"],
            answer_id=last.id,
            question=question,
            answer=answer,
            began_at=seconds(first["timestamp"]),
            model=last.model,
            provider=opened.route,
            number=first.get("turnPosition", {}).get("promptIndex"),
            events=(first["uuid"], last.record["uuid"]),
            inherited="forkedFrom" in first or answered_in != self._session,
            tutoring=self.sitting.covers(question, answer),
            after_off=opened.after_off,
        )


def _is_tool_result(content: str | list[Record]) -> bool:
    return not isinstance(content, str) and any(b["type"] == "tool_result" for b in content)


def _are_siblings(one: Record, other: Record) -> bool:
    if one.get("parentUuid"):
        return bool(one["parentUuid"] == other.get("parentUuid"))
    return all(p.get("turnPosition", {}).get("promptIndex") == 1 for p in (one, other))
