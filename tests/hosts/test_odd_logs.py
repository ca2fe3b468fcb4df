"""Logs as old versions, IDEs, desktop apps and crashes leave them."""

import json
import time
import uuid

import pytest

from kit.claude_code import ClaudeLog
from kit.codex import CodexLog
from kit.dsh import DshLog
from kit.world import cli
from study_note.app.imports.log_turns import turns_in

LESSON = "A default value is built once, when the function is defined, so calls share it. " * 3
LESSON = LESSON.strip()
NOTIFIED = {"origin": {"kind": "task-notification"}}


def pairs(log):
    return [(turn.question, turn.answer) for turn in turns_in(log.path)]


def launch(log, call, **result):
    log.say([{"type": "tool_use", "id": call, "input": {}}], "tool_use")
    log.ask([{"type": "tool_result", "tool_use_id": call}], toolUseResult=result)


def notify(log, task):
    log.ask(f"<task-notification>\n<task-id>{task}</task-id>\n</task-notification>", **NOTIFIED)


def repeat_history(log):
    """As VS Code does on a resume: the same messages and times, with new uuids."""
    records = [json.loads(line) for line in log.path.read_text().splitlines()]
    fresh = {record["uuid"]: str(uuid.uuid4()) for record in records}
    for record in records:
        log.leaf = fresh[record["uuid"]]
        log.write(record | {"uuid": log.leaf, "parentUuid": fresh.get(record["parentUuid"])})


def test_claude_repeated_history_counts_once(home):
    log = ClaudeLog(home)
    log.turn("One?", "1")
    log.turn("Two?", "2")
    repeat_history(log)
    log.turn("One?", "Again")
    assert pairs(log) == [("One?", "1"), ("Two?", "2"), ("One?", "Again")]


def test_claude_repeated_history_is_not_sent_again_nor_for_the_first_time(world):
    chat = world.conversation(ClaudeLog)
    chat.turn("Private?")
    world.clock.advance(1)
    chat.ok("on")
    chat.learn("One?")
    world.restart()
    repeat_history(chat.log)
    chat.learn("Two?")
    assert world.model.questions == ["One?", "Two?"]


def test_claude_each_background_agents_result_joins_the_answer(home):
    log = ClaudeLog(home)
    log.ask("Research both?")
    launch(log, "t1", isAsync=True, agentId="a1")
    launch(log, "t2", isAsync=True, agentId="a2")
    log.answer("Two agents are looking into it.")
    for task, found in (("a1", LESSON), ("a2", "And the second finding.")):
        notify(log, task)
        log.answer(found)
    assert pairs(log) == [("Research both?", f"{LESSON}\n\nAnd the second finding.")]


@pytest.mark.parametrize("answer", [LESSON, "It runs in the background."])
def test_claude_a_remark_after_a_background_command_displaces_nothing(home, answer):
    log = ClaudeLog(home)
    log.ask("Why?")
    launch(log, "t1", backgroundTaskId="b1")
    log.answer(answer)
    notify(log, "b1")
    log.answer("The tests have passed.")
    assert pairs(log) == [("Why?", f"{answer}\n\nThe tests have passed.")]


def resumed(log):
    log.ask("Continue from where you left off.", isMeta=True)
    message = {"id": "s", "model": "<synthetic>", "content": "No response requested."}
    log.record("assistant", message=message)


def hook_asks_for_a_chore(log):
    log.ask("Stop hook feedback: run the linter", isMeta=True)
    launch(log, "t9")
    log.answer("Done.")


AFTERMATHS = {
    "an interruption": lambda log: log.ask("[Request interrupted by user]"),
    "a resume": resumed,
    "a second message": lambda log: log.say("Anything else?"),
    "an error": lambda log: log.record(
        "assistant", message={"id": "e", "model": "<synthetic>", "content": "API Error: 500"}
    ),
    "a long remark for a hook": lambda log: (
        log.ask("Stop hook feedback: run the tests"),
        log.say("I ran all the tests, and they pass. " * 5),
    ),
    "a hook that is never answered": lambda log: log.ask("Stop hook feedback: no", isMeta=True),
    "a hook's chore": hook_asks_for_a_chore,
    "a wake-up that fails": lambda log: (log.ask("Wake up", isMeta=True), log.interrupt()),
}


@pytest.mark.parametrize("aftermath", AFTERMATHS.values(), ids=AFTERMATHS)
def test_claude_an_answer_outlives_what_follows_it(home, aftermath):
    log = ClaudeLog(home)
    log.ask("Why?")
    log.say(LESSON)
    aftermath(log)
    ((question, answer),) = pairs(log)
    assert (question, answer.startswith(LESSON)) == ("Why?", True)


@pytest.mark.parametrize(
    "between",
    ["<ide_opened_file>a.py</ide_opened_file>", "<task-notification></task-notification>"],
)
def test_claude_a_record_between_prompt_and_answer_drops_neither(home, between):
    log = ClaudeLog(home)
    log.ask("Why?")
    log.ask(between)
    log.answer("So.")
    assert pairs(log) == [("Why?", "So.")]


def test_claude_what_the_interface_adds_and_hides_is_left_out(home):
    log = ClaudeLog(home)
    texts = ["<local-command-stdout>Set model</local-command-stdout>", "Why?"]
    shown = "It is so. Quote `<cc-memory x>` as it is."
    cited = shown.replace("It is so.", '<cc-memory filenames="private.md">It is so.</cc-memory>')
    log.turn([{"type": "text", "text": text} for text in texts], cited)
    assert pairs(log) == [("Why?", shown)]


