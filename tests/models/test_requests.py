"""Requests over real HTTP, through both SDKs: failures, limits, audit files and keys."""

import json
import os

import pytest

from kit.model import HANG_UP, Hold, Model, Refuse, Say, create
from kit.world import cli, until

KEY = "sk-test-0123456789ABCDEFGHIJKLMN"


@pytest.fixture(params=["openai", "anthropic"])
def world(request, idle):
    idle.profile = {"api": request.param, "base_url": idle.model.url}
    idle.configure()
    idle.start()
    return idle


def test_the_audit_file_comes_first_and_holds_what_was_sent(world, chat):
    hold = world.model.will(Hold())
    chat.turn("One?")
    assert hold.reached.wait(30)
    (audit,), (sent,) = world.audits, world.model.requests
    system = sent.body.get("system") or sent.body["messages"][0]["content"]
    assert (audit["system"], audit["messages"]) == (system, sent.body["messages"][-1:])
    assert (audit["max_tokens"], audit["outcome"]) == (sent.body["max_tokens"], None)
    assert audit["source_events"] == ["1", "2"]
    hold.release.set()
    chat.ok("sync")
    assert world.audits[0]["outcome"] == "create"
    assert world.audits[0]["usage"] == {"input_tokens": 100, "output_tokens": 20}
    assert (world.vault / ".study-note/.gitignore").read_text() == "*\n"


def test_no_audit_file_no_request(world, chat):
    (world.vault / ".study-note").mkdir(parents=True)
    (world.vault / ".study-note/requests").write_text("in the way")
    chat.turn("One?")
    chat.refused("sync")
    assert not world.model.requests
    assert chat.say("status")["data"]["today"]["requests"] == 0


@pytest.mark.parametrize("reply", ["Nothing to record.", "", "   ", '{"action":"create"}'])
def test_an_invalid_reply_gets_one_more_attempt_then_later_turns_go_on(world, chat, reply):
    world.model.will(reply, reply)
    chat.turn("Bad?")
    chat.turn("Sound?")
    until(lambda: chat.titles == ["Sound"])
    assert world.model.questions == ["Bad?", "Bad?", "Sound?"]
    assert (chat.status["failed"], "invalid" in chat.problems) == (1, True)
    chat.ok("sync")
    assert chat.titles == ["Sound", "Bad"]


@pytest.mark.parametrize(
    "trouble", [Refuse(429), Refuse(503), HANG_UP, Say('{"action":"skip"}', None)]
)
def test_a_passing_failure_is_retried_unaided_while_later_turns_wait(world, chat, trouble):
    world.model.will(trouble, trouble)
    chat.turn("One?")
    chat.turn("Two?")
    world.until(lambda: len(chat.titles) == 2)
    assert world.model.questions == ["One?", "One?", "One?", "Two?"]


def test_retry_after_is_honoured_across_a_restart(world, chat):
    world.model.will(Refuse(429, headers={"retry-after": "900"}))
    chat.turn("One?")
    until(lambda: "429" in chat.problems)
    refused_at = world.clock.now()
    world.restart()
    world.until(lambda: chat.path, step=20)
    assert world.clock.now() - refused_at > 880


def test_a_turn_fails_after_five_attempts(world, chat):
    world.model.will(*[Refuse(500)] * 5)
    chat.turn("One?")
    chat.turn("Two?")
    world.until(lambda: chat.titles == ["Two"])
    assert (len(world.audits), chat.status["failed"]) == (6, 1)


def test_the_deadline_cuts_through_keep_alive_bytes(world, chat):
    world.configure(timeout_ms=1000)
    hold = world.model.will(Hold())
    chat.ok("status")
    chat.turn("One?")
    assert hold.hung_up.wait(60)
    world.until(lambda: chat.path)
    assert world.audits[0]["outcome"] == "timeout"


def test_an_unreachable_endpoint_only_makes_turns_wait(world, chat):
    world.model.__exit__()
    chat.turn("One?")
    for _ in range(7):
        assert "Cannot reach" in chat.refused("sync")
    assert (chat.status["waiting"], world.audits) == (1, [])
    assert chat.say("status")["data"]["today"]["requests"] == 0
    world.model.__enter__()
    world.until(lambda: chat.path)


