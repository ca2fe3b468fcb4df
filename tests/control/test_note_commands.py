"""The /note commands, over the socket and in a terminal."""

import json
import os
import signal
import subprocess
import threading
import time

import pytest

import study_note
from kit.bridge import Peer
from kit.dsh import DshLog
from kit.model import Hold, Refuse
from kit.systems import only_posix
from kit.world import Chat, cli, files_under, until


def test_on_names_the_model_and_shortens_paths(world):
    text = world.conversation().ok("on", "python")
    assert "note-model at 127.0.0.1" in text
    assert os.path.normpath("~/study-notes/python") in text
    assert "fork" in text


def test_a_subagent_is_refused(world):
    chat = Chat(world, DshLog.subagent(world.home))
    chat.turn("A task?")
    assert "subagent" in chat.refused("on")
    assert "subagent" in chat.refused("last")


def test_status_says_when_and_through_what_consent_was_given(world):
    chat = world.conversation()
    chat.ok("on", via="dsh")
    chat.learn("What is it?", "Private words.")
    text = chat.ok("")
    assert "through dsh" in text
    assert "1/300 requests, 100 tokens in, 20 out" in text
    assert "Private words" not in text
    assert str(world.home) not in text


@pytest.mark.parametrize("words", ["frobnicate", "last 0", "last x", "topic", "undo 2", "sync now"])
def test_a_mistyped_command_says_how_to_type_it(chat, words):
    reply = chat.say(*words.split(" ", 1))
    code = {"last": "last.bad_number", "topic": "topic.not_named"}.get(words.split()[0])
    assert reply["data"] == {"error": "usage", "code": code or "command.usage"}
    assert "/note" in reply["text"]


def test_off_cancels_the_request_and_says_how_to_keep_the_turns(world, chat):
    hold = world.model.will(Hold())
    chat.turn("One?")
    assert hold.reached.wait(30)
    chat.turn("ok")
    chat.turn("Two?", "Unsent words.")
    assert "/note last 2" in chat.ok("off")
    assert hold.hung_up.wait(30)
    assert not world.notes
    world.clock.advance(2)
    chat.ok("last", "2")
    assert chat.titles == ["One", "Two"]
    assert not chat.status["on"]


def test_off_wins_over_an_on_that_was_sent_before_it(world):
    chat, sent_at = world.conversation(), time.time()
    chat.ok("off")
    chat.refused("on", sent_at=sent_at)
    assert not chat.status["on"]


def test_an_on_that_waited_in_a_frozen_daemons_socket_is_refused(world):
    assert "too late" in world.conversation().refused("on", sent_at=time.time() - 60)


def test_once_off_has_answered_nothing_is_sent_or_written(world):
    for requests in range(1, 9):
        chat, seen = world.recording(), len(world.model.requests)
        for number in range(20):
            chat.turn(f"Question {number}?")
        until(lambda target=seen + requests: len(world.model.requests) >= target)
        chat.ok("off")
        before = files_under(world.vault)
        assert chat.status["waiting"] == 0
        world.restart()
        assert files_under(world.vault) == before


@only_posix
def test_off_holds_when_the_daemon_is_frozen(idle):
    process, hold = idle.spawn(), idle.model.will(Hold())
    chat = idle.recording()
    chat.turn("One?")
    chat.turn("Two?")
    assert hold.reached.wait(60)
    process.send_signal(signal.SIGSTOP)
    result = cli("off", "--log", chat.log.path)
    assert (result.returncode, "may finish" in result.stdout) == (0, True)
    hold.release.set()
    process.send_signal(signal.SIGCONT)
    until(lambda: chat.status["waiting"] == 0)
    assert (idle.notes, idle.model.questions) == ([], ["One?"])


def test_off_holds_when_the_daemon_is_down_and_the_settings_are_broken(world, chat):
    world.stop()
    chat.turn("One?")
    world.configure(timeout_ms=-1)
    assert cli("off", "--session", chat.name).returncode == 0
    world.configure(timeout_ms=None)
    world.start()
    assert not chat.status["on"]
    assert "/note last 1" in chat.problems
    assert not world.model.requests


def test_sync_needs_recording_on(world):
    assert "/note on" in world.conversation().refused("sync")


def test_in_a_conversation_no_command_waits_for_the_model(world, chat):
    hold = world.model.will(Hold())
    chat.turn("One?")
    assert "1 turn" in chat.ok("sync", wait=False)
    assert hold.reached.wait(30)
    chat.ok("topic", "maths", wait=False)
    hold.release.set()
    until(lambda: chat.path)
    assert chat.path.parent.name == "maths"


