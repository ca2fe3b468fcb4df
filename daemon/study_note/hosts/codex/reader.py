"""Codex's events, in the paginated layout or the legacy one, folded into turns."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from study_note.hosts.jsonl import Parser, Record, seconds, text_of
from study_note.values import Turn

_KNOWN = (
    *("compacted", "event_msg", "inter_agent", "response_item", "session_meta", "token_usage"),
    *("turn_context", "world_state"),
)


@dataclass
class _OpenTurn:
    id: str
    began_at: float
    prompts: list[str] = field(default_factory=list)
    plan: str = ""
    phase: str | None = None
    heard_from: bool = False  # some message had a shape that we know
    events: list[str] = field(default_factory=list)


class CodexParser(Parser):
    def __init__(self, meta: Record, turns_of_base: Callable[[str], list[Turn]]) -> None:
        super().__init__()
        self._meta, self._turns_of_base = meta, turns_of_base
        self._provider, self._model = str(meta.get("model_provider", "")), ""
        self._open: _OpenTurn | None = None
        self._asked: list[str] = []
        self._hollow_turn = False

    @property
    def turn_is_open(self) -> bool:
        # Our own command runs inside a turn too, but one with no prompt.
        return bool(self._open and self._open.prompts)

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
                self.sitting.hear_tool(f"{record['payload'].get('namespace')} {name}")
            case "turn_context":
                self._model = str(record["payload"].get("model", ""))
            case "session_meta" if record["payload"]["id"] == self._meta["id"]:
                return self._carry_over()
            case _ if not self._open and not kind.startswith(_KNOWN):
                self.strangers += 1
        return ()

    def _hear(self, record: Record, event: Record) -> Iterable[Turn]:
        opened = self._open
        match event["type"]:
            case "task_started":
                self._open = _OpenTurn(event["turn_id"], _began_at(record))
                self.sitting.begin_turn()
            case "mcp_tool_call_end":
                self.sitting.hear_tool("{server} {tool}".format_map(event["invocation"]))
            case "thread_settings_applied":
                self._provider = event["thread_settings"].get("model_provider_id", self._provider)
            case "thread_rolled_back":
                for _ in range(min(event["num_turns"], len(self._asked))):
                    self.rewound.add(self._asked.pop())
            case "turn_aborted":
                self._open = None
            case "task_complete" if opened:
                self._open, self.strangers = None, 0
                turn = self._turn(opened, record) if event["turn_id"] == opened.id else None
                return self.hold(turn) if turn else ()
            case "user_message" if opened:
                self._prompt(opened, record, event["message"])
            case "agent_message" if opened:
                opened.phase, opened.heard_from = event.get("phase"), True
            case "item_completed" if opened and event.get("turn_id", opened.id) == opened.id:
                item = event["item"]
                if item["type"] == "UserMessage":
                    self._prompt(opened, record, item["content"])
                elif item["type"] == "AgentMessage":
                    opened.phase, opened.heard_from = item.get("phase"), True
                elif item["type"] == "McpToolCall":
                    self.sitting.hear_tool(f"{item.get('server')} {item.get('tool')}")
                elif item["type"] == "Plan":
                    opened.plan = text_of(item["text"])
        return ()

    def _prompt(self, opened: _OpenTurn, record: Record, content: str | list[Record]) -> None:
        if not opened.prompts:
            self._asked.append(opened.id)
        opened.prompts.append(text_of(content))
        opened.heard_from = True
        opened.events += [str(record["ordinal"])] if "ordinal" in record else []

    def _turn(self, opened: _OpenTurn, end: Record) -> Turn | None:
        said = text_of(end["payload"].get("last_agent_message") or "")
        self._hollow_turn = bool(said) and not opened.heard_from
        answer = "\n\n".join(
            filter(None, ["" if opened.phase == "commentary" else said, opened.plan])
        )
        question = "\n\n".join(filter(None, opened.prompts))
        if not question or not answer or end["payload"].get("error"):
            return None
        return Turn(
            id=opened.id,
            answer_id=opened.id,
            question=question,
            answer=answer,
            began_at=opened.began_at,
            model=self._model,
            provider=self._provider,
            events=(*opened.events, str(end["ordinal"])) if "ordinal" in end else (opened.id,),
            tutoring=self.sitting.covers(question, answer),
            inherited=self._is_inherited(opened),
        )

    def _is_inherited(self, opened: _OpenTurn) -> bool:
        """A legacy fork copies its parent. Version 7 UUIDs sort by time, to the millisecond."""
        if not self._meta.get("forked_from_id") or self._meta.get("history_base"):
            return False
        if opened.id[14:15] == self._meta["id"][14:15] == "7":
            return bool(opened.id < self._meta["id"])
        return opened.began_at < seconds(self._meta["timestamp"])

    def _carry_over(self) -> Iterable[Turn]:
        """After a rewind, the turns before the cut are only in the thread's earlier file."""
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


def _began_at(record: Record) -> float:
    """The line's time is finer, but a fork stamps the lines that it copies afresh."""
    logged = seconds(record["timestamp"])
    started = record["payload"].get("started_at", logged)
    return logged if math.isclose(logged, started, rel_tol=0, abs_tol=2) else float(started)