@pytest.mark.parametrize(
    "record",
    [
        {"sessionId": "s", "type": "page_view"},
        {"sessionId": "s", "type": "user", "uuid": "u", "message": {"parts": [{"text": "Hi"}]}},
    ],
)
def test_another_programs_lines_are_not_taken_for_claude_code(home, record):
    (home / "other.jsonl").write_text(json.dumps(record) + "\n")
    assert "not a conversation log" in cli("turns", "other.jsonl").stderr


def test_codex_with_no_task_events_is_recorded_live_and_once(world):
    chat = world.recording(kind=CodexLog, legacy=True, cli_version="0.60.1")
    for question in ("One?", "Two?"):
        chat.log.record("event_msg", type="user_message", message=question)
        chat.log.record("event_msg", type="agent_message", message="Let me look.")
        chat.log.record("response_item", type="function_call", name="shell")
        chat.log.record("event_msg", type="agent_message", message=f"{question} So.")
        chat.log.record("event_msg", type="token_count")
        chat.ok("sync")
        world.restart()
    assert pairs(chat.log) == [("One?", "One? So."), ("Two?", "Two? So.")]
    assert world.model.questions == ["One?", "Two?"]


@pytest.mark.parametrize(
    "events",
    [
        [{"type": "agent_message", "message": "Compact task completed"}],
        [{"type": "entered_review_mode"}, {"type": "agent_message", "message": "{}"}],
        [{"type": "error", "message": "limit"}],
    ],
)
def test_codex_with_no_task_events_an_answer_outlives_what_follows_it(home, events):
    log = CodexLog(home, legacy=True)
    for kind, text in (("user", "Why?"), ("user", "Briefly."), ("agent", "So.")):
        log.record("event_msg", type=f"{kind}_message", message=text)
    for event in ({"type": "token_count"}, *events):
        log.record("event_msg", **event)
    assert pairs(log) == [("Why?\n\nBriefly.", "So.")]


def test_claude_a_tag_that_the_person_quotes_stays(home):
    log = ClaudeLog(home)
    question = "What is `<system-reminder>x</system-reminder>`?"
    log.turn(f"<ide_selection>a ` b</ide_selection>{question}", "So.")
    assert pairs(log) == [(question, "So.")]


def steered_then(ending):
    def aftermath(log):
        log.event("user_message", message="And?")
        ending(log)

    return aftermath


CODEX_AFTERMATHS = {
    "nothing": lambda log: None,
    "an abort": CodexLog.interrupt,
    "another turn": lambda log: log.ask("Unanswered?"),
    "commentary": lambda log: log.answer("Saving that.", "commentary"),
    "steering that fails": steered_then(lambda log: log.answer("Ha", error={"message": "cut"})),
    "steering that is aborted": steered_then(CodexLog.interrupt),
}


@pytest.mark.parametrize("aftermath", CODEX_AFTERMATHS.values(), ids=CODEX_AFTERMATHS)
def test_codex_an_answer_outlives_what_follows_it(home, aftermath):
    log = CodexLog(home, legacy=True)
    log.ask("Why?")
    log.event("agent_message", message=LESSON, phase="final_answer")
    aftermath(log)
    assert pairs(log) == [("Why?", LESSON)]


def test_codex_steering_of_a_turn_that_began_before_on_is_not_recorded(world):
    chat = world.conversation(CodexLog, legacy=True)
    chat.log.ask("Private?")
    chat.ok("on")
    chat.log.event("user_message", message="Briefly.")
    chat.log.answer("The private answer.")
    chat.learn("One?")
    assert world.model.questions == ["One?"]


@pytest.mark.parametrize("legacy", [True, False])
def test_codex_what_the_interface_adds_and_hides_is_left_out(home, legacy):
    log = CodexLog(home, legacy=legacy)
    tabs = "# Context from my IDE setup:\n\n## Open tabs:\n- pay.md\n\n## My request for Codex:\n"
    shown = "So.\n\n```css\n::selection{color:red}\n```"
    hidden = '\n\n::git-commit{cwd="/x"}\n<oai-mem-citation>\nMEMORY.md\n</oai-mem-citation>'
    log.turn(f"{tabs}Why?\n", shown.replace("So.", "So.【F:a.py†L1】") + hidden)
    assert pairs(log) == [("Why?", shown)]


@pytest.mark.parametrize("ending", ["completed", "aborted"])
@pytest.mark.parametrize("speaker", ["user", "plugin"])
def test_dsh_an_answer_outlives_what_follows_it(home, speaker, ending):
    log = DshLog(home)
    log.write([log.started(), log.said("Why?"), log.answered(LESSON)])
    log.write([log.said("Thanks", speaker), log.answered("Noted."), log.ended(ending)])
    ((question, answer),) = pairs(log)
    assert (question.startswith("Why?"), answer.startswith(LESSON)) == (True, True)


def test_an_imported_conversation_bears_its_own_date(idle):
    log = DshLog(idle.home, now=lambda: time.mktime((2025, 3, 4, 12, 0, 0, 0, 0, -1)))
    log.turn("One?")
    assert cli("import", log.path, "--yes").returncode == 0
    (note,) = idle.notes
    assert note.name.startswith("2025-03-04-")
    assert '"created":"2025-03-04"' in note.read_text()


def test_the_logs_from_public_reports(samples):
    cases = [(path, json.loads(path.read_text())) for path in samples.glob("reports/*/*.json")]
    logs = [(path.with_name(case["log"]), case["turns"]) for path, case in cases if "log" in case]
    assert logs
    for log, turns in logs:
        found = [{"question": t.question, "answer": t.answer} for t in turns_in(log)]
        assert found == turns, log
