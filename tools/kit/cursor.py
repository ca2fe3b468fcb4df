"""Writes transcripts as Cursor is reported to."""

import time
import uuid
from datetime import UTC, datetime

from kit.claude_code import JsonLines


class CursorLog(JsonLines):
    host, model = "cursor", ""

    def __init__(self, home, *, now=time.time):
        self.id, self.now = str(uuid.uuid4()), now
        self.path = home / f".cursor/projects/project/agent-transcripts/{self.id}/{self.id}.jsonl"

    def say(self, role, text, *blocks):
        self.write(
            {"role": role, "message": {"content": [{"type": "text", "text": text}, *blocks]}}
        )

    def ask(self, text):
        if self.path.exists():  # it is written anew, without the last ending
            lines = self.path.read_bytes().split(b"\n")[:-1]
            kept = (line + b"\n" for line in lines if not line.startswith(b'{"type": "turn_ended"'))
            self.path.write_bytes(b"".join(kept))
        at = datetime.fromtimestamp(self.now(), UTC)
        minute = f"{at:%A, %b} {at.day}, {at.year}, {at.hour % 12 or 12}:{at:%M %p} (UTC)"
        self.say("user", f"<timestamp>{minute}</timestamp>\n<user_query>\n{text}\n</user_query>")

    def answer(self, text, status="success"):
        self.say("assistant", f"{text}\n\n[REDACTED]")
        self.write({"type": "turn_ended", "status": status})

    def narrate(self, text, tool="Read"):
        self.say("assistant", text, {"type": "tool_use", "name": tool, "input": {}})

    def interrupt(self):
        self.write({"type": "turn_ended", "status": "aborted"})
