"""Writes sessions as pi does."""

import time
import uuid

from kit.claude_code import JsonLines


class PiLog(JsonLines):
    host = "pi"

    def __init__(self, home, *, now=time.time, cwd="/project", **header):
        self.id, self.now, self.leaf = str(uuid.uuid4()), now, None
        self.path = (
            home / f".pi/agent/sessions/--project--/2026-01-02T00-00-00-000Z_{self.id}.jsonl"
        )
        own = {"version": 3, "id": self.id, "timestamp": self.timestamp(), "cwd": cwd}
        self.write({"type": "session", **own, **header})

    def record(self, type, **fields):
        parent, self.leaf = self.leaf, uuid.uuid4().hex[:8]
        links = {"id": self.leaf, "parentId": parent, "timestamp": self.timestamp()}
        self.write({"type": type, **links, **fields})

    def say(self, role, text, *blocks, **fields):
        content = [{"type": "text", "text": text}, *blocks]
        self.record("message", message={"role": role, "content": content, **fields})

    def ask(self, text):
        self.say("user", text)

    def answer(self, text, *blocks, ending="stop"):
        self.say("assistant", text, *blocks, stopReason=ending, provider="mock", model="mock-model")

    def narrate(self, text, tool="read"):
        self.answer(text, {"type": "toolCall", "name": tool}, ending="toolUse")
        self.say("toolResult", "TOOL OUTPUT")

    def interrupt(self):
        self.answer("Half an", ending="aborted")
