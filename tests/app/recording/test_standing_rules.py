"""Standing consent: a rule covers the conversations that begin in a folder, and no others."""

import json
import os
import time
from datetime import datetime

import pytest

from kit.claude_code import ClaudeLog
from kit.codex import CodexLog
from kit.cursor import CursorLog
from kit.dsh import DshLog
from kit.gemini_cli import GeminiCliLog
from kit.opencode import OpenCode2Log, OpenCodeLog
from kit.pi import PiLog
from kit.systems import only_windows
from kit.world import cli, until
from study_note.hosts.contracts.source import REQUEST_FOLDER

KINDS = [ClaudeLog, CodexLog, DshLog, GeminiCliLog, OpenCodeLog, OpenCode2Log, PiLog]
every_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.host)


@pytest.fixture
def course(home):
    (folder := home / "算法 course").mkdir()
    return folder


def always(*words):
    done = cli("always", *words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def begin(world, folder, kind=ClaudeLog, question=None, **options):
    today = {"day": datetime.now()} if kind is CodexLog else {}
    chat = world.conversation(kind, cwd=str(folder), **today, **options)
    if question:
        chat.turn(question)
    return chat


def hook(host, **event):
    done = cli("hook", host, input=json.dumps(event))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout or "{}")


def event_in(chat, folder, name, **fields):
    place = {"session_id": chat.log.id, "transcript_path": str(chat.log.path), "cwd": str(folder)}
    return hook(chat.log.host, hook_event_name=name, **place, **fields)


def recorded(world):
    return {each["id"] for each in world.send("status")["data"]["conversations"] if each["on"]}


@every_kind
def test_only_what_begins_there_afterwards_is_recorded(world, course, kind):
    earlier = begin(world, course, kind, "Before the rule?")
    always("on", course, "--topic", "Algorithms")
    earlier.turn("Still from before?")
    begin(world, f"{course}-private", kind, "A sibling?")
    begin(world, course.parent, kind, "Above?")
    begin(world, course / f"{REQUEST_FOLDER}x", kind, "Our own run?")
    covered = [begin(world, course, kind, "One?"), begin(world, course / "week 1", kind, "Two?")]
    until(lambda: len(world.notes) == 2)
    assert sorted(world.model.questions) == ["One?", "Two?"]
    assert {note.parent.name for note in world.notes} == {"Algorithms"}
    assert recorded(world) == {chat.name for chat in covered}
    assert f"through the rule for ~{os.sep}算法 course" in covered[0].ok("status")


@every_kind
def test_what_began_while_the_daemon_was_down_is_taken_up_unless_it_was_off(idle, course, kind):
    always("on", course)
    private = begin(idle, course, kind, "Private?")
    assert cli("off", "--session", private.name).returncode == 0
    begin(idle, course, kind, "One?")
    idle.start()
    until(lambda: idle.notes)
    assert idle.model.questions == ["One?"]


def test_a_log_that_says_only_later_where_it_is_is_looked_at_again(world, course):
    always("on", course)
    slow = begin(world, course)
    slow.log.write({"type": "permission-mode", "sessionId": slow.log.id})
    begin(world, course, question="One?")
    until(lambda: world.notes)
    slow.turn("Two?")
    until(lambda: slow.titles == ["Two"])


def test_a_blank_dsh_conversation_begins_with_its_first_turn(world, course):
    blank = begin(world, course, DshLog)
    always("on", course)
    blank.turn("One?")
    until(lambda: blank.titles == ["One"])


def test_subagents_and_old_conversations_in_new_files_are_not_covered(world, course):
    rewound = begin(world, course, CodexLog, "Old?")
    resumed = begin(world, course, GeminiCliLog, "Old?")
    always("on", course)
    rewound.log.begin(f"{rewound.log.id}_2", datetime.now(), cwd=str(course))
    rewound.turn("After a rewind?")
    begin(world, course, GeminiCliLog, id=resumed.log.id, minute="59")
    resumed.turn("After resuming?")
    begin(world, course, CodexLog, "Sub?", thread_source="subagent")
    begin(world, course, DshLog, "Sub?", origin="subagent")
    begin(world, course, OpenCodeLog, "Sub?", parent="ses_1")
    begin(world, course, GeminiCliLog, "Sub?", kind_of_chat="subagent")
    last = begin(world, course, PiLog, "One?")  # its host is looked at last
    until(lambda: world.notes)
    assert recorded(world) == {last.name}