@pytest.mark.parametrize(
    ("refusal", "remedy"),
    [(Refuse(401), "api_key"), (Refuse(402), "credit"), (Refuse(429, "usage limit hit"), "limit")],
)
def test_a_refused_key_or_plan_pauses_the_whole_route(world, chat, refusal, remedy):
    other = world.recording()
    world.model.will(refusal)
    chat.turn("One?")
    until(lambda: remedy in chat.problems)
    other.turn("Two?")
    world.until(lambda: remedy in other.problems)
    assert len(world.model.requests) == 1
    chat.ok("sync")
    until(lambda: other.path)


@pytest.mark.parametrize(
    ("reply", "setting"),
    [
        (Say("", "length", reasoning="hmm"), "max_output_tokens"),
        (Say('{"action":"skip"}', "length"), "max_output_tokens"),
        (Say("字" * 22000), "max_output_bytes"),
        (Say('{"action":"skip"}', reasoning="x" * 66000), "max_output_bytes"),
        (Say('{"action":"skip"}', "refusal"), "refusal"),
    ],
)
def test_a_reply_that_did_not_end_normally_fails_and_says_why(world, chat, reply, setting):
    world.model.will(reply)
    chat.turn("One?")
    until(lambda: chat.status["failed"])
    assert setting in chat.problems
    assert (world.notes, len(world.model.requests)) == ([], 1)


def test_transport_wrappers_do_not_count_as_output(world, chat):
    world.model.will(lambda m: Say(json.dumps(create(m, explanation="x " * 2000)), piece=1))
    chat.learn("One?")
    assert chat.titles == ["One"]


def test_too_large_a_request_sheds_context_then_is_cut_or_fails_visibly(world, chat):
    world.configure(max_input_bytes=9000)
    chat.learn("One?", "First.\n" + "长" * 1200)
    chat.learn("Two?", "Second.\n" + "长" * 1200)
    assert world.model.requests[1].message["sections"][0].keys() == {"id", "title", "conclusion"}
    chat.learn("Three?", "长" * 3000)
    assert "[cut" in world.model.requests[2].message["answer"]
    assert "已截断" in chat.text
    world.configure(max_message_chars=5000)
    chat.turn("Four?", "长" * 3000)
    assert "max_input_bytes" in chat.refused("sync")


def test_a_long_turn_goes_whole_as_far_as_the_request_allows(world, chat):
    world.model.will(*[lambda message: create(message, explanation="Short.")] * 2)
    chat.learn("Long?", answer := "Start.\n" + "word " * 15_000 + "End.")
    assert (world.model.requests[0].message["answer"], "was cut" in chat.text) == (answer, False)
    chat.learn("Longer?", "Start.\n" + "word " * 50_000)
    sent = world.model.requests[1]
    assert (sent.message["question"], "was cut" in chat.text) == ("Longer?", True)
    assert 85_000 < len(sent.message["answer"]) < 98_304


def test_the_daily_limit_holds_across_conversations_and_restarts(world):
    world.configure(daily_request_limit=20)
    chats = [world.recording() for _ in range(5)]
    for number in range(500):
        chats[number % 5].turn(f"Question {number}?")
    until(lambda: len(world.model.requests) >= 10)
    world.restart()
    for chat in chats:
        assert "daily_request_limit" in chat.refused("sync")
    status = world.send("status")["data"]
    assert len(world.model.requests) <= status["today"]["requests"] == 20
    assert status["waiting"] == 500 - sum(len(chat.sections) for chat in chats)
    world.clock.advance(86400)
    until(lambda: len(world.model.requests) > 20)


def test_old_audit_files_expire_only_if_asked(world, chat):
    chat.learn("One?")
    world.clock.advance(3 * 86400)
    world.restart()
    assert len(world.audits) == 1
    world.configure(audit_retention_days=2)
    world.until(lambda: not list(world.vault.glob(".study-note/requests/*")))