@pytest.mark.parametrize(
    ("typed", "folder"),
    [
        ("Linear Algebra", "Linear-Algebra"),
        ("C++", "Cpp"),
        ("Node.js", "Node-js"),
        ("线性代数",) * 2,
    ],
)
def test_topic_moves_the_note_and_updates_the_index(world, chat, typed, folder):
    chat.learn("One?")
    chat.ok("topic", typed)
    assert chat.path.parent == world.vault / folder
    assert f"## {folder}" in world.index
    assert "inbox" not in world.index


@pytest.mark.parametrize("topic", ["../out", "/etc", "a/b", ".git", "x" * 65, "!!!"])
def test_a_bad_topic_changes_no_switch(world, chat, topic):
    assert "Try:" in chat.refused("topic", topic)
    assert chat.status["on"]
    other = world.conversation()
    other.refused("on", topic)
    assert not other.status["on"]


def test_last_takes_what_the_note_lacks_and_the_model_may_not_skip(world):
    chat = world.conversation()
    for question in ("One?", "Two?", "Three?"):
        chat.turn(question)
    world.clock.advance(1)
    world.model.will({"action": "skip"})
    chat.ok("last")
    chat.ok("last", "2")
    assert "Nothing to add" in chat.ok("last", "2")
    assert world.model.questions == ["Three?", "Three?", "Two?"]
    assert sorted(chat.titles) == ["Three", "Two"]


def test_last_waits_for_an_open_turn_even_across_a_restart(world):
    chat = world.conversation()
    chat.turn("One?")
    chat.log.ask("Two?")
    world.clock.advance(1)
    assert "once the answer ends" in chat.ok("last", wait=False)
    world.restart()
    chat.log.answer("Now.")
    world.until(lambda: chat.titles == ["Two"])


def test_repeating_last_retries_it(world):
    chat = world.conversation()
    chat.turn("One?")
    world.clock.advance(1)
    world.model.will(Refuse(400))
    chat.refused("last")
    chat.ok("last")
    assert chat.titles == ["One"]


def test_an_older_turn_only_supplements(world):
    chat = world.conversation()
    chat.turn("And earlier?")
    world.clock.advance(1)
    chat.ok("on")
    chat.learn("Now?")
    world.clock.advance(1)
    chat.ok("last", "2")
    assert chat.titles == ["Now", "And earlier"]
    assert chat.sections[1].supplements == chat.sections[0].id


def test_undo_steps_back_and_the_turn_stays_out_until_last(world, chat):
    chat.learn("One?")
    first = chat.text
    chat.learn("And then?")
    chat.learn("Two?")
    chat.ok("undo")
    chat.ok("undo")
    assert chat.text == first
    assert "About One?" in world.index
    world.restart()
    chat.ok("sync")
    assert chat.text == first
    world.clock.advance(1)
    chat.ok("last")
    assert chat.titles == ["One", "Two"]


def test_undo_leaves_an_edited_section_alone(chat):
    chat.refused("undo")
    chat.learn("One?")
    chat.edit(lambda text: text.replace("The answer", "My answer"))
    assert "edited" in chat.refused("undo")
    assert "My answer" in chat.text


def test_a_deleted_note_is_an_error_until_new_and_on(world, chat):
    chat.learn("One?")
    assert "still exists" in chat.refused("new")
    assert chat.status["on"]
    chat.path.unlink()
    chat.turn("Two?")
    assert "/note new" in chat.refused("sync")
    chat.ok("new")
    assert not chat.status["on"]
    assert "One" not in world.index
    world.clock.advance(1)
    chat.ok("on")
    chat.learn("Three?")
    assert chat.titles == ["Three"]


def test_every_word_works_in_a_terminal_with_no_daemon(idle):
    chat = idle.conversation()
    named = ("--session", chat.name[:20])
    assert "study-note run" in cli("on", "Linear", "Algebra", *named).stdout
    chat.turn("One?")
    assert cli("sync", *named).returncode == 0
    assert chat.path.parent.name == "Linear-Algebra"
    (idle.vault / "README.md").unlink()
    assert json.loads(cli("reindex", "--json").stdout)["notes"] == 1
    assert "One" in idle.index
    status = json.loads(cli("status", "--json").stdout)
    assert (status["running"], status["conversations"][0]["via"]) == (False, "terminal")


def test_exit_codes(world, chat):
    world.model.will(Refuse(400))
    world.configure(debounce_ms=600_000)
    chat.turn("One?")
    assert cli("sync", "--log", chat.log.path).returncode == 1
    assert cli("sync", "--log", chat.log.path).returncode == 0
    assert cli("on").returncode == 2
    assert cli("on", "--session", "nonsense:1").returncode == 2
    assert cli("on", "--session", "dsh:nobody").returncode == 1
    assert json.loads(cli("status", "--json").stdout)["running"] is True