def test_off_is_for_good_even_before_the_log_exists_and_after_a_lost_database(world, course):
    always("on", course)
    private = begin(world, course)
    private.ok("off")
    private.turn("Private?")
    always("on", course.parent, "--yes")
    world.restart()
    assert not private.status["on"]
    world.stop()
    for file in world.places.state.glob("recorder.db*"):
        file.unlink()
    world.start()
    begin(world, course, question="One?")
    until(lambda: world.notes)
    assert (world.model.questions, private.status["on"]) == (["One?"], False)


def test_always_off_stops_what_the_rule_began_and_not_what_the_person_did(world, course):
    always("on", course)
    by_rule, by_hand = begin(world, course, question="One?"), begin(world, course, question="Two?")
    until(lambda: len(world.notes) == 2)
    by_hand.ok("on")
    world.stop()
    by_rule.turn("Waiting?")
    assert "1 conversation" in always("off", course)
    always("on", course)
    world.start()
    by_rule.turn("Later?")
    by_hand.learn("Three?")
    assert (sorted(world.model.questions), recorded(world)) == (
        ["One?", "Three?", "Two?"],
        {by_hand.name},
    )


def test_the_nearest_rule_wins_and_a_rule_can_be_for_one_host(world, course, home):
    (deep := course / "graphs").mkdir()
    (home / "link").symlink_to(course)
    always("on", "link", "--topic", "wide", "--host", "pi")
    always("on", deep, "--topic", "narrow")
    begin(world, course, ClaudeLog, "Another host?")
    begin(world, deep, PiLog, "Deep?")
    begin(world, home / "link", PiLog, "Wide?")
    until(lambda: len(world.notes) == 2)
    assert [note.parent.name for note in world.notes] == ["narrow", "wide"]
    rules = json.loads(always("list", "--json"))
    assert [(rule["folder"], rule["host"]) for rule in rules] == [
        (str(deep), None),
        (str(course), "pi"),
    ]
    assert world.send("status")["data"]["rules"] == rules
    assert "still recorded, by the rule for" in always("off", deep)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["on", "nowhere"], "is not a folder"),
        (["on", "--host", "nobody"], "claude-code"),
        (["on", "--host", "deeptutor"], "do not begin in a folder"),
        (["on", "--topic", "../.."], "topic"),
        (["off", "/"], "There is no rule"),
        (["off", "算法 course/week"], "To end that"),
    ],
)
def test_a_mistake_changes_no_rule(idle, course, words, said):
    always("on", course)
    done = cli("always", *words)
    assert (done.returncode > 0, said in done.stderr) == (True, True), done.stderr
    assert len(json.loads(always("list", "--json"))) == 1


def test_from_inside_a_conversation_it_records_that_one_too_from_then_on(world, course):
    chat = begin(world, course, question="Before?")
    assert (
        "So is this one" in event_in(chat, course / "moved", "", command_args="always py")["reason"]
    )
    chat.learn("One?")
    assert (world.model.questions, chat.status["rule"]) == (["One?"], str(course))
    assert "Topic: py" in chat.ok("always", "list")
    assert "1 conversation" in chat.ok("always", "off")
    assert (recorded(world), json.loads(always("list", "--json"))) == (set(), [])


def test_from_inside_only_the_nearest_rule_ends(world, course):
    always("on", course.parent, "--yes")
    chat = begin(world, course, question="One?")
    chat.ok("always")
    assert "still recorded, by the rule for" in chat.ok("always", "off")
    assert [rule["folder"] for rule in json.loads(always("list", "--json"))] == [str(course.parent)]


def test_a_rule_whose_folder_was_moved_says_so(idle, course):
    always("on", course)
    course.rename("elsewhere")
    assert "That folder is gone" in always("list")
    assert "has ended" in always("off", course)


def test_a_covered_conversation_says_so_at_its_start(world, course):
    old = begin(world, course, question="Old?")
    assert event_in(begin(world, course), course, "SessionStart", source="startup") == {}
    always("on", course)
    new = begin(world, course)
    said = event_in(new, course, "SessionStart", source="clear")
    assert list(said) == ["systemMessage"]  # which no model sees
    assert "is recording this conversation" in said["systemMessage"]
    assert event_in(old, course, "SessionStart", source="resume") == {}
    assert event_in(begin(world, "/"), "/", "SessionStart", source="startup") == {}
    codex = begin(world, course, CodexLog)
    greetings = [event_in(codex, course, "UserPromptSubmit", prompt="Hi?") for _ in range(2)]
    assert [bool(each) for each in greetings] == [True, False]


