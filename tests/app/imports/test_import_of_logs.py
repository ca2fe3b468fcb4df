"""`study-note import`."""

import json
import os
import signal
import subprocess

import pytest

from kit.dsh import DshLog
from kit.model import Hold, Refuse
from kit.systems import only_posix
from kit.world import PROGRAM, cli, files_under


@pytest.fixture
def old(idle):
    chat = idle.conversation()
    for question in ("One?", "thanks", "Two?", "Three?"):
        chat.turn(question)
    return chat


def test_it_says_what_it_costs_and_asks(idle, old):
    before = files_under(idle.home)
    dry = cli("import", ".dsh", "--dry-run")
    assert f"3 requests to note-model at 127.0.0.1:{idle.model.port}" in dry.stdout
    assert files_under(idle.home) == before
    for answer in ("n\n", ""):
        assert cli("import", ".dsh", input=answer).returncode == 1
    assert not idle.model.everything
    assert cli("import", ".dsh", input="y\n").returncode == 0
    assert old.titles == ["One", "Two", "Three"]


def test_a_second_run_adds_nothing_not_even_a_deleted_section(idle, old):
    cli("import", old.log.path, "--yes")
    old.edit(lambda text: text[: old.sections[2].start])
    again = cli("import", ".dsh", "--yes", "--json")
    assert (json.loads(again.stdout)["turns"], len(idle.model.requests)) == (0, 3)
    assert not json.loads(cli("status", "--json").stdout)["conversations"]


def test_it_leaves_out_subagents_inherited_turns_and_what_followed_off(idle, old):
    DshLog.subagent(idle.home).turn("A task?")
    old.log.command("off")
    old.turn("Private?")
    fork = old.log.fork()
    fork.command("on")
    fork.turn("Forked?")
    switched = idle.conversation()
    cli("on", "--session", switched.name)
    cli("off", "--session", switched.name)
    switched.turn("Also private?")
    cli("import", ".dsh", "--yes")
    assert sorted(idle.model.questions) == ["Forked?", "One?", "Three?", "Two?"]


@pytest.mark.parametrize("stop", [pytest.param(signal.SIGINT, marks=only_posix), None])
def test_it_can_be_interrupted_and_resumed_beside_the_daemon(world, old, stop):
    world.model.will(world.model.default, hold := Hold())
    process = subprocess.Popen([*PROGRAM, "import", ".dsh", "--yes"])
    assert hold.reached.wait(60)
    process.send_signal(stop) if stop else process.kill()
    assert process.wait(30) != 0
    world.restart()
    assert cli("import", ".dsh", "--yes").returncode == 0
    assert world.model.questions == ["One?", "Two?", "Two?", "Three?"]


def import_that_ignores(name):
    """Start an import as `nohup` does, for HUP, or as a script's `&` does, for INT."""
    ignoring = ["sh", "-c", f'trap "" {name}; exec "$@"', "sh"]
    return subprocess.Popen([*ignoring, *PROGRAM, "import", ".dsh", "--yes"])


@only_posix
def test_kill_stops_it_in_the_background_of_a_script(idle, old, capfd):
    hold = idle.model.will(Hold())
    process = import_that_ignores("INT")
    assert hold.reached.wait(60)
    process.terminate()
    assert (process.wait(30), idle.model.questions) == (1, ["One?"])
    assert "Interrupted" in capfd.readouterr().err


@only_posix
def test_under_nohup_it_outlives_its_terminal(idle, old):
    hold = idle.model.will(Hold())
    process = import_that_ignores("HUP")
    assert hold.reached.wait(60)
    process.send_signal(signal.SIGHUP)
    hold.release.set()
    assert (process.wait(60), old.titles) == (0, ["One", "Two", "Three"])


def test_off_cancels_it(idle, old):
    hold = idle.model.will(Hold())
    process = subprocess.Popen([*PROGRAM, "import", ".dsh", "--yes"])
    assert hold.reached.wait(60)
    cli("off", "--session", old.name)
    assert process.wait(30) == 1
    assert (idle.notes, idle.model.questions) == ([], ["One?"])


