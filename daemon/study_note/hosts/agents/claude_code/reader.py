"""Claude Code's records, folded into turns in file order.

A turn closes at `turn_duration`, or at whatever the person or the host says next.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable

from study_note.domain.values import Turn
from study_note.hosts.agents.claude_code.prompts import (
    INTERRUPTION,
    attached,
    is_aside,
    shown_text,
    tagged,
    text_blocks,
    typed_text,
)
from study_note.hosts.agents.claude_code.turn_state import ModelMessage, TurnState
from study_note.hosts.contracts.source import ABANDONED_SECONDS, QUIET_SECONDS
from study_note.hosts.reading import answers
from study_note.hosts.reading.jsonl import Parser, Record, project_of, seconds, text_of
from study_note.hosts.reading.narration import could_be_an_answer

_KNOWN_FAMILIES = (
    *("agent-", "ai-title", "api-request", "assistant", "atis-", "attachment", "cost-", "custom-"),
    *("file-history", "last-prompt", "mode", "permission-", "progress", "queue-", "relocated"),
    *("summary", "system", "tools-", "user"),
)
_OUR_REPLY = re.compile(
    r"^(?:Recording is (?P<off>off\.$)|Recording is on\.|记录已(?P<off_zh>关闭)|记录已开启)", re.M
)
_TURNS_REMEMBERED = 50
_NO_TEXT = ("", "(no content)")  # old versions log the second for an empty message
# Old versions log no route, but a cloud's message ids give it away.
_CLOUD_OF_ID = {"msg_bdrk_": "bedrock", "msg_vrtx_": "vertex"}


class ClaudeParser(Parser):
    needs_earlier = b'"api-request-route"'

    def __init__(self, session: str) -> None:
        super().__init__()
        self._session = session
        self._open: TurnState | None = None
        self._just_closed: TurnState | None = None  # cleared by the next user record or command
        self._asked: deque[Record] = deque(maxlen=_TURNS_REMEMBERED)
        self._launchers: dict[str, TurnState] = {}  # the turn that made each background call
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
        return bool(self._open and self._open.prompts and not self._open.is_settled)

    @property
    def can_resume_here(self) -> bool:
        return not self._open and not self._awaited

    def feed(self, record: Record) -> Iterable[Turn]:
        if record.get("isSidechain"):
            return ()
        match kind := str(record.get("type")), record.get("subtype"):
            case "user", _:
                return self._hear_user(record)
            case "assistant", _:
                self._open = self._open or self._unprompted_turn()
                self._hear_model(self._open, record)
            case "attachment", _ if self._open:
                self._hear_steering(self._open, record["attachment"])
            case "system", "turn_duration":
                if self._open:
                    self._open.has_ended, self._just_closed = True, self._open
                return self._close(agents_pending=bool(record.get("pendingBackgroundAgentCount")))
            case "system", "local_command":
                self._just_closed = None
                return self._close() if self._open and self._open.answer() else ()
            case "system", "informational" if said := _OUR_REPLY.search(record["content"]):
                self._off, self._just_closed = said.lastgroup is not None, None
                at = seconds(record["timestamp"])
                self._on_at, self.off_at = (0, at) if self._off else (at, self.off_at)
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
        if opened and not opened.is_settled and opened.answer():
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
        text, self._just_closed = text_of(content), None
        is_rejection = text.startswith("Stop hook feedback:")
        if is_rejection or is_aside(record):
            if opened and opened.last and opened.last.is_an_answer:
                merge = answers.after_objection if is_rejection else answers.after_waiting
                opened.last.next_merge = merge
            return ()
        if text.startswith(INTERRUPTION) and opened and opened.last:
            opened.last.unusable |= not (opened.last.stop_reason or opened.last.next_merge)
            opened.narration.forget_last_words()
        typed = typed_text(content, record.get("origin"))
        if opened and _belongs_to(opened, record, typed):
            opened.prompts += [typed] if typed else []
            return ()
        closed = self._close()
        self.awaits_first_prompt = False
        if question := typed or attached(content, record.get("origin")):
            self._begin(record, question, is_wordless=not typed)
        elif launcher := self._launcher_named_in(text):
            launcher.go_on(answers.after_waiting)
            self._open = launcher
        return closed

    def _unprompted_turn(self) -> TurnState:
        """Return the turn for a model message that follows no prompt.

        A second answer joins the turn that just closed. Otherwise the turn has no question.
        """
        if turn := self._just_closed:
            turn.go_on(answers.after_waiting)
        return turn or TurnState({}, [], self._off, self._on_at)

    def _hear_tool_result(self, record: Record) -> None:
        """Note that a tool has returned, and which call started a background task.

        Some notifications name only the task, so the call has to be looked up by the task's id.
        """
        if not self._open:
            return
        self._open.awaits_a_tool = False
        if not isinstance(result := record.get("toolUseResult"), dict):
            return
        agent = result.get("agentId") if result.get("isAsync") else None
        if task := agent or result.get("backgroundTaskId"):
            blocks = record["message"]["content"]
            call = next(block["tool_use_id"] for block in blocks if "tool_use_id" in block)
            self._call_of_task[task] = call
            self._open.tool_calls[call] = True

    def _launcher_named_in(self, notification: str) -> TurnState | None:
        call = tagged(notification, "tool-use-id")
        if call not in self._launchers:
            call = self._call_of_task.get(tagged(notification, "task-id"), "")
        self._awaited.discard(call)
        return self._launchers.get(call)

    def _begin(self, record: Record, typed: str, *, is_wordless: bool) -> None:
        kept = ("uuid", "parentUuid", "timestamp", "forkedFrom", "turnPosition", "cwd")
        first = {name: record[name] for name in kept if name in record}
        original = self._prompts_seen.get(hash((first["timestamp"], typed)))
        if not original:
            self._note_rewind(first)
        content = record["message"]["content"]
        for text in (typed, attached(content, None), *text_blocks(content)):
            self._prompts_seen.setdefault(hash((first["timestamp"], text)), first["uuid"])
        self._asked.append(first | {"uuid": original or first["uuid"]})
        self.quiz.begin_turn()
        self._open, self.strangers = TurnState(first, [typed], self._off, self._on_at), 0
        self._open.is_wordless = is_wordless
        recent = {prompt["uuid"] for prompt in self._asked}
        self._launchers = {k: v for k, v in self._launchers.items() if v.first["uuid"] in recent}
        self._awaited.intersection_update(self._launchers)

    def _note_rewind(self, first: Record) -> None:
        """Mark the turns that a rewind took back, if this prompt follows one.

        After a rewind, the next prompt has the same parent as the first prompt taken back.
        """
        for position, earlier in enumerate(self._asked):
            if _are_siblings(earlier, first):
                self.rewound.update(prompt["uuid"] for prompt in list(self._asked)[position:])
                break
        self.rewound.discard(first["uuid"])

    def _hear_steering(self, opened: TurnState, attachment: Record) -> None:
        if attachment.get("type") != "queued_command":
            return
        if opened.prompts and attachment.get("commandMode", "prompt") == "prompt":
            opened.prompts.append(typed_text(attachment["prompt"], attachment.get("origin")))
        if opened.last and opened.last.is_an_answer:
            opened.last.next_merge = answers.after_waiting

    def _hear_model(self, opened: TurnState, record: Record) -> None:
        message, last = record["message"], opened.last
        model = str(message.get("model", ""))
        if model == "<synthetic>" and text_of(message["content"]) == "No response requested.":
            opened.narration.forget_last_words()
            return  # a resume adds this, and the model said nothing
        blocks = message["content"]
        blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
        calls = [block for block in blocks if block["type"] == "tool_use"]
        if not last or last.id != message["id"]:
            # A cut stream can also leave a message that looks ended, but the next record then has
            # `isAbortedMidStream`.
            has_ended = last and _is_whole(last, calls) and not record.get("isAbortedMidStream")
            if last and last.is_an_answer and (last.next_merge or has_ended):
                opened.go_on(last.next_merge or answers.after_waiting)
            pieces = last.text if last and last.stop_reason == "max_tokens" else ""
            # A gateway may report a model name that it does not accept in a request.
            asked_for = str(record.get("requestedModel") or model)
            last = opened.last = ModelMessage(message["id"], asked_for, self._route, pieces)
        opened.tool_calls |= {c["id"]: bool(c["input"].get("run_in_background")) for c in calls}
        for call in calls:
            self.quiz.hear_tool(str(call.get("name")))
            opened.narration.hear_tool(str(call.get("name")))
            opened.awaits_a_tool = True
        opened.is_settled = False
        texts = (block["text"] for block in blocks if block["type"] == "text")
        last.texts += [text for text in texts if text.strip() not in _NO_TEXT]
        if calls and not last.unusable:
            opened.narration.hear(shown_text(last.text))
        last.stop_reason, last.record = message.get("stop_reason"), record
        if has_failed := bool(record.get("isAbortedMidStream") or model == "<synthetic>"):
            opened.narration.forget_last_words()
        last.unusable |= bool(calls) or has_failed

    def _close(self, *, agents_pending: bool = False) -> Iterable[Turn]:
        opened, self._open = self._open, None
        if not opened:
            return ()
        for call, in_background in opened.tool_calls.items():
            if opened.prompts and (in_background or agents_pending):
                self._launchers[call] = opened
                self._awaited.add(call)
        opened.tool_calls = {}
        return self._release(opened)

    def _release(self, opened: TurnState) -> Iterable[Turn]:
        opened.is_settled = True
        text, message = opened.answer() or ("", None)
        if not text or not message or message.id == opened.released_answer:
            return ()
        opened.released_answer = message.id
        if not opened.prompts:
            self.count_unpaired()
            return ()
        own_id, when = opened.first["uuid"], opened.first["timestamp"]
        if self._answers_seen.setdefault(hash((when, message.id)), own_id) != own_id:
            return ()
        return self.hold(self._turn(opened, text, message))

    def _turn(self, opened: TurnState, answer: str, message: ModelMessage) -> Turn:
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


def _belongs_to(opened: TurnState, record: Record, typed: str) -> bool:
    """Whether a user record is part of a turn that still waits for its answer."""
    if not opened.prompts or (opened.last and opened.last.is_an_answer):
        return False
    if typed:
        is_waiting = not (opened.last or opened.earlier or opened.is_wordless)
        return is_waiting and record.get("promptSource") == "queued"
    if opened.last and attached(record["message"]["content"], record.get("origin")):
        return False
    text = text_of(record["message"]["content"])
    starts_other_work = text.startswith((INTERRUPTION, "<bash-input>", "<command-"))
    was_abandoned = _are_siblings(opened.first, record)
    has_failed = opened.last and opened.last.record["message"].get("model") == "<synthetic>"
    return not (starts_other_work or was_abandoned or has_failed)


def _is_whole(message: ModelMessage, next_calls: list[Record]) -> bool:
    """Whether a message that another follows had ended. Old versions log no stop reason."""
    if message.stop_reason:
        return True
    text = message.text.rstrip()
    return not next_calls and text.endswith(tuple(".!?。！？`$")) and could_be_an_answer(text)


def _is_tool_result(content: str | list[Record]) -> bool:
    return not isinstance(content, str) and any(b["type"] == "tool_result" for b in content)


def _are_siblings(one: Record, other: Record) -> bool:
    if one.get("parentUuid"):
        return bool(one["parentUuid"] == other.get("parentUuid"))
    return all(p.get("turnPosition", {}).get("promptIndex") == 1 for p in (one, other))
