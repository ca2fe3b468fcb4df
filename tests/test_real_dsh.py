"""The real dsh, its bridge and the real daemon, against a loopback model."""

import json
import os
import re
import signal
import socket
import subprocess
import urllib.request
import uuid

import pytest

from kit.model import HANG_UP, Hold, Refuse
from kit.world import cli, until
from study_note.app.turns import turns_in
from study_note.hosts.jsonl import leading_records
from study_note.hosts.registry import Hosts


class RealDsh:
    def __init__(self, program, world):
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        self.home, output = world.home, world.home / f"dsh-{self.port}.log"
        environment = os.environ | {
            "DSH_HOME": str(world.home / ".dsh"),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_API_KEY": "dsh-own-key",
            "DEEPSEEK_BASE_URL": world.model.url,
        }
        command = [program, "--profile", "web", "--no-open", "--port", str(self.port)]
        with output.open("w") as file:
            self.process = subprocess.Popen(
                command, env=environment, stdout=file, stderr=file, start_new_session=True
            )
        self._output = output

    def sign_in(self):
        url = until(lambda: re.search(r"dsh web: (\S+)", self._output.read_text()), seconds=90)[1]
        self.browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        self.browser.open(url).close()
        return self

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def call(self, method, **args):
        body = {"type": "client-request", "rpcId": uuid.uuid4().hex, "method": method}
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.port}/api/{method}",
            json.dumps(body | {"payload": {"args": args}}).encode(),
            {"content-type": "application/json"},
        )
        with self.browser.open(request) as response:
            result = json.load(response)["result"]
        assert result["ok"], result
        return result.get("value")

    def create(self):
        return self.call("session/create", request={"cwd": str(self.home)})["sessionId"]

    def note(self, session, words):
        line = f"/note {words}"
        return self.call("commands/execute", agentId=session, line=line, submittedAttachments=[])[
            "result"
        ]

    def ask(self, session, question):
        content = [{"type": "text", "text": question}]
        request = {"requestId": uuid.uuid4().hex, "sessionId": session, "mode": "queue"}
        self.call("session/prompt", request=request | {"content": content})
        until(lambda: question in [turn.question for turn in turns_in(self.log(session))])

    def log(self, session):
        return Hosts().resolve(f"dsh:{session}", None).path


@pytest.fixture
def start_dsh(idle, installed):
    program, started = installed("dsh/bin/dsh"), []
    idle.configure(provider=None, model=None)
    assert cli("setup", "dsh", "--yes").returncode == 0

    def start():
        started.append(RealDsh(program, idle))
        return started[-1].sign_in()

    yield start
    for dsh in started:
        dsh.kill()


def test_a_conversation_becomes_a_note_with_no_key_of_ours(idle, start_dsh):
    model = idle.model
    model.answers = {
        "What is a closure?": "A function with its environment.",
        "And why use one?": "To keep state private.",
        "Something private?": "A private answer.",
    }
    idle.spawn()
    dsh = start_dsh()
    session = dsh.create()
    reply = dsh.note(session, "on python")
    assert (reply["kind"], "~/study-notes/python" in reply["text"]) == ("success", True)
    dsh.ask(session, "What is a closure?")
    dsh.ask(session, "And why use one?")
    until(lambda: "About And why use one?" in idle.index)
    assert "2/300 requests, 200 tokens in, 40 out" in dsh.note(session, "")["text"]
    assert dsh.note(session, "off") == {"kind": "success", "text": "Recording is off."}
    dsh.ask(session, "Something private?")
    assert dsh.note(session, "sync")["kind"] == "error"

    (note,) = idle.notes
    assert note.parent.name == "python"
    assert note.read_text().count("\n## ") == 1
    assert "To keep state private." in note.read_text()
    assert [audit["outcome"] for audit in idle.audits] == ["create", "update"]
    for audit, sent in zip(idle.audits, model.requests, strict=True):
        assert [audit["messages"][0]["content"]] == sent.texts
        assert sent.headers["x-api-key"] == "dsh-own-key"
        assert sent.body["thinking"] == {"type": "disabled"}
        assert "dsh_session_log" not in sent.body
    assert not idle.holds("private?") + idle.holds("dsh-own-key")
    history = [seen.body for seen in model.everything if not seen.is_ours]
    history += leading_records(dsh.log(session), limit=1 << 30)
    assert "pinned_topic" not in json.dumps(history)
    assert "mcp__study-note__next_question" in json.dumps(history)
    assert "study-note-quiz" in json.dumps(history)


def test_only_a_request_that_never_left_is_free(idle, start_dsh):
    idle.configure(debounce_ms=600_000)
    idle.spawn()
    dsh = start_dsh()
    session = dsh.create()
    dsh.note(session, "on")
    dsh.ask(session, "One?")
    idle.model.__exit__()
    assert "cannot reach" in cli("sync", "--session", session).stderr
    assert not idle.audits
    idle.model.will(HANG_UP)
    idle.model.__enter__()
    assert cli("sync", "--session", session).returncode == 0
    assert len(idle.audits) == len(idle.model.requests) == 2


def test_several_dsh_share_the_daemon_and_either_side_can_restart(idle, start_dsh):
    first = start_dsh()
    session = first.create()
    assert "study-note run" in first.note(session, "on")["text"]
    idle.spawn()
    assert first.note(session, "on")["kind"] == "success"
    idle.stop()
    first.ask(session, "Asked while the daemon was down?")
    idle.model.will(Refuse(429), hold := Hold())
    idle.spawn()
    assert hold.reached.wait(60)

    second = start_dsh()
    other = second.create()
    second.note(other, "on")
    first.kill()
    second.ask(other, "Asked in the second?")
    until(lambda: len(idle.notes) == 2)

    unrecorded = second.create()
    second.note(unrecorded, "status")
    second.ask(unrecorded, "Imported through the bridge?")
    assert cli("import", second.log(unrecorded), "--yes").returncode == 0
    assert len(idle.notes) == 3

    idle.process.send_signal(signal.SIGSTOP)
    assert "may finish" in second.note(other, "off")["text"]
    idle.stop()
    assert "Recording: off" in cli("status", "--session", f"dsh:{other}").stdout