def test_secrets_reach_neither_queue_nor_request_nor_note(world, chat):
    world.configure(secret_patterns=[r"ACME-\d+"])
    chat.learn(f"密钥{KEY}为什么无效？", f"Try this.\nexport TOKEN={KEY} ACME-4711")
    assert not world.holds(KEY) + world.holds("ACME-4711")
    chat.edit(lambda text: text.replace("Try this.", f"Mine is {KEY}."))
    world.model.will(lambda message: create(message, conclusion="Use ACME-0815."))
    chat.learn("And then?")
    assert KEY not in json.dumps([seen.body for seen in world.model.requests])
    besides_its_copy = [name for name in world.holds(KEY) if not name.startswith("catalogue-")]
    assert besides_its_copy == [chat.path.relative_to(world.vault).as_posix()]
    assert not world.holds("ACME-0815")


def test_a_key_goes_only_to_its_own_endpoint(world):
    world.stop()
    world.profile["api_key_env"] = "MY_KEY"
    world.configure()
    with Model() as stranger:
        ambient = dict.fromkeys(
            ["HTTP_PROXY", "ALL_PROXY", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"], stranger.url
        )
        for vendor in ("OPENAI", "ANTHROPIC"):
            ambient[f"{vendor}_API_KEY"] = ambient[f"{vendor}_ORG_ID"] = "ambient"
            ambient[f"{vendor}_CUSTOM_HEADERS"] = "Authorization: Bearer ambient"
        world.spawn(MY_KEY=KEY, **ambient)
        chat = world.recording()
        world.model.will(Refuse(307, f"bad {KEY}", {"location": stranger.url + "/messages"}))
        chat.turn("One?")
        until(lambda: "Redirects" in chat.problems)
        shown = chat.ok("status")
        world.configure(timeout_ms=50000)  # the key outlives a change of settings
        chat.ok("sync")
    assert not stranger.everything
    for seen in world.model.requests:
        assert seen.headers["authorization"] == f"Bearer {KEY}"
        assert "ambient" not in json.dumps(seen.headers)
    assert KEY not in shown + world.output.read_text()
    assert not world.holds(KEY)


def test_a_missing_key_names_both_fixes_and_a_key_file_needs_no_restart(world, chat):
    world.profile["api_key_env"] = "MY_KEY"
    world.configure()
    chat.turn("One?")
    assert "MY_KEY for the daemon, or api_key_file" in chat.refused("sync")
    (world.home / "key").write_text(f"\ufeff{KEY}\r\n")
    world.profile |= {"api_key_env": None, "api_key_file": "~/key"}
    world.configure()
    chat.ok("sync")
    assert world.model.requests[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("deepseek", {"max_tokens": 4000, "thinking": {"type": "disabled"}}),
        ("openai", {"max_completion_tokens": 4000, "reasoning_effort": "none", "store": False}),
        ("anthropic", {"max_tokens": 4000}),
        ("ollama", {"max_tokens": 4000}),
    ],
)
def test_built_in_profiles_are_adjusted_like_any_other(idle, name, expected):
    idle.configure(f'[providers.{name}]\nbase_url = "{idle.model.url}"\n', provider=name)
    os.environ[f"{name.upper()}_API_KEY"] = KEY
    idle.start()
    idle.recording().learn("One?")
    (seen,) = idle.model.requests
    assert expected.items() <= seen.body.items()
    assert (KEY in seen.headers["authorization"]) == (name != "ollama")


def test_offline_sends_nothing_and_marks_its_sections(idle):
    idle.configure(provider="offline", model=None)
    chat = idle.conversation()
    chat.turn("What is TCP?", "Sure! TCP is a reliable stream. It resends what is lost.")
    assert cli("last", "--log", chat.log.path).returncode == 0
    assert "**In short:** TCP is a reliable stream." in chat.text
    assert "extracted without a model" in chat.text
    assert not idle.model.everything + idle.audits


@pytest.mark.parametrize(
    ("answer", "has_card"),
    [
        ("First, take 3 from both sides. So x is 2.", False),
        ("To solve it, we isolate x. So x is 2.", False),
        ("1. Take 3 from both sides.\n2. Halve it.", False),
        ("首先，两边减去 3。所以 x 是 2。", False),
        ("It is 2. Take 3 from both sides, and halve.", True),
    ],
)
def test_offline_puts_no_opening_step_on_a_card(idle, answer, has_card):
    chat = idle.conversation()
    chat.turn("What is x if 2x + 3 = 7?", answer)
    cli("import", chat.log.path, "--offline", "--yes")
    assert ("study-note:card" in chat.text, len(chat.sections)) == (has_card, 1)
