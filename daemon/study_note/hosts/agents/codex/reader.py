"""Codex's events, in the paginated layout or the legacy one, folded into turns.

A turn runs from `task_started` to `task_complete`. Old versions log neither, and a crash leaves
out the second, so the next prompt or a long silence ends a turn too.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from study_note.domain.values import Turn, digest
from study_note.hosts.agents.codex.texts import question_in, shown_text
from study_note.hosts.contracts.source import ABANDONED_SECONDS, QUIET_SECONDS
from study_note.hosts.reading import answers
from study_note.hosts.reading.jsonl import Parser, Record, project_of, seconds
from study_note.hosts.reading.narration import Narration

_KNOWN = (
    *("compacted", "event_msg", "inter_agent", "response_item", "session_meta", "token_usage"),
    *("turn_context", "world_state"),
)
_BEFORE_TASK_EVENTS = re.compile(r"0\.\d\d?\.")  # versions up to 0.99


@dataclass
class _Message:
    text: str
    phase: str | None
    ended_response: bool = False  # the model's response ended with it, and called no tool

    @property
    def is_final(self) -> bool:
        return self.phase == "final_answer" or (not self.phase and self.ended_response)


@dataclass
class _OpenTurn:
    id: str
    began_at: float
    has_task_events: bool = True
    prompts: list[str] = field(default_factory=list)
    last: _Message | None = None
    answer: str = ""  # the answer so far, from the messages before `last`
    merge: answers.Merge = answers.after_waiting  # how `last` is merged into `answer`
    prompts_answered: int = 0
    messages: int = 0
    plan: str = ""
    narration: Narration = field(default_factory=Narration)
    events: list[str] = field(default_factory=list)
    last_ordinal: int | None = None
    is_settled: bool = False  # it was released, and the model has said nothing since

    def keep_last(self) -> None:
        """Make the latest message part of the answer."""
        if self.last and self.last.text and self.last.phase != "commentary":
            self.answer = self.merge(self.answer, self.last.text)
            self.prompts_answered, self.merge = len(self.prompts), answers.after_waiting
        self.last = None

    def keep_closing_text(self, *, has_ended: bool) -> None:
        """Answer with the text before a tool call, if the model had no more to say after it."""
        if not self.answer and not self.plan:
            self.answer = self.narration.last_words(has_ended=has_ended)
            self.prompts_answered = len(self.prompts)

    def hear_objection(self) -> None:
        self.keep_last()
        self.merge = answers.after_objection

    def keep_last_if_final(self) -> None:
        if self.last and self.last.is_final:
            self.keep_last()


class CodexParser(Parser):
    needs_earlier = b'"thread_settings_applied"'

    def __init__(self, meta: Record, turns_of_base: Callable[[str], list[Turn]]) -> None:
        super().__init__()
        self._meta, self._turns_of_base = meta, turns_of_base
        self._provider, self._model = str(meta.get("model_provider", "")), ""
        self._open: _OpenTurn | None = None
        self._asked: list[str] = []
        self._hollow_turn = False
        # Until a turn is seen to end, a prompt may belong to one that began before the cursor.
        self._is_between_turns = bool(_BEFORE_TASK_EVENTS.match(str(meta.get("cli_version"))))

    @property
    def turn_is_open(self) -> bool:
        # Our own command runs inside a turn too, but one with no prompt.
        return bool(self._open and self._open.prompts and not self._open.is_settled)

    @property
    def can_resume_here(self) -> bool:
        return not self._open

    @property
    def unfamiliar(self) -> bool:
        return self._hollow_turn or super().unfamiliar

    def feed(self, record: Record) -> Iterable[Turn]:
        match kind := str(record.get("type")):
            case "event_msg":
                return self._hear(record, record["payload"])
            case "response_item" if name := record["payload"].get("name"):
                self._hear_tool(f"{record['payload'].get('namespace')} {name}")
            case "response_item" if self._open and _is_from_a_hook(record["payload"]):
                self._open.hear_objection()
            case "turn_context":
                self._model = str(record["payload"].get("model", ""))
            case "session_meta" if record["payload"]["id"] == self._meta["id"]:
                self._is_between_turns = True
                return self._carry_over()
            case _ if not self._open and not kind.startswith(_KNOWN):
                self.strangers += 1
        return ()

    def flush(self, *, stillness: float) -> Iterable[Turn]:
        opened, overflow = self._open, list[Turn]()
        if opened and self.turn_is_open:
            seems_done = not opened.has_task_events and opened.last and opened.last.is_final
            if stillness >= (QUIET_SECONDS if seems_done else ABANDONED_SECONDS):
                overflow += self._release_unclosed(opened)
        return [*overflow, *super().flush(stillness=stillness)]

    def _hear(self, record: Record, event: Record) -> Iterable[Turn]:
        opened = self._open
        match event["type"]:
            case "task_started":
                return self._begin(_OpenTurn(event["turn_id"], _began_at(record)))
            case "mcp_tool_call_end":
                self._hear_tool("{server} {tool}".format_map(event["invocation"]))
            case "thread_settings_applied":
                self._provider = event["thread_settings"].get("model_provider_id", self._provider)
            case "thread_rolled_back":
                for _ in range(min(event["num_turns"], len(self._asked))):
                    self.rewound.add(self._asked.pop())
            case "turn_aborted":
                return self._close_unfinished(trusted=False)
            case "error" | "entered_review_mode" if opened and not opened.has_task_events:
                return self._close_unfinished(trusted=False)
            case "task_complete":
                return self._close(record)
            case "user_message":
                return self._hear_prompt(record, event["message"])
            case "agent_message" if opened:
                self._hear_model(opened, record, event["message"], event.get("phase"))
            case "token_count" if opened and opened.last:
                opened.last.ended_response = True
            case "error" if opened:
                opened.last = None  # a cut stream can leave half an answer
                opened.narration.forget_last_words()
            case "item_completed":
                return self._hear_item(record, event["item"])
        return ()

    def _hear_item(self, record: Record, item: Record) -> Iterable[Turn]:
        opened = self._open
        if item["type"] == "UserMessage":
            return self._hear_prompt(record, item["content"])
        if not opened or record["payload"].get("turn_id", opened.id) != opened.id:
            return ()
        if item["type"] == "AgentMessage":
            self._hear_model(opened, record, item.get("content", ""), item.get("phase"))
        elif item["type"] == "McpToolCall":
            self.quiz.hear_tool(f"{item.get('server')} {item.get('tool')}")
        elif item["type"] == "HookPrompt":
            opened.hear_objection()
        elif item["type"] == "Plan":
            opened.plan = shown_text(item["text"])
        return ()

    def _hear_prompt(self, record: Record, content: str | list[Record]) -> Iterable[Turn]:
        opened, closed = self._open, list[Turn]()
        turn_id = record["payload"].get("turn_id")
        is_running = opened and (opened.has_task_events or not opened.messages)
        is_steering = opened and is_running and turn_id in (None, opened.id)
        if not opened or not is_steering:
            if not opened and not self._is_between_turns:
                return ()
            turn_id = turn_id or digest(f"{record['timestamp']} {content}", 16)
            opened = _OpenTurn(turn_id, seconds(record["timestamp"]), has_task_events=False)
            closed += self._begin(opened)
        opened.keep_last()
        if not opened.prompts:
            self._asked.append(opened.id)
        has_images = any(map(record["payload"].get, ("images", "local_images")))
        opened.prompts.append(question := question_in(content, has_images=has_images))
        if question:
            opened.merge = answers.after_prompt(question)
        opened.events += [str(record["ordinal"])] if "ordinal" in record else []
        return closed

    def _hear_model(
        self, opened: _OpenTurn, record: Record, content: str | list[Record], phase: str | None
    ) -> None:
        if content == "Compact task completed":  # how old versions report /compact
            return
        opened.keep_last_if_final()
        if opened.last:
            opened.narration.hear(opened.last.text)
        opened.last = _Message(shown_text(content), phase)
        opened.last_ordinal = record.get("ordinal")
        opened.messages += 1
        opened.is_settled = False

    def _hear_tool(self, name: str) -> None:
        self.quiz.hear_tool(name)
        if not (opened := self._open):
            return
        opened.narration.hear_tool(name)
        if opened.last and opened.last.phase != "final_answer":
            opened.last.phase = "commentary"
            opened.narration.hear(opened.last.text)

    def _begin(self, opened: _OpenTurn) -> Iterable[Turn]:
        closed = self._close_unfinished(trusted=True)
        self._open, self.awaits_first_prompt = opened, False
        self.quiz.begin_turn()
        return closed

    def _close(self, end: Record) -> Iterable[Turn]:
        opened, event = self._open, end["payload"]
        if not opened and event.get("last_agent_message") and not event.get("error"):
            self.count_unpaired()
        if not opened or (opened.has_task_events and event["turn_id"] != opened.id):
            return self._close_unfinished(trusted=False)
        self._open, self._is_between_turns, self.strangers = None, True, 0
        said = shown_text(event.get("last_agent_message") or "")
        self._hollow_turn = bool(said) and not (opened.prompts or opened.messages)
        if opened.is_settled:
            return ()
        if event.get("error"):
            opened.last, opened.plan = None, ""
        elif said and (opened.last or not opened.messages):
            opened.last = _Message(said, opened.last.phase if opened.last else None)
            opened.keep_last()
        opened.keep_last_if_final()
        if not event.get("error"):
            # The legacy layout ends a failed turn, too, with no message and no error.
            opened.keep_closing_text(has_ended=bool(said) or "ordinal" in end)
        opened.last_ordinal = end.get("ordinal")
        return self._release(opened)

    def _close_unfinished(self, *, trusted: bool) -> Iterable[Turn]:
        """Close a turn that has no `task_complete` of its own.

        Unless `trusted`, the turn was cut off, so its last message counts only if it is final.
        """
        opened, self._open, self._is_between_turns = self._open, None, True
        if not opened or opened.is_settled:
            return ()
        if trusted:
            return self._release_unclosed(opened)
        opened.keep_last_if_final()
        return self._release(opened)

    def _release_unclosed(self, opened: _OpenTurn) -> Iterable[Turn]:
        # Work on a copy, since the turn may still go on.
        so_far = replace(opened)
        so_far.keep_last()
        if not opened.has_task_events:
            so_far.keep_closing_text(has_ended=False)
        opened.is_settled = bool(so_far.answer)
        return self._release(so_far)

    def _release(self, opened: _OpenTurn) -> Iterable[Turn]:
        answer = "\n\n".join(filter(None, [opened.answer, opened.plan]))
        prompts = opened.prompts if opened.plan else opened.prompts[: opened.prompts_answered]
        question = "\n\n".join(filter(None, prompts))
        if answer and not question:
            self.count_unpaired()
        if not question or not answer:
            return ()
        has_ordinals = opened.last_ordinal is not None
        turn = Turn(
            id=opened.id,
            answer_id=opened.id if opened.has_task_events else f"{opened.id} {opened.messages}",
            question=question,
            answer=answer,
            began_at=opened.began_at,
            model=self._model,
            provider=self._provider,
            events=(*opened.events, str(opened.last_ordinal)) if has_ordinals else (opened.id,),
            tutoring=self.quiz.covers(question, answer),
            inherited=self._is_inherited(opened),
            narration=opened.narration.besides(answer),
            project=project_of(self._meta),
        )
        return self.hold(turn)

    def _is_inherited(self, opened: _OpenTurn) -> bool:
        """Whether a turn was copied from the parent of a legacy fork.

        Ids are compared if both are version 7 UUIDs, which sort by time. Otherwise times are.
        """
        if not self._meta.get("forked_from_id") or self._meta.get("history_base"):
            return False
        if opened.id[14:15] == self._meta["id"][14:15] == "7":
            return bool(opened.id < self._meta["id"])
        return opened.began_at < seconds(self._meta["timestamp"])

    def _carry_over(self) -> Iterable[Turn]:
        """Return the turns before a rewind, which are only in the thread's earlier file.

        The turns after the cut are marked as rewound.
        """
        base = self._meta.get("history_base") or {}
        kept = []
        for turn in self._turns_of_base(base["thread_id"]) if base else ():
            if (
                turn.events[-1].isdecimal()
                and int(turn.events[-1]) >= base["end_ordinal_exclusive"]
            ):
                self.rewound.add(turn.id)
            else:
                kept.append(replace(turn, carried=True))
        return kept


def _is_from_a_hook(message: Record) -> bool:
    return message.get("role") == "user" and "<hook_prompt" in str(message.get("content"))[:100]


def _began_at(record: Record) -> float:
    """Return when a turn began: the line's timestamp, or `started_at` if the two disagree.

    The timestamp is more precise, but a fork gives new ones to the lines that it copies.
    """
    logged = seconds(record["timestamp"])
    started = record["payload"].get("started_at", logged)
    return logged if math.isclose(logged, started, rel_tol=0, abs_tol=2) else float(started)