def test_forget_lists_asks_and_erases_one_conversation(world, chat):
    other = world.recording()
    other.learn("Kept?")
    chat.learn("Embarrassing?")
    chat.learn("And worse?")
    world.model.will(Refuse(400))
    chat.turn("Embarrassing and failed?")
    until(lambda: chat.status["failed"])

    declined = cli("forget", "--session", chat.name, input="n\n")
    assert (declined.returncode, declined.stdout.count(f"requests{os.sep}")) == (1, 3)
    assert cli("forget", "--session", chat.name, input="y\n").returncode == 0
    assert not world.holds("Embarrassing and failed")
    assert not [name for name in world.holds("Embarrassing") if ".study-note" in name]
    assert (chat.status["on"], len(world.audits), len(world.notes)) == (False, 1, 2)

    chat.log.path.unlink()
    assert cli("forget", "--session", chat.name, "--note", "--yes").returncode == 0
    assert not world.holds("Embarrassing") + world.holds("And worse")
    assert world.notes == [other.path]


def test_the_python_api(world):
    chat = world.conversation()
    chat.turn("One?", "Yes.")
    assert [turn["answer"] for turn in study_note.read_turns(str(chat.log.path))] == ["Yes."]
    assert study_note.call("on", session=chat.name)["ok"]
    world.stop()
    with pytest.raises(study_note.StudyNoteError, match="not running"):
        study_note.call("status")


def test_on_and_off_from_many_threads_end_off(world):
    chat = world.conversation()
    racers = [threading.Thread(target=chat.say, args=[word]) for word in ["on", "off"] * 10]
    for racer in racers:
        racer.start()
    until(lambda: not any(racer.is_alive() for racer in racers))
    chat.ok("off")
    assert not chat.status["on"]


def test_the_demo_records_a_conversation_and_stays_in_its_folder(home):
    result = cli("demo", "here", STUDY_NOTE_PROVIDER="openai")
    assert result.returncode == 0, result.stderr
    notes = [path.read_text() for path in (home / "here/notes").glob("[!._]*/*.md")]
    assert len(notes) == 4 and all("- Q: " in note for note in notes)
    assert any("✎ Corrected" in note for note in notes) and not any("⚠" in note for note in notes)
    assert "recorded" in result.stdout
    command = result.stdout.strip().split("\n")[-1].replace(" web", " review")
    assert (
        "to go"
        in subprocess.run(command, shell=True, input="q\n", capture_output=True, text=True).stdout
    )
    assert "already" in cli("demo", "here").stderr
    assert [path.name for path in home.iterdir()] == ["here"]


def test_an_off_that_was_sent_before_an_on_does_not_undo_it(world):
    chat, sent_at = world.conversation(), time.time()
    chat.ok("on")
    late = Peer(world)
    late.send(version=1, command="off", host="dsh", session=chat.log.id, sent_at=sent_at)
    assert late.receive()["ok"]
    assert chat.status["on"]


def test_off_finds_a_conversation_whose_log_has_moved(chat):
    chat.log.path.unlink()
    assert cli("off", "--log", chat.log.path).returncode == 0
    assert not chat.status["on"]


def test_last_outlives_a_skip_that_was_already_under_way(world, chat):
    hold = world.model.will(Hold({"action": "skip"}))
    chat.turn("One?")
    assert hold.reached.wait(30)
    world.clock.advance(1)
    chat.ok("last", wait=False)
    hold.release.set()
    until(lambda: chat.titles == ["One"])


def test_off_counts_the_turns_that_followed_a_dropped_last(world):
    chat = world.conversation()
    chat.turn("One?")
    world.model.will(Refuse(400))
    until(lambda: time.time() > chat.log.records[-1]["time"] / 1000)
    assert "retry with /note last" in chat.refused("last")
    chat.turn("Two?")
    chat.ok("status")
    assert "/note last 2" in chat.ok("off")


def test_last_with_nothing_to_add_still_counts_a_failed_turn(world, chat):
    world.model.will(Refuse(400))
    chat.turn("Refused?")
    until(lambda: chat.status["failed"])
    chat.turn("Kept?")
    until(lambda: chat.titles == ["Kept"] and not chat.status["waiting"])
    assert chat.say("last")["data"] == {"waiting": 0, "failed": 1}


def test_status_names_the_latest_few_but_counts_all_and_misses_no_trouble(world):
    first, *others = (world.recording() for _ in range(12))
    first.learn("What is a closure?")
    first.log.path.unlink()
    until(lambda: first.problems)
    said = cli("status").stdout
    assert "12 conversations" in said and said.count(", through ") == 10 and first.name in said
    assert len(json.loads(cli("status", "--json").stdout)["conversations"]) == 12
    others[0].ok("off")
    assert "11 conversations" in cli("status").stdout
