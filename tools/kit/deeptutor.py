"""Writes a conversation database as DeepTutor does."""

import json
import os
import sqlite3
import time
import uuid
from contextlib import closing

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE sessions (id, title, updated_at, deleted_at);
CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, metadata_json,
    parent_message_id, created_at);
CREATE TABLE turns (id, session_id, status, created_at, finished_at, assistant_message_id);
CREATE TABLE turn_events (turn_id, seq, type, metadata_json);
"""


class DeepTutorLog:
    host = "deeptutor"

    def __init__(self, home, *, now=time.time):
        self.id, self.now = f"unified_1_{uuid.uuid4().hex[:8]}", now
        os.environ["DEEPTUTOR_HOME"] = str(home / "tutor")
        self.path = home / "tutor/data/user/chat_history.db"
        self.path.parent.mkdir(parents=True)
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript(SCHEMA)
        self.run("INSERT INTO sessions VALUES (?, 'A title', ?, NULL)", self.id, now())

    def run(self, sql, *values):
        with closing(sqlite3.connect(self.path)) as database, database:
            return database.execute(sql, values).lastrowid

    def message(self, role, text, meta=None, parent=None):
        values = (self.id, role, text, json.dumps(meta or {}), parent, self.now())
        return self.run("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?)", *values)

    def ask(self, text):
        self.prompt = self.message("user", text)
        self.start()

    def start(self):
        self.turn_id = uuid.uuid4().hex
        values = (self.turn_id, self.id, self.now())
        self.run("INSERT INTO turns VALUES (?, ?, 'running', ?, NULL, NULL)", *values)

    def answer(self, text, status="completed"):
        meta = {"model_turn": {"route": {"model": "mock-model"}}}
        reply = self.message("assistant", f"Let me look first.{text}", meta, self.prompt)
        result = json.dumps({"response": text})
        self.run("INSERT INTO turn_events VALUES (?, 1, 'result', ?)", self.turn_id, result)
        finish = (
            "UPDATE turns SET status = ?, finished_at = ?, assistant_message_id = ? WHERE id = ?"
        )
        self.run(finish, status, self.now(), reply, self.turn_id)

    def interrupt(self):
        self.answer("Half an", "cancelled")

    def turn(self, question, answer=None):
        self.ask(question)
        self.answer(answer or f"The answer to {question}")
