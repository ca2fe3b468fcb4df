"""Writes rollouts as Codex does, in either layout."""

import time
import uuid
from datetime import datetime

from kit.claude_code import JsonLines


class CodexLog(JsonLines):
    host = "codex"

    def __init__(self, home, *, now=time.time, legacy=False, day=None, **meta):
        self.id, self.now, self.legacy, self.ordinal = str(uuid.uuid4()), now, legacy, 0
        self.sessions = home / ".codex/sessions"
        self.begin(self.id, day or datetime(2026, 1, 2), **meta)

    def begin(self, name, when, **meta):
        self.path = self.sessions / f"{when:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{name}.jsonl"
        self.record("session_meta", id=self.id, model_provider="openai", **meta)

    def rewind_to(self, ordinal):
        base = {"thread_id": self.id, "end_ordinal_exclusive": ordinal}
        self.ordinal = ordinal
        self.begin(f"{self.id}_{uuid.uuid4()}", datetime.now(), history_base=base)

    def record(self, kind, /, **payload):
        ordinal = {} if self.legacy else {"ordinal": self.ordinal}
        self.write({"timestamp": self.timestamp(), **ordinal, "type": kind, "payload": payload})
        self.ordinal += 1

    def event(self, type, **payload):
        self.record("event_msg", type=type, turn_id=self.turn_id, **payload)

    def start(self):
        self.turn_id = str(uuid.uuid4())
        self.event("task_started", started_at=int(self.now()))
        self.record("turn_context", model="mock-model")

    def ask(self, text):
        self.start()
        self.record("response_item", role="user", content="AGENTS.md")
        if self.legacy:
            self.event("user_message", message=text)
        else:
            item = {"type": "UserMessage", "content": [{"type": "text", "text": text}]}
            self.event("item_completed", item=item)

    def answer(self, text, phase="final_answer", **ending):
        if self.legacy:
            self.event("agent_message", message=text, phase=phase)
        else:
            self.event("item_completed", item={"type": "AgentMessage", "phase": phase})
        self.event("task_complete", last_agent_message=text, **ending)

    def narrate(self, text):
        if self.legacy:
            self.event("agent_message", message=text, phase="commentary")
        else:
            content = [{"type": "Text", "text": text}]
            item = {"type": "AgentMessage", "phase": "commentary", "content": content}
            self.event("item_completed", item=item)

    def interrupt(self):
        self.event("turn_aborted")