def test_it_leaves_a_fifth_of_the_daily_limit_for_live_turns(world, old):
    world.configure(daily_request_limit=5)
    for number in range(5):
        old.turn(f"More {number}?")
    result = cli("import", ".dsh", "--yes")
    assert (result.returncode, len(world.model.requests)) == (1, 4)
    assert "daily_request_limit" in result.stderr
    world.recording().learn("Live?")


def test_a_failed_turn_or_a_bad_log_stops_nothing_else(idle, old):
    DshLog(idle.home, version=99)
    idle.model.will(Refuse(400))
    result = cli("import", ".dsh", "--yes")
    assert (result.returncode, old.titles) == (1, ["Two", "Three"])
    assert "format 99" in result.stderr
    cli("import", old.log.path, "--yes")
    assert "One" in old.titles


def test_it_needs_a_route_or_offline(idle, old):
    idle.configure(provider=None, model=None)
    refused = cli("import", ".dsh", "--yes")
    assert (refused.returncode, "--offline" in refused.stderr) == (1, True)
    assert cli("import", ".dsh", "--yes", "--offline").returncode == 0
    assert len(old.sections) == 3


@pytest.mark.parametrize("path", ["nowhere", "sn", "sn/config.toml"])
def test_something_that_is_no_log_is_named(idle, path):
    result = cli("import", path, "--yes")
    assert (result.returncode, os.path.normpath(path) in result.stderr) == (1, True)


def test_off_stops_a_conversation_that_is_still_waiting_its_turn(idle):
    chats = [idle.conversation(id=str(number)) for number in range(5)]
    for chat in chats:
        chat.turn(f"Why {chat.log.id}?")
    idle.model.default = hold = Hold()
    process = subprocess.Popen([*PROGRAM, "import", ".dsh", "--yes"])
    assert hold.reached.wait(60)
    cli("off", "--session", "dsh:4")
    hold.release.set()
    assert (process.wait(30), len(idle.notes), len(idle.model.requests)) == (1, 4, 4)


def test_another_vault_gets_its_own_notes_and_costs_this_one_nothing(idle, old):
    cli("import", ".dsh", "--yes")
    old.edit(lambda text: text[: old.sections[2].start])
    other = {"STUDY_NOTE_NOTES_DIR": str(idle.home / "other")}
    assert "3 written" in cli("import", ".dsh", "--yes", **other).stdout
    assert "Nothing new" in cli("import", ".dsh", "--yes").stdout


def test_a_topic_holds_for_new_notes_and_moves_those_already_made(idle, old):
    for topic in ("Linear Algebra", "maths"):
        assert cli("import", old.log.path, "--topic", topic, "--yes").returncode == 0
        assert old.path.parent.name == topic.replace(" ", "-")
        assert f"({old.path.parent.name}/" in idle.index
    assert cli("import", old.log.path, "--topic", "../x").returncode == 2


def test_an_offline_import_writes_what_recording_turn_by_turn_does(world):
    world.configure(provider="offline", model=None)
    chat = world.recording()
    for number in range(60):
        chat.turn(f"What is subject n{number}?", f"Subject n{number} is a thing. It has parts.")
        if number % 7 == 0:
            chat.turn("And why is that?", f"Because of reason {number}.")
    chat.ok("sync")
    recorded = chat.text
    elsewhere = {"STUDY_NOTE_HOME": "other", "STUDY_NOTE_NOTES_DIR": str(world.home / "imported")}
    assert cli("import", chat.log.path, "--offline", "--yes", **elsewhere).returncode == 0
    (imported,) = (world.home / "imported/inbox").iterdir()
    assert (imported.name, imported.read_text()) == (chat.path.name, recorded)
    assert (world.home / "imported/README.md").read_text() == world.index
    assert cli("undo", "--log", chat.log.path, **elsewhere).returncode == 0
    chat.ok("undo")
    assert imported.read_text() == chat.text != recorded
