"""Claude Code's records, folded into turns in file order.

A turn closes at `turn_duration`, or at whatever the person or the host says next.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from study_note.domain.values import Turn
from study_note.hosts import answers
from study_note.hosts.claude_code.prompts import (
    INTERRUPTION,
    shown_text,
    tagged,
    text_blocks,
    typed_text,
)
from study_note.hosts.jsonl import Parser, Record, project_of, seconds, text_of
from study_note.hosts.narration import Narration
from study_note.hosts.source import ABANDONED_SECONDS, QUIET_SECONDS

_KNOWN_FAMILIES = (
    *("agent-", "ai-title", "api-request", "assistant", "atis-", "attachment", "cost-", "custom-"),
    *("file-history", "last-prompt", "mode", "permission-", "progress", "queue-", "relocated"),
    *("summary", "system", "tools-", "user"),
)
_OUR_REPLY = re.compile(
    r"^(?:Recording is (?P<off>off\.$)|Recording is on\.|记录已(?P<off_zh>关闭)|记录已开启)", re.M
)
_TURNS_REMEMBERED = 50
# Old versions log no route, but a cloud's message ids give it away.
_CLOUD_OF_ID = {"msg_bdrk_": "bedrock", "msg_vrtx_": "vertex"}


@dataclass
class _Message:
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
class _OpenTurn:
    first: Record
    prompts: list[str]
    after_off: bool
    after_on_at: float
    last: _Message | None = None
    earlier: tuple[str, _Message] | None = None  # a complete answer that the model went on from
    merge: answers.Merge = answers.after_waiting
    tool_calls: dict[str, bool] = field(default_factory=dict)  # whether each runs in the background
    is_settled: bool = False  # it was judged, and the model has said nothing since
    released_answer: str = ""
    narration: Narration = field(default_factory=Narration)

    def answer(self) -> tuple[str, _Message] | None:
        if not self.last or not self.last.is_an_answer:
            return self.earlier
        text = shown_text(self.last.text)
        return self.merge(self.earlier[0], text) if self.earlier else text, self.last

    def go_on(self, merge: answers.Merge) -> None:
        self.earlier = self.answer()
        self.last, self.merge, self.is_settled = None, merge, False


class ClaudeParser(Parser):
    needs_earlier = b'"api-request-route"'

    def __init__(self, session: str) -> None:
        super().__init__()
        self._session = session
        self._open: _OpenTurn | None = None
        self._asked: deque[Record] = deque(maxlen=_TURNS_REMEMBERED)
        self._launchers: dict[str, _OpenTurn] = {}  # by the tool call that may report back
        self._call_of_task: dict[str, str] = {}
        self._awaited: set[str] = set()
        # A session that is resumed in an IDE logs its messages again, with the same times.
        self._prompts_seen: dict[int, str] = {}
        self._answers_seen: dict[int, str] = {}
        self._route: Record = {}
        self._off = self._renamed = False
        self._on_at = 0.0

    @property
    def turn_is_open(self) -> bool:
        return self._open is not None and not self._open.is_settled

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
                return self._close() if self._open and self._open.answer() else ()
            case "system", "informational" if said := _OUR_REPLY.search(record["content"]):
                self._off = said.lastgroup is not None
                self._on_at = 0 if self._off else seconds(record["timestamp"])
            case "api-request-route", _:
                self._route = record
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
        if opened and self.turn_is_open and opened.answer():
            last = opened.last
            is_final = last and last.is_an_answer and last.stop_reason
            is_rejected = last and last.next_merge is answers.after_objection
            if stillness >= (QUIET_SECONDS if is_final and not is_rejected else ABANDONED_SECONDS):
                overflow += self._release(opened)
        return [*overflow, *super().flush(stillness=stillness)]

    def _hear_user(self, record: Record) -> Iterable[Turn]:
        content, opened = record["message"]["content"], self._open
        if _is_tool_result(content):
            self._hear_tool_result(record)
            return ()
        text = text_of(content)
        is_rejection = text.startswith("Stop hook feedback:")
        if is_rejection or record.get("isMeta") or record.get("isCompactSummary"):
            if opened and opened.last and opened.last.is_an_answer:
                merge = answers.after_objection if is_rejection else answers.after_waiting
                opened.last.next_merge = merge
            return ()
        if text.startswith(INTERRUPTION) and opened and opened.last:
            opened.last.unusable |= not (opened.last.stop_reason or opened.last.next_merge)
        typed = typed_text(content, record.get("origin"))
        if opened and _belongs_to(opened, record, typed):
            opened.prompts.append(typed)
            return ()
        closed = self._close()
        if typed:
            self._begin(record, typed)
        elif launcher := self._launcher_named_in(text):
            launcher.go_on(answers.after_waiting)
            self._open = launcher
        return closed

    def _hear_tool_result(self, record: Record) -> None:
        """Some notifications name only the task, which the launching call's result names too."""
        result = record.get("toolUseResult")
        if not self._open or not isinstance(result, dict):
            return
        agent = result.get("agentId") if result.get("isAsync") else None
        if task := agent or result.get("backgroundTaskId"):
            blocks = record["message"]["content"]
            call = next(block["tool_use_id"] for block in blocks if "tool_use_id" in block)
            self._call_of_task[task] = call
            self._open.tool_calls[call] = True

    def _launcher_named_in(self, notification: str) -> _OpenTurn | None:
        call = tagged(notification, "tool-use-id")
        if call not in self._launchers:
            call = self._call_of_task.get(tagged(notification, "task-id"), "")
        self._awaited.discard(call)
        return self._launchers.get(call)

    def _begin(self, record: Record, typed: str) -> None:
        kept = ("uuid", "parentUuid", "timestamp", "forkedFrom", "turnPosition", "cwd")
        first = {name: record[name] for name in kept if name in record}
        original = self._prompts_seen.get(hash((first["timestamp"], typed)))
        if not original:
            self._note_rewind(first)
        for text in (typed, *text_blocks(record["message"]["content"])):
            self._prompts_seen.setdefault(hash((first["timestamp"], text)), first["uuid"])
        self._asked.append(first | {"uuid": original or first["uuid"]})
        self.quiz.begin_turn()
        self._open, self.strangers = _OpenTurn(first, [typed], self._off, self._on_at), 0
        recent = {prompt["uuid"] for prompt in self._asked}
        self._launchers = {k: v for k, v in self._launchers.items() if v.first["uuid"] in recent}
        self._awaited.intersection_update(self._launchers)

    def _note_rewind(self, first: Record) -> None:
        """After a rewind, the next prompt hangs from the same place as the first one taken back."""
        for position, earlier in enumerate(self._asked):
            if _are_siblings(earlier, first):
                self.rewound.update(prompt["uuid"] for prompt in list(self._asked)[position:])
                break
        self.rewound.discard(first["uuid"])

    def _hear_steering(self, opened: _OpenTurn, attachment: Record) -> None:
        if attachment.get("type") != "queued_command":
            return
        if attachment.get("commandMode", "prompt") == "prompt":
            opened.prompts.append(typed_text(attachment["prompt"], attachment.get("origin")))
        if opened.last and opened.last.is_an_answer:
            opened.last.next_merge = answers.after_waiting

    def _hear_model(self, opened: _OpenTurn, record: Record) -> None:
        message, last = record["message"], opened.last
        model = str(message.get("model", ""))
        if model == "<synthetic>" and text_of(message["content"]) == "No response requested.":
            return  # a resume adds this, and the model said nothing
        if not last or last.id != message["id"]:
            # A cut stream can leave an ended message too, but marks it as cut straight after.
            has_ended = last and last.stop_reason and not record.get("isAbortedMidStream")
            if last and last.is_an_answer and (last.next_merge or has_ended):
                opened.go_on(last.next_merge or answers.after_waiting)
            pieces = last.text if last and last.stop_reason == "max_tokens" else ""
            # A gateway may answer under a name that it does not take.
            asked_for = str(record.get("requestedModel") or model)
            last = opened.last = _Message(message["id"], asked_for, self._route, pieces)
        blocks = message["content"]
        blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
        calls = [block for block in blocks if block["type"] == "tool_use"]
        opened.tool_calls |= {c["id"]: bool(c["input"].get("run_in_background")) for c in calls}
        for call in calls:
            self.quiz.hear_tool(str(call.get("name")))
        opened.is_settled = False
        last.texts += [b["text"] for b in blocks if b["type"] == "text" and b["text"].strip()]
        if calls and not last.unusable:
            opened.narration.hear(shown_text(last.text))
        last.stop_reason, last.record = message.get("stop_reason"), record
        last.unusable |= bool(calls or record.get("isAbortedMidStream") or model == "<synthetic>")

    def _close(self, *, agents_pending: bool = False) -> Iterable[Turn]:
        opened, self._open = self._open, None
        if not opened:
            return ()
        for call, in_background in opened.tool_calls.items():
            if in_background or agents_pending:
                self._launchers[call] = opened
                self._awaited.add(call)
        opened.tool_calls = {}
        return self._release(opened)

    def _release(self, opened: _OpenTurn) -> Iterable[Turn]:
        opened.is_settled = True
        text, message = opened.answer() or ("", None)
        if not text or not message or message.id == opened.released_answer:
            return ()
        opened.released_answer = message.id
        own_id, when = opened.first["uuid"], opened.first["timestamp"]
        if self._answers_seen.setdefault(hash((when, message.id)), own_id) != own_id:
            return ()
        return self.hold(self._turn(opened, text, message))

    def _turn(self, opened: _OpenTurn, answer: str, message: _Message) -> Turn:
        first = opened.first
        answered_in = message.record.get("requestSessionId", self._session)
        question = "\n\n".join(filter(None, opened.prompts))
        return Turn(
            id=first["uuid"],
            answer_id=message.id,
            question=question,
            answer=answer,
            began_at=seconds(first["timestamp"]),
            model=message.model,
            provider=str(message.route.get("provider") or _CLOUD_OF_ID.get(message.id[:9], "")),
            credential=str(message.route.get("credential", "")),
            number=first.get("turnPosition", {}).get("promptIndex"),
            events=(first["uuid"], message.record["uuid"]),
            inherited="forkedFrom" in first or answered_in != self._session,
            tutoring=self.quiz.covers(question, answer),
            after_off=opened.after_off,
            after_on_at=opened.after_on_at,
            narration=opened.narration.besides(answer),
            project=project_of(first),
        )


def _belongs_to(opened: _OpenTurn, record: Record, typed: str) -> bool:
    """Whether a user record is part of a turn that still waits for its answer."""
    if opened.last and opened.last.is_an_answer:
        return False
    if typed:
        return not opened.last and not opened.earlier and record.get("promptSource") == "queued"
    text = text_of(record["message"]["content"])
    starts_other_work = text.startswith((INTERRUPTION, "<bash-input>", "<command-"))
    was_abandoned = _are_siblings(opened.first, record)
    has_failed = opened.last and opened.last.record["message"].get("model") == "<synthetic>"
    return not (starts_other_work or was_abandoned or has_failed)


def _is_tool_result(content: str | list[Record]) -> bool:
    return not isinstance(content, str) and any(b["type"] == "tool_result" for b in content)


def _are_siblings(one: Record, other: Record) -> bool:
    if one.get("parentUuid"):
        return bool(one["parentUuid"] == other.get("parentUuid"))
    return all(p.get("turnPosition", {}).get("promptIndex") == 1 for p in (one, other))
