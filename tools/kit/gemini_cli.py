"""Writes chats as Gemini CLI does."""

import re
import time
import uuid

from kit.claude_code import JsonLines


class GeminiCliLog(JsonLines):
    host = "gemini-cli"

    def __init__(
        self, home, *, now=time.time, cwd="/project", id=None, minute="00", kind_of_chat="main"
    ):
        self.id, self.now = id or str(uuid.uuid4()), now
        project = home / ".gemini/tmp" / re.sub(r"[/\\:]", "-", cwd)
        project.mkdir(parents=True, exist_ok=True)
        (project / ".project_root").write_text(cwd)
        self.path = project / f"chats/session-2026-01-02T00-{minute}-{self.id[:8]}.jsonl"
        header = {"sessionId": self.id, "projectHash": "ab", "startTime": self.timestamp()}
        self.write(header | {"kind": kind_of_chat})

    def record(self, type, content, **fields):
        message = {"id": str(uuid.uuid4()), "timestamp": self.timestamp(), "type": type}
        message |= {"content": content, **fields}
        self.write(message, {"$set": {"lastUpdated": self.timestamp()}})
        return message

    def ask(self, text, **fields):
        self.prompt = self.record("user", [{"text": text}], **fields)["id"]

    def answer(self, text):
        return self.record("gemini", text, model="mock-model")

    def narrate(self, text, tool="read_file"):
        self.write(self.answer(text) | {"toolCalls": [{"name": tool}]})
        self.record("user", [{"functionResponse": {"response": "TOOL OUTPUT"}}])

    def interrupt(self):
        self.write({"$patch": {"removeIds": [self.prompt]}})
