"""Which turns cost a request, what goes with them, and picking one by hand."""

import json

import pytest

from kit.claude_code import ClaudeLog
from kit.model import Hold
from kit.world import cli, files_under, until
from study_note.domain.values import Turn
from study_note.drafting.chores import is_chore

CHORE = "Rename tmp to total.", "Renamed it in 4 places. All 31 tests pass."
SUM = "A train does 180 km in 3 hours. How fast?", "60 km/h."
SKIP = {"action": "skip"}


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        CHORE,
        ("can you push it?", "Pushed to `origin/main`."),
        ("提交代码", "已提交，共 3 个文件。"),
        ("which file has the router", "`app/router.ts`."),
        ("add a footer", "Added the footer.\n\n- `Footer.vue`\n- `App.vue`"),
    ],
)
def test_plain_chores(question, answer):
    assert is_chore(Turn("1", "1", question, answer, 0))


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Fix the sum.", "Fixed. A float is binary."),
        ("Use a set here.", "Changed it, because a lookup in a set takes constant time."),
        ("Write a decorator.", "Done:\n```python\ndef traced(f): ...\n```"),
        ("What did Tsai Lun do?", "Made paper."),
        ("Rename it, and remember why.", "Renamed it."),
        ("加个锁", "已加上。读和写之间，别的线程会插进来把同一个值再改一遍。"),
        ("Add 2 and 3.", "5"),
    ],
)
def test_any_sign_of_a_lesson_goes_to_the_model(question, answer):
    assert not is_chore(Turn("1", "1", question, answer, 0))


def test_a_chore_costs_no_request_and_is_not_stored_but_last_keeps_it(world, chat):
    chat.learn(*CHORE)
    assert (world.model.requests, world.holds("Rename tmp")) == ([], [])
    assert "Nothing new" in cli("import", chat.log.path, "--yes").stdout
    chat.turn("thanks!")
    world.clock.advance(1)
    chat.ok("last")
    assert world.model.questions == [CHORE[0]]


@pytest.mark.parametrize("meanwhile", ["nothing", "thanks", "a restart"])
def test_a_follow_up_to_a_skipped_turn_brings_its_givens(world, chat, meanwhile):
    world.model.will(SKIP)
    chat.learn(*SUM)
    if meanwhile == "thanks":
        chat.learn("thanks")
    elif meanwhile == "a restart":
        world.restart()
    chat.learn("Why divide?", "Speed is distance over time.")
    chat.learn("What is a tangent?")
    first, second, third = (seen.message.get("skipped_turn") for seen in world.model.requests)
    assert (first, third) == (None, None)
    assert second == {"question": SUM[0], "answer": SUM[1]}


def test_an_import_brings_them_too_cut_short_and_masked(idle):
    chat = idle.conversation()
    chat.turn(f"Commit it with sk-{'aB3dE6gH9' * 4} " + "and so on " * 500, "Committed.")
    chat.turn("What is a commit?")
    assert cli("import", chat.log.path, "--yes").returncode == 0
    (sent,) = idle.model.requests
    skipped = sent.message["skipped_turn"]["question"]
    assert (skipped.startswith("Commit it with [REDACTED]"), len(skipped) < 800) == (True, True)


def test_a_turn_that_consent_did_not_cover_is_never_brought(world):
    chat = world.conversation()
    chat.turn("Private before?")
    chat.ok("on")
    world.model.default = lambda _: SKIP
    chat.learn("One?")
    chat.ok("off")
    chat.turn("Private while off?")
    world.clock.advance(1)
    chat.ok("on")
    chat.learn("Two?")
    chat.ok("off")
    chat.turn("Private again?")
    chat.turn("Three?")
    world.clock.advance(1)
    chat.say("last")
    assert world.model.questions[:3] == ["One?", "Two?", "Three?"]
    assert not [seen for seen in world.model.requests if "skipped_turn" in seen.message]


def test_turns_numbers_the_recent_ones_and_keep_takes_one(world):
    chat = world.conversation()
    for question in ("One?", "thanks", f"Is sk-{'aB3dE6gH9' * 4} a key?", "Three?"):
        chat.turn(question)
    assert chat.ok("turns").split("\n")[:3] == [
        "  1   One?",
        "  3   Is [REDACTED] a key?",
        "  4   Three?",
    ]
    assert not world.places.consent.exists() or not files_under(world.places.consent)
    chat.turn("Four?")
    chat.ok("keep", "1")
    assert (chat.titles, chat.status["on"]) == (["One"], False)
    assert world.model.requests[0].message["must_keep"]
    assert "already" in chat.ok("keep", "1")
    listed = json.loads(cli("turns", "--session", chat.name, "--json").stdout)["turns"]
    assert [(turn["number"], turn["in_note"]) for turn in listed] == [
        (1, True),
        (3, False),
        (4, False),
        (5, False),
    ]
    for typed in ("", "0", "6", "x"):
        assert "/note turns" in chat.refused("keep", typed)


def test_keep_works_with_no_daemon(idle):
    chat = idle.conversation()
    chat.turn("One?")
    chat.turn("Two?")
    assert cli("keep", 1, "--session", chat.name).returncode == 0
    assert chat.titles == ["One"]


def test_the_status_line_says_what_was_saved(world):
    chat = world.conversation(ClaudeLog)

    def line():
        event = json.dumps({"session_id": chat.log.id})
        return cli("status-line", "claude-code", input=event).stdout.strip()

    assert line() == ""
    chat.ok("on")
    assert line() == "✎ Recording"
    hold = world.model.will(Hold())
    chat.turn("What is a closure?")
    world.until(hold.reached.is_set)
    assert line() == "✎ Writing a note…"
    hold.release.set()
    until(lambda: line() == "✎ Saved: What is a closure · 1 section")
    world.stop()
    assert "study-note doctor" in line()


def test_setup_shows_no_key_from_the_line_that_it_changes(home):
    (home / ".claude").mkdir()
    key = f"sk-ant-api03-{'aB3dE6gH9' * 4}"
    (home / ".claude/settings.json").write_text(json.dumps({"env": {"ANTHROPIC_API_KEY": key}}))
    said = cli("setup", "claude-code", "--dry-run").stdout
    assert ("statusLine" in said, key in said) == (True, False)


@pytest.mark.parametrize(
    "settings",
    [None, "{}", '\ufeff{\r\n\t"model": "opus"\r\n}', '{"statusLine": {"command": "mine"}}'],
)
def test_setup_adds_the_status_line_unless_there_is_one_and_takes_it_back(home, settings):
    file = home / ".claude/settings.json"
    file.parent.mkdir()
    if settings:
        file.write_bytes(settings.encode())
    before = files_under(file.parent)
    said = cli("setup", "claude-code", "--yes").stdout
    command = json.loads(file.read_bytes())["statusLine"]["command"]
    assert "status-line claude-code" in (said if "mine" in (settings or "") else command)
    assert "Nothing to change" in cli("setup", "claude-code").stdout
    cli("setup", "claude-code", "--no-status-line", "--yes")
    cli("setup", "claude-code", "--yes")
    assert files_under(file.parent).get("settings.json") == before.get("settings.json")
    cli("setup", "claude-code", "--status-line", "--yes")
    cli("uninstall", "--yes")
    assert files_under(file.parent) == before