@pytest.mark.parametrize("kind", [ClaudeLog, GeminiCliLog, PiLog], ids=lambda kind: kind.host)
def test_without_a_rule_a_cleared_recording_says_once_that_it_has_stopped(world, course, kind):
    chat, notices = begin(world, course, kind), []
    chat.ok("on")
    for _ in range(2):
        assert event_in(chat, course, "SessionEnd", reason="clear") == {}
        chat = begin(world, course, kind)
        notices.append(event_in(chat, course, "SessionStart", source="clear"))
    assert ("has stopped recording" in notices[0]["systemMessage"], notices[1]) == (True, {})


def test_cursor_is_covered_through_its_hook(world, course):
    def prompt(chat):
        event = {"conversation_id": chat.log.id, "workspace_roots": [str(course)]}
        return hook("cursor", prompt="One?", transcript_path=None, **event)

    old = world.conversation(lambda home, now: CursorLog(home, now=lambda: time.time() - 120))
    old.turn("Old?")
    always("on", course)
    new = world.conversation(CursorLog)
    assert (prompt(old), prompt(new)["continue"]) == ({}, True)
    new.turn("One?")
    until(lambda: new.titles == ["One"])
    assert recorded(world) == {new.name}


def test_a_rules_conversation_whose_log_was_deleted_goes_quietly(world, course):
    always("on", course)
    chat = begin(world, course, question="One?")
    until(lambda: world.notes and not chat.status["waiting"])
    world.clock.advance(30 * 86400)
    chat.log.path.unlink()
    until(lambda: not recorded(world))
    assert chat.problems == ""


def test_a_rule_whose_folder_has_become_a_link_can_be_ended(idle, course):
    always("on", course)
    course.symlink_to(course.rename(course.with_name("moved")))
    assert "folder is gone" in always("list")
    always("off", course)
    assert json.loads(always("list", "--json")) == []


def test_a_rule_made_on_a_slow_clock_takes_no_earlier_conversation(idle, course):
    idle.clock.advance(7200)  # so the command's own clock is two hours behind the log's
    earlier = begin(idle, course, question="Before the rule?")
    always("on", course)
    idle.start()
    later = begin(idle, course, question="After the rule?")
    until(lambda: later.titles)
    assert (earlier.status["on"], idle.model.questions) == (False, ["After the rule?"])


@pytest.mark.parametrize("folder", ["~", "/", ".."])
def test_a_rule_for_everything_asks_first(world, folder):
    assert "private ones too" in cli("always", "on", folder, input="n\n").stderr
    assert [cli("always", "on", typed).returncode for typed in (folder, "")] == [1, 2]
    assert "in a terminal" in begin(world, world.home, question="Here?").refused("always")
    assert json.loads(always("list", "--json")) == []
    always("on", folder, "--yes")
    assert len(json.loads(always("list", "--json"))) == 1


@pytest.mark.parametrize("kind", [ClaudeLog, DshLog], ids=lambda kind: kind.host)
def test_an_off_that_only_the_log_shows_stops_this_computer_too(world, course, kind):
    always("on", course)
    chat = begin(world, course, kind, "Before it?")
    until(lambda: chat.titles)
    chat.log.command("off")
    until(lambda: not chat.status["on"])
    chat.turn("After it?")
    assert "Nothing new" in cli("import", chat.log.path, "--yes").stdout
    chat.ok("on")
    chat.learn("After my own on?")
    assert world.model.questions == ["Before it?", "After my own on?"]


@only_windows
def test_a_rule_holds_for_any_spelling_of_its_folder_and_for_no_other_drive(world, course):
    always("on", str(course).upper())
    begin(world, "Q:" + str(course)[2:], ClaudeLog, "Another drive?")
    begin(world, course.as_posix().lower(), PiLog, "Slashes?")
    begin(world, rf"\\?\{course}", CodexLog, "The long form?")
    until(lambda: len(world.notes) == 2)
    assert sorted(world.model.questions) == ["Slashes?", "The long form?"]
    always("off", str(course).lower())
    assert json.loads(always("list", "--json")) == []


@only_windows
def test_a_rule_for_a_drive_that_does_not_hold_the_home_asks_too(idle):
    others = (f"{letter}:\\" for letter in "CDZ" if f"{letter}:" != idle.home.drive.upper())
    if not (drive := next(filter(os.path.isdir, others), None)):
        pytest.skip("needs a second drive")
    assert "private ones too" in cli("always", "on", drive, input="n\n").stderr
    assert json.loads(always("list", "--json")) == []
