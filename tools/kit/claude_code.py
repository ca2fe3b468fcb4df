"""Writes transcripts as Claude Code does."""

import json
import time
import uuid
from datetime import UTC, datetime


class JsonLines:
    def write(self, *records):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)

    def timestamp(self):
        return datetime.fromtimestamp(self.now() + 0.001, UTC).isoformat(timespec="milliseconds")

    def turn(self, question, answer=None):
        self.ask(question)
        self.answer(answer or f"The answer to {question}")

    def babble(self):
        self.write(*[{"type": "exchange", "payload": {}}] * 20)


class ClaudeLog(JsonLines):
    host = "claude-code"

    def __init__(self, home, *, now=time.time, cwd=None):
        self.id, self.now, self.leaf = str(uuid.uuid4()), now, None
        self.place = {"cwd": cwd} if cwd else {}
        self.path = home / f".claude/projects/-project/{self.id}.jsonl"

    def record(self, type, **fields):
        parent, self.leaf = self.leaf, str(uuid.uuid4())
        links = {"uuid": self.leaf, "parentUuid": parent, "sessionId": self.id}
        self.write({"type": type, "timestamp": self.timestamp(), **links, **self.place, **fields})

    def ask(self, content, **fields):
        self.record("user", message={"role": "user", "content": content}, **fields)

    def say(self, content, stop="end_turn", **fields):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        message = {"id": uuid.uuid4().hex, "model": "mock-model", "content": blocks}
        self.record("assistant", message=message | {"stop_reason": stop}, **fields)

    def close(self, **fields):
        self.record("system", subtype="turn_duration", **fields)

    def answer(self, text):
        self.say(text)
        self.close()

    def narrate(self, text):
        call = {"type": "tool_use", "id": uuid.uuid4().hex, "name": "Read", "input": {}}
        self.say([{"type": "text", "text": text}, call], "tool_use")
        self.ask([{"type": "tool_result", "tool_use_id": call["id"], "content": "TOOL OUTPUT"}])

    def command(self, word):
        """Log what our hook answers to `/note on` or `/note off`."""
        self.record("system", subtype="informational", content=f"Recording is {word}.")

    def interrupt(self):
        self.say("Half an", None, isAbortedMidStream=True)
        self.ask("[Request interrupted by user]")
