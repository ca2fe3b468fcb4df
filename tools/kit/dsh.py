"""Writes logs as dsh does."""

import json
import time
import uuid

from study_note.hosts.reading.batches import zstd


def frame(data):
    return zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1})


class DshLog:
    host = "dsh"

    def __init__(self, home, *, now=time.time, id=None, version=4, compressed=True, **header):
        self.id, self.now, self.compressed = id or f"session-{uuid.uuid4()}", now, compressed
        name = f"session{f'.v{version}' * bool(version)}.jsonl{'.zstd' * compressed}"
        self.path = home / ".dsh/sessions/--project--" / self.id / name
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.records, self.turns = [], 0
        self.write([{"type": "session", "version": version, "id": self.id, **header}])

    @classmethod
    def subagent(cls, home):
        return cls(home, origin="subagent")

    def encode(self, records):
        lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        data = lines.encode(errors="backslashreplace")
        return frame(data) if self.compressed else data

    def write(self, records):
        self.append(self.encode(records))

    def append(self, data):
        with self.path.open("ab") as file:
            file.write(data)

    def event(self, type, **data):
        record = {"type": type, "seq": len(self.records), "time": int(self.now() * 1000) + 1}
        self.records.append(record | {"data": data})
        return self.records[-1]

    def said(self, text, kind="user"):
        content = [{"type": "text", "text": text}]
        message = {"id": uuid.uuid4().hex, "content": content, "source": {"kind": kind}}
        return self.event("user/message", **message)

    def answered(self, text, *blocks, **flags):
        source = {"kind": "model", "provider": "deepseek-official", "model": "mock-model"}
        content = [*blocks, {"type": "text", "text": text}]
        message = {"id": uuid.uuid4().hex, "content": content, "source": source}
        return self.event("assistant/message", turn=self.turns, message=message, **flags)

    def started(self):
        self.turns += 1
        return self.event("turn/start", turn=self.turns)

    def ended(self, kind="completed"):
        return self.event("turn/end", turn=self.turns, reason={"kind": kind})

    def turn_records(self, question, answer):
        return [self.started(), self.said(question), self.answered(answer), self.ended()]

    def ask(self, question):
        self.write([self.started(), self.said(question)])

    def answer(self, text):
        self.write([self.answered(text), self.ended()])

    def narrate(self, text):
        self.write([self.answered(text, {"type": "tool-call", "name": "read"})])

    def interrupt(self):
        self.write([self.answered("Half an", interrupted=True), self.ended("aborted")])

    def turn(self, question, answer=None):
        self.write(self.turn_records(question, answer or f"The answer to {question}"))

    def command(self, words):
        self.write([self.event("command/run", name="note", args=f" {words}")])

    def babble(self):
        self.write([self.event(f"exchange/{number}") for number in range(20)])

    def fork(self):
        child = DshLog(self.path.parents[4], now=self.now, isSeeded=True, parentSession=self.id)
        child.records, child.turns = list(self.records), self.turns
        child.write([*self.records, child.event("session/end-seed", inherited=True)])
        return child
