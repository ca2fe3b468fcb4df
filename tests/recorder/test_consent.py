"""Consent holds whatever the clock does, and wherever `off` is typed."""

import time

import pytest

import study_note
from kit.claude_code import ClaudeLog
from kit.codex import CodexLog
from kit.deeptutor import DeepTutorLog
from kit.dsh import DshLog
from kit.model import Refuse
from kit.world import cli, until

KINDS = [DshLog, ClaudeLog, CodexLog, DeepTutorLog]


@pytest.mark.parametrize("kind", KINDS)
def test_turns_count_and_keep_their_order_after_the_clock_is_set_back(world, kind):
    world.configure(debounce_ms=600_000)
    chat = world.conversation(kind)
    chat.turn("Private?")
    world.clock.advance(1)
    chat.ok("on")
    chat.turn("One?")
    world.clock.advance(-120)
    chat.turn("And then?")
    chat.ok("sync")
    world.restart()
    chat.learn("Two?")
    assert world.model.questions == ["One?", "And then?", "Two?"]
    assert chat.titles == ["And then", "Two"]


def test_a_log_that_begins_after_on_shows_where_on_was_typed(world):
    chat = world.conversation(ClaudeLog)
    chat.turn("Inherited?")
    inherited = chat.log.path.read_bytes()
    chat.log.path.unlink()
    world.clock.advance(1)
    reply = chat.ok("on")
    chat.log.path.write_bytes(inherited)
    chat.log.record("system", subtype="informational", content=reply)
    world.clock.advance(-120)
    chat.learn("One?")
    assert world.model.questions == ["One?"]


@pytest.mark.parametrize("word", ["on", "last"])
def test_an_off_from_before_the_clock_was_set_back_locks_nothing_out(world, chat, word):
    chat.ok("off", sent_at=time.time() + 120)
    chat.turn("One?")
    chat.ok(word)


@pytest.mark.parametrize("kind", KINDS)
def test_last_finds_the_turn_from_before_the_clock_was_set_back(world, kind):
    chat = world.conversation(kind)
    chat.turn("One?")
    world.clock.advance(-120)
    chat.ok("last")
    assert chat.titles == ["One"]


def test_a_wait_that_began_while_the_clock_was_far_ahead_ends(world, chat):
    chat.learn("Before?")
    world.clock.advance(10**8)
    world.model.will(Refuse(503, headers={"retry-after": "900"}))
    chat.turn("One?")
    until(lambda: "503" in chat.problems)
    world.clock.advance(-(10**8))
    until(lambda: chat.titles == ["Before", "One"])


def test_undo_takes_the_latest_change_after_the_clock_is_set_back(world, chat, monkeypatch):
    chat.learn("One?")
    real_time = time.time
    monkeypatch.setattr(time, "time", lambda: real_time() - 120)
    chat.turn("Two?")
    chat.ok("sync")
    chat.ok("undo")
    assert chat.titles == ["One"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("case", ["daemon", "no daemon", "clock set back"])
def test_an_import_leaves_out_what_followed_off_though_it_was_never_on(idle, kind, case):
    chat = idle.conversation(kind)
    idle.clock.advance(-1)
    chat.turn("One?")
    idle.clock.advance(1)
    if case != "no daemon":
        idle.start()
    off = cli("off", "--log", chat.log.path)
    assert (off.returncode, off.stdout) == (0, "Recording is off.\n")
    idle.clock.advance(-120 if case == "clock set back" else 0)
    chat.turn("Private?")
    assert cli("import", chat.log.path, "--yes").returncode == 0
    assert idle.model.questions == ["One?"]
    assert "database" not in cli("status").stdout


@pytest.mark.parametrize("daemon_runs", [True, False])
@pytest.mark.parametrize("name", ["session", "log"])
def test_the_python_api_switches_off_when_the_log_is_gone(world, chat, name, daemon_runs):
    chat.log.path.unlink()
    if not daemon_runs:
        world.stop()
    address = {"session": chat.name, "log": str(chat.log.path)}[name]
    assert study_note.call("off", **{name: address})["ok"]
    assert not list(world.places.consent.glob("*.on"))


def test_the_python_api_looks_in_a_configured_home(world):
    log = DshLog(world.home / "elsewhere")
    world.configure('[hosts.dsh]\nhome = "~/elsewhere/.dsh"\n')
    assert study_note.call("on", session=f"dsh:{log.id}")["ok"]


def test_last_in_a_cleared_conversation_says_where_the_earlier_turns_are(world):
    chat = world.conversation(ClaudeLog)
    chat.log.ask("<command-name>/clear</command-name>")
    assert "A cleared conversation is a new one" in chat.refused("last")
