"""What is particular to Claude Code, Codex and DeepTutor."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from kit.claude_code import ClaudeLog
from kit.codex import CodexLog
from kit.deeptutor import DeepTutorLog
from kit.dsh import frame
from kit.model import Hold
from kit.world import Chat, cli, files_under, logs_in, until
from study_note.app.imports.log_turns import turns_in
from study_note.hosts.reading.jsonl import leading_records
from study_note.hosts.registry import Hosts

CALL = [{"type": "tool_use", "id": "t1", "input": {}}]
RESULT = [{"type": "tool_result", "tool_use_id": "t1"}]


def pairs(log):
    return [(turn.question, turn.answer) for turn in turns_in(log.path)]


def hook(host, log, **event):
    event |= {"session_id": log.id, "transcript_path": str(log.path)}
    result = cli("hook", host, input=json.dumps(event))
    assert result.returncode == 0
    return json.loads(result.stdout or "null")


@pytest.mark.parametrize(
    ("content", "question"),
    [
        ("<ide_selection>x = 1</ide_selection>\nWhy?", "Why?"),
        ('Fix <pasted_content id="a">\nthis\n</pasted_content id="a">', "Fix this"),
        (
            "<command-message>x</command-message><command-name>/x</command-name><command-args>y</command-args>",
            "/x y",
        ),
        ("<command-message>note</command-message><command-name>/note</command-name>", None),
        ("<command-name>/model</command-name>", None),
        ("<bash-input>ls</bash-input>", None),
    ],
)
def test_claude_what_the_human_typed(home, content, question):
    log = ClaudeLog(home)
    log.turn(content, "A")
    assert pairs(log) == ([(question, "A")] if question else [])


def test_claude_steering_compaction_queued_prompts_and_stitching(home):
    log = ClaudeLog(home)
    log.ask("One?")
    log.say(CALL, "tool_use")
    log.ask(RESULT)
    log.record("attachment", attachment={"type": "queued_command", "prompt": "Briefly."})
    log.ask("A summary", isCompactSummary=True)
    log.say("Cut in ", "max_tokens")
    log.ask("Go on", isMeta=True)
    log.answer("two.")
    log.ask("Two?", promptSource="queued")
    log.ask("Three?", promptSource="queued")
    log.answer("Both.")
    assert pairs(log) == [("One?\n\nBriefly.", "Cut in two."), ("Two?\n\nThree?", "Both.")]


def test_claude_note_on_as_the_first_input_of_a_fork_then_cd(world):
    chat = world.conversation(ClaudeLog)
    chat.turn("Inherited?")
    inherited = chat.log.path.read_bytes()
    chat.log.path.unlink()
    reply = hook("claude-code", chat.log, command_args="on python")
    assert (reply["decision"], reply["reason"][:16]) == ("block", "Recording is on.")
    assert not chat.problems
    chat.log.path.write_bytes(inherited)
    chat.turn("One?")
    world.until(lambda: chat.titles == ["One"])
    (moved := chat.log.path.parent.with_name("-elsewhere")).mkdir()
    chat.log.path = chat.log.path.rename(moved / chat.log.path.name)
    chat.turn("Two?")
    world.until(lambda: chat.titles == ["One", "Two"])


def test_claude_an_answer_after_a_background_task_revises_its_section(world):
    chat = world.recording(kind=ClaudeLog)
    log = chat.log
    log.ask("Research this?")
    log.say(CALL, "tool_use")
    log.ask(RESULT)
    log.say("I will report back.")
    log.close(pendingBackgroundAgentCount=1)
    chat.learn("Meanwhile?")
    world.restart()
    log.ask(
        "<task-notification><tool-use-id>t1</tool-use-id>", origin={"kind": "task-notification"}
    )
    log.answer("Here it is.")
    chat.ok("sync")
    assert "Here it is." in chat.text
    assert world.model.requests[-1].message["revises"] == chat.sections[0].id


def test_claude_an_unclosed_answer_waits_for_quiet(home):
    log = ClaudeLog(home)
    log.ask("One?")
    log.say("Rejected.")
    (found,) = logs_in(log.path)
    tail = Hosts().live("claude-code").tail(found)
    assert not list(tail.poll(stillness=1))
    log.ask("Stop hook feedback: no", isMeta=True)
    assert not list(tail.poll(stillness=60))
    log.say("Accepted.")
    assert [turn.answer for turn in tail.poll(stillness=60)] == ["Accepted."]


def test_claude_a_rewind_drops_what_waits_and_leaves_what_is_written(world):
    chat = world.recording(kind=ClaudeLog)
    chat.learn("One?")
    place = chat.log.leaf
    world.configure(debounce_ms=600_000)
    chat.learn("Written?")
    chat.turn("Waiting?")
    until(lambda: chat.status["waiting"])
    chat.log.leaf = place
    chat.learn("Instead?")
    assert chat.titles == ["One", "Written", "Instead"]


def test_claude_a_copied_log_inherits_no_consent(world):
    chat = world.recording(kind=ClaudeLog)
    chat.learn("One?")
    copy = Chat(world, ClaudeLog(world.home))
    shutil.copy(chat.log.path, copy.log.path)
    copy.turn("Two?")
    chat.ok("sync")
    assert (copy.status["on"], world.model.questions) == (False, ["One?"])


def test_codex_a_rewind_while_the_daemon_is_down(world):
    chat = world.recording(kind=CodexLog)
    world.stop()
    chat.turn("Kept?")
    cut = chat.log.ordinal
    chat.turn("Taken back?")
    chat.log.rewind_to(cut)
    chat.turn("Instead?")
    assert "2 turns" in cli("import", ".codex", "--dry-run").stdout
    world.start()
    until(lambda: chat.titles == ["Kept", "Instead"])


def test_codex_a_rewind_into_todays_folder_is_noticed(world):
    chat = world.recording(kind=CodexLog)
    chat.learn("One?")
    chat.log.rewind_to(chat.log.ordinal)
    chat.turn("Two?")
    world.until(lambda: chat.titles == ["One", "Two"])


def test_codex_archived_mid_line_then_compressed(world):
    chat = world.recording(kind=CodexLog)
    chat.learn("One?")
    hold = world.model.will(Hold())
    world.stop()
    chat.turn("Two?")
    whole = chat.log.path.read_bytes()
    chat.log.path.unlink()
    archived = world.home / ".codex/archived_sessions" / chat.log.path.name
    archived.parent.mkdir()
    archived.write_bytes(whole[:-20])
    world.start()
    assert not chat.problems
    archived.with_suffix(".jsonl.zst").write_bytes(frame(whole))
    archived.unlink()
    hold.release.set()
    world.until(lambda: chat.titles == ["One", "Two"])
    assert world.model.questions == ["One?", "Two?"]


def test_codex_commentary_errors_rollbacks_and_plans(home):
    log = CodexLog(home, legacy=True)
    log.ask("Commentary?")
    log.answer("Let me think.", "commentary")
    log.ask("Failed?")
    log.answer("Half", error={"message": "cut"})
    log.turn("Rolled back?")
    log.event("thread_rolled_back", num_turns=1)
    log.ask("Plan?")
    log.event("item_completed", item={"type": "Plan", "text": "Step one."})
    log.answer("Here:")
    assert pairs(log) == [("Plan?", "Here:\n\nStep one.")]


def test_codex_a_third_shape_of_message_raises_a_warning(world):
    chat = world.recording(kind=CodexLog)
    chat.log.start()
    chat.log.event("utterance", text="Why?")
    chat.log.event("task_complete", last_agent_message="Because.")
    assert "upgrade study-note" in chat.problems


def test_codex_shell_route_needs_only_its_environment(world):
    chat = world.conversation(CodexLog)
    chat.turn("One?")
    chat.log.start()  # the `!` command's own turn
    assert cli("last", CODEX_THREAD_ID=chat.log.id).returncode == 0
    until(lambda: chat.titles == ["One"])
    assert "!study-note on" in cli("sync", CODEX_THREAD_ID=chat.log.id).stderr


@pytest.mark.parametrize(
    ("prompt", "is_command"),
    [
        *(
            (words, True)
            for words in ("note", "note on", "note on C++", " /note on a b", "#note last 2")
        ),
        *(
            (words, False)
            for words in ("note on the other hand", "Note on x", "notebook", "note this")
        ),
    ],
)
def test_codex_hook_lets_ordinary_prompts_through(world, prompt, is_command):
    assert bool(hook("codex", CodexLog(world.home), prompt=prompt)) == is_command


def test_a_hook_blocks_even_when_everything_is_broken(idle):
    idle.configure(timeout_ms=-1)
    reply = hook("claude-code", ClaudeLog(idle.home), command_args="on")
    named = os.path.normpath("~/sn/config.toml")
    assert (reply["decision"], named in reply["reason"]) == ("block", True)


def test_deeptutor_is_read_and_never_written(world):
    chat = world.conversation(DeepTutorLog)
    world.configure('[hosts.deeptutor]\nhome = "~/tutor"\n')
    assert cli("on", "--session", chat.name, DEEPTUTOR_HOME="").returncode == 0
    chat.learn("One?", "First.")
    world.stop()  # first, or its reading could keep the writer from clearing its log away
    chat.log.start()
    chat.log.answer("Regenerated.")
    before = files_under(world.home / "tutor")
    assert cli("sync", "--session", chat.name).returncode == 0
    assert files_under(world.home / "tutor") == before
    assert ["Regenerated." in section.body for section in chat.sections] == [True]


def test_deeptutor_needs_a_provider_and_a_known_schema(world):
    world.configure(provider=None, model=None)
    chat = world.conversation(DeepTutorLog)
    assert "needs a provider" in chat.ok("on")
    with closing(sqlite3.connect(chat.log.path)) as database:
        database.execute("ALTER TABLE turns DROP COLUMN assistant_message_id")
    assert "Upgrade DeepTutor" in chat.refused("sync")


def test_a_log_can_be_written_renamed_and_deleted_while_it_is_read(home):
    log = ClaudeLog(home)
    log.turn("One?")
    with closing(leading_records(log.path, limit=1 << 20)) as records:
        assert next(records)["sessionId"] == log.id
        log.turn("Two?")
        log.path.rename(moved := home / "moved.jsonl").unlink()
    assert not moved.exists()
