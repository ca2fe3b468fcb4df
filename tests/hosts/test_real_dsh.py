"""The real dsh, its bridge and the real daemon, against a loopback model."""

import json
import signal

from kit.model import HANG_UP, Hold, Refuse
from kit.systems import only_posix
from kit.world import cli, until
from study_note.hosts.reading.jsonl import leading_records

pytestmark = only_posix  # `test_windows_builds` has dsh for Windows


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
