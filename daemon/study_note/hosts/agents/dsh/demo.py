"""A made-up dsh log, with only the records that a turn needs."""

from __future__ import annotations

import json
import time
import uuid
from pathlib import Path

from study_note.domain.values import Conversation
from study_note.hosts.contracts.demo import DemoLog
from study_note.hosts.contracts.source import Log
from study_note.system.files import make_private_folder


class DshDemoLog(DemoLog):
    def __init__(self, folder: Path) -> None:
        session = f"demo-{uuid.uuid4().hex[:8]}"
        path = folder / f"dsh/sessions/demo/{session}/session.v4.jsonl"
        self.log, self._turns = Log(Conversation("dsh", session), path), 0
        make_private_folder(path.parent)
        self._append({"type": "session", "version": 4, "id": session})

    def add_turn(self, question: str, answer: str) -> None:
        number = self._turns = self._turns + 1

        def message(kind: str, text: str) -> dict[str, object]:
            content = [{"type": "text", "text": text}]
            route = {"provider": "demo", "model": "recorded"} if kind == "model" else {}
            return {"id": f"{kind}-{number}", "content": content, "source": {"kind": kind, **route}}

        events = {
            "turn/start": {"turn": number},
            "user/message": message("user", question),
            "assistant/message": {"turn": number, "message": message("model", answer)},
            "turn/end": {"turn": number, "reason": {"kind": "completed"}},
        }
        for seq, (kind, data) in enumerate(events.items(), len(events) * (number - 1)):
            self._append({"type": kind, "seq": seq, "time": time.time_ns() // 10**6, "data": data})

    def _append(self, record: dict[str, object]) -> None:
        with self.log.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")
