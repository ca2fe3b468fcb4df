"""Writes the conversation database as OpenCode does."""

import itertools
import json
import sqlite3
import time
import uuid
from contextlib import closing

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, directory, title, revert,
    time_created, time_updated);
CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, data);
CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, data);
CREATE TABLE IF NOT EXISTS session_message (session_id, type, id PRIMARY KEY, seq, time_created,
    data);
"""
SCHEMA_2 = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS session_v2 (id PRIMARY KEY, parent_id, directory, title, revert,
    time_created, time_updated);
CREATE TABLE IF NOT EXISTS session_message (session_id, type, id PRIMARY KEY, seq, time_created,
    data);
"""
_COPY = """
INSERT INTO session_message
SELECT session_id, m.data ->> 'role', m.id, m.rowid, time_created,
    json_set(m.data, '$.text', p.data ->> 'text', '$.content', json_array(json(p.data)))
FROM message m JOIN part p ON p.message_id = m.id WHERE session_id = ?
"""
_NUMBERS = itertools.count(10**6)


class OpenCodeLog:
    host = "opencode"

    def __init__(self, home, *, now=time.time, cwd="/project", parent=None):
        self.id, self.now = f"ses_{uuid.uuid4().hex}", now
        self.path = home / ".local/share/opencode/opencode.db"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript(SCHEMA)
        row = (self.id, parent, cwd, "New session - 2026", None, self.time, self.time)
        self.run("INSERT INTO session VALUES (?, ?, ?, ?, ?, ?, ?)", *row)

    @property
    def time(self):
        return int(self.now() * 1000) + 1

    def run(self, sql, *values):
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute(sql, values)

    def message(self, role, *parts, fills=None, **fields):
        name, data = fills or f"msg_{next(_NUMBERS)}", json.dumps({"role": role, **fields})
        upsert = "INSERT INTO message VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET data = ?4"
        self.run(upsert, name, self.id, self.time, data)
        for part in parts:
            part = {"type": "text", "text": part} if isinstance(part, str) else part
            self.run("INSERT INTO part VALUES (?, ?, ?)", next(_NUMBERS), name, json.dumps(part))
        return name

    def ask(self, *parts):
        self.prompt = self.message("user", *parts, summary={"diffs": []})

    def begin_answer(self):
        return self.message("assistant", time={"created": self.time})

    def answer(self, *parts, finish="stop", row=None, **fields):
        row = row or self.begin_answer()
        self.message("assistant", *parts, fills=row, time={"created": self.time})
        fields |= {"modelID": "mock-model", "providerID": "mock", "finish": finish}
        self.message("assistant", fills=row, time={"completed": self.time}, **fields)

    def narrate(self, text, tool="read"):
        self.answer(text, {"type": "tool", "tool": tool, "state": "OUTPUT"}, finish="tool-calls")

    def interrupt(self):
        self.answer("Half an", finish=None, error={"name": "MessageAbortedError"})

    def turn(self, question, answer=None):
        self.ask(question)
        self.answer(answer or f"The answer to {question}")

    def babble(self):
        self.run("INSERT INTO session_message (session_id, type) VALUES (?, 'assistant')", self.id)


class OpenCode2Log(OpenCodeLog):
    """With `upgrading`, it copies that conversation of version 1, and goes on with it."""

    def __init__(self, home, *, now=time.time, cwd="/project", parent=None, upgrading=None):
        self.id, self.now = upgrading.id if upgrading else f"ses_{uuid.uuid4().hex}", now
        self.path = home / ".local/share/opencode/opencode.db"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript(SCHEMA_2)
        if upgrading:
            self.run("INSERT INTO session_v2 SELECT * FROM session WHERE id = ?", self.id)
            self.run(_COPY, self.id)
        else:
            row = (self.id, parent, cwd, None, None, self.time, self.time)
            self.run("INSERT INTO session_v2 VALUES (?, ?, ?, ?, ?, ?, ?)", *row)

    def message(self, kind, fills=None, **fields):
        name = fills or f"msg_{next(_NUMBERS)}"
        upsert = """
            INSERT INTO session_message VALUES (?1, ?2, ?3, ?4, ?5, ?6)
            ON CONFLICT DO UPDATE SET data = ?6
        """
        self.run(upsert, self.id, kind, name, next(_NUMBERS), self.time, json.dumps(fields))
        return name

    def ask(self, text, **fields):
        self.prompt = self.message("user", text=text, **fields)

    def begin_answer(self):
        return self.message("assistant", time={"created": self.time}, content=[])

    def answer(self, *parts, finish="stop", row=None, **fields):
        content = [{"type": "reasoning", "text": "THOUGHTS"}]
        content += [{"type": "text", "text": p} if isinstance(p, str) else p for p in parts]
        fields |= {"model": {"id": "mock-model", "providerID": "mock"}, "finish": finish}
        self.message("assistant", row, time={"completed": self.time}, content=content, **fields)

    def narrate(self, text, tool="read"):
        self.answer(text, {"type": "tool", "name": tool, "state": "OUTPUT"}, finish="tool-calls")

    def interrupt(self):
        self.answer("Half an", finish="error", error={"type": "aborted"})
        self.message("idle", outcome="interrupted")

    def babble(self):
        self.message("of-a-later-version")
