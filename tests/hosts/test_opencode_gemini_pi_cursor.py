"""What is particular to the logs, hooks and settings of OpenCode, Gemini CLI, pi and Cursor."""

import json
import os
import time

import pytest

from kit.cursor import CursorLog
from kit.gemini_cli import GeminiCliLog
from kit.opencode import OpenCodeLog
from kit.pi import PiLog
from kit.world import cli, files_under, logs_in, until
from study_note.app.imports.log_turns import turns_in
from study_note.hosts.agents.cursor.hook import CursorHook
from study_note.hosts.registry import Hosts


def exchanges(log):
    return [(turn.question, turn.answer) for turn in turns_in(log.path)]


def tail_of(log):
    return Hosts().live(log.host).tail(*logs_in(log.path))


@pytest.mark.parametrize("kind", [OpenCodeLog, PiLog])
def test_a_prompt_during_a_tool_turn_joins_its_question(home, kind):
    log = kind(home)
    log.ask("Why?")
    log.narrate("Looking.")
    log.turn("In short.", "Because.")
    assert exchanges(log) == [("Why?\n\nIn short.", "Because.")]


@pytest.mark.parametrize("kind", [OpenCodeLog, PiLog, GeminiCliLog, CursorLog])
def test_a_quiz_is_told_from_a_lesson(home, kind):
    log = kind(home)
    log.ask("Quiz me")
    log.narrate("", tool="mcp_study-note_next_question")
    log.answer("What is a heap?")
    log.turn("A tree", "Right.")
    log.turn("What is a stack?")
    assert [turn.tutoring for turn in turns_in(log.path)] == [True, True, False]


def test_opencode_compaction_is_no_turn_but_may_lead_to_the_answer(home):
    log = OpenCodeLog(home)

    def compact():
        log.ask({"type": "compaction"})
        log.answer("A summary.", summary=True)
        log.ask({"type": "text", "text": "Continue.", "synthetic": True})

    log.ask("Why?")
    log.narrate("Looking.")
    compact()
    log.answer("Because.")
    compact()
    log.answer("Anything else?")
    assert exchanges(log) == [("Why?", "Because.")]


def test_opencode_a_prompt_queued_behind_a_running_answer_loses_neither(home):
    log = OpenCodeLog(home)
    tail = tail_of(log)
    log.ask("One?")
    row = log.begin_answer()
    log.ask("Two?")
    assert list(tail.poll()) == []
    log.answer("First.", row=row)
    log.answer("Second.")
    assert [(t.question, t.answer) for t in tail.poll()] == [
        ("One?", "First."),
        ("Two?", "Second."),
    ]


def test_opencode_undo_and_redo_and_a_cursor_whose_message_was_deleted(home):
    log = OpenCodeLog(home)
    tail = tail_of(log)
    log.turn("One?")
    log.run("UPDATE session SET revert = ?", json.dumps({"messageID": log.prompt}))
    assert (list(tail.poll()), log.prompt in tail.rewound) == ([], True)
    log.run("UPDATE session SET revert = NULL")
    assert ([turn.question for turn in tail.poll()], tail.rewound) == (["One?"], set())
    log.run("DELETE FROM message")
    log.now = lambda: time.time() + 1
    log.turn("Two?")
    assert [turn.question for turn in tail.poll()] == ["Two?"]


def test_opencode_one_conversation_of_the_database_and_a_damaged_row(home):
    first, second = OpenCodeLog(home), OpenCodeLog(home)
    first.turn("One?")
    second.turn("Lost?")
    second.run("UPDATE message SET data = '{' WHERE id = ?", second.prompt)
    second.turn("Two?")
    done = cli("turns", first.path, "--session", f"opencode:{second.id}", "--json")
    assert [turn["question"] for turn in json.loads(done.stdout)] == ["Two?"]
    assert "1 record" in done.stderr


def test_pi_a_retry_answers_the_question_and_going_back_abandons_turns(home):
    log = PiLog(home)
    tail = tail_of(log)
    log.ask('<file name="a.txt">\nFILE\n</file>\nOne?')
    log.answer("", ending="error")
    assert (list(tail.poll()), tail.turn_is_open) == ([], False)
    log.answer("Now.")
    fork = log.leaf
    log.turn("Two?")
    one, two = tail.poll()
    assert (one.question, one.answer) == ("One?", "Now.")
    branch, log.leaf = log.leaf, fork
    log.turn("Three?")
    (three,) = tail.poll()
    assert tail.rewound == {two.id}
    log.leaf = branch
    log.ask("Back again?")
    assert (list(tail.poll()), tail.rewound) == ([], {three.id})


def test_gemini_what_is_no_turn(home):
    log = GeminiCliLog(home)
    log.ask("FILE CONTENT", displayContent=[{"text": "One @a.txt?"}])
    log.answer("First.")
    log.record("user", [{"text": "I ran the following shell command: ls"}])
    log.ask("Too long?")
    log.record("info", "⚠️ Response truncated due to token limits.")
    log.answer("Half")
    log.turn("Rewound?")
    log.write({"$rewindTo": log.prompt})
    log.turn("Two?", "Second.")
    kept = log.prompt
    log.ask("<state_snapshot>…</state_snapshot>")  # compressing copies the turns that it keeps
    log.record("gemini", "Got it.")
    log.ask("Two?")
    log.record("gemini", "Second.")
    log.write({"$patch": {"removeIds": [kept]}})
    assert exchanges(log) == [("One @a.txt?", "First."), ("Two?", "Second.")]


def test_gemini_an_answer_waits_in_case_it_was_commentary(home):
    log = GeminiCliLog(home)
    log.ask("Why?")
    line, tail = log.answer("Let me look."), tail_of(log)
    assert (list(tail.poll(stillness=0)), tail.turn_is_open) == ([], True)
    log.write(line | {"toolCalls": [{"name": "read_file"}]})
    assert (list(tail.poll()), tail.turn_is_open) == ([], True)


@pytest.mark.parametrize("indent", [None, 2])
def test_gemini_an_older_log_is_imported(home, indent):
    when = "2026-01-02T00:00:00Z"
    messages = [
        {"id": "1", "timestamp": when, "type": "user", "content": "Why?"},
        {"id": "2", "timestamp": when, "type": "gemini", "content": "Because.", "model": "m"},
    ]
    log = {"sessionId": "s", "projectHash": "ab", "startTime": when, "messages": messages}
    (path := home / "session.json").write_text(json.dumps(log, indent=indent))
    assert [turn.answer for turn in turns_in(path)] == ["Because."]


def test_cursor_own_prompts_tags_in_a_question_and_the_same_question_twice(home):
    log = CursorLog(home, now=lambda: 1.8e9)
    for _ in range(2):
        log.turn("Is </user_query> a tag?", "Yes.")
    log.turn("Build it.", "I started the build.")
    log.turn("Briefly inform the user about the task result.", "The build passed.")
    log.ask("Failed?")
    log.answer("Half an", "error")
    turns = list(turns_in(log.path))
    assert [turn.answer for turn in turns] == ["Yes.", "Yes.", "The build passed."]
    assert (turns[0].question, len({turn.id for turn in turns})) == ("Is </user_query> a tag?", 3)


def test_cursor_from_its_hook_to_a_note_with_nothing_from_the_same_minute_before(world):
    chat = world.conversation(CursorLog)
    chat.turn("Private?")
    event = {"conversation_id": chat.log.id, "transcript_path": None, "cursor_version": "3.20"}
    said = json.loads(
        cli("hook", "cursor", input=json.dumps(event | {"prompt": "/note on"})).stdout
    )
    assert (said["continue"], "Recording is on" in said["user_message"]) == (False, True)
    assert cli("hook", "cursor", input=json.dumps(event | {"prompt": "note this"})).stdout == ""
    chat.turn("One?")
    until(lambda: chat.titles)
    assert world.model.questions == ["One?"]


def test_cursor_an_event_as_it_comes_on_windows(world):
    chat = world.conversation(CursorLog)
    chat.turn("Earlier?")
    event = {"conversation_id": chat.log.id, "workspace_roots": ["/c:/Users/李 雷"]}
    assert CursorHook().address(event)["folder"] == "c:/Users/李 雷"
    given = json.dumps(event | {"prompt": "/note on 算法"}, ensure_ascii=False)
    assert (
        "算法"
        in json.loads(cli("hook", "cursor", input=f"\ufeff{given}\r\n").stdout)["user_message"]
    )


def test_cursor_an_event_that_powershell_5_garbled_is_read_from_its_file(home):
    os.environ["TEMP"] = str(home)
    event = {"conversation_id": "c", "generation_id": "g-2", "prompt": "/note on 堆"}
    for number, each in enumerate([event | {"generation_id": "g-1", "prompt": "别的"}, event]):
        data = json.dumps(each, ensure_ascii=False).encode()
        (home / f"cursor-hook-payload-{number}.json").write_bytes(data)
    assert CursorHook().event_in(data.decode("gbk", "replace").encode("utf-8-sig")) == event
    (home / "cursor-hook-payload-1.json").unlink()
    assert CursorHook().event_in(data.decode().encode("utf-8-sig")) == event


@pytest.mark.parametrize("host", ["codex", "cursor", "gemini-cli"])
def test_an_ordinary_prompt_passes_whatever_its_event_lacks(host):
    done = cli("hook", host, input='{"prompt": "What is a note?"}')
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize("name", ["beforeSubmitPrompt", "sessionStart", "SessionStart"])
def test_claude_codes_hook_does_nothing_when_cursor_runs_it(idle, name):
    event = {"session_id": "s", "cursor_version": "3.20", "hook_event_name": name}
    before = files_under(idle.home)
    done = cli("hook", "claude-code", input=json.dumps(event | {"prompt": "/note on"}))
    assert (done.returncode, done.stdout, files_under(idle.home)) == (0, "", before)


@pytest.mark.parametrize(
    "theirs",
    [
        None,
        '{"version":1,"hooks":{},"mcpServers":{}}',
        '\ufeff{\r\n\t"version": 1,\r\n\t"名": "\\u00e9"\r\n}',
        '{"version": 1, "hooks": {"beforeSubmitPrompt": [ {"command": "x"} ]},\n'
        ' "mcpServers": {"other": {"command": "y"}} }\n',
    ],
)
@pytest.mark.parametrize(("host", "folder"), [("cursor", ".cursor"), ("pi", ".pi/agent")])
def test_setup_and_uninstall_keep_every_byte_of_their_json(idle, host, folder, theirs):
    (home := idle.home / folder).mkdir(parents=True)
    for name in ("hooks.json", "mcp.json") if theirs else ():
        (home / name).write_bytes(theirs.encode())
    before = files_under(home)
    assert cli("setup", host, "--yes").returncode == 0
    assert "mcp" in json.loads((home / "mcp.json").read_bytes())["mcpServers"]["study-note"]["args"]
    if host == "cursor":
        hooks = json.loads((home / "hooks.json").read_bytes())
        assert (hooks["version"], "hook cursor" in str(hooks["hooks"])) == (1, True)
    assert "Nothing to change" in cli("setup", host, "--yes").stdout
    assert cli("uninstall", "--yes").returncode == 0
    assert files_under(home) == before


@pytest.mark.parametrize("broken", ['{"mcpServers": ', "[]", '{"mcpServers": 3}'])
def test_a_broken_settings_file_is_named_and_nothing_is_changed(idle, broken):
    (home := idle.home / ".cursor").mkdir()
    (home / "mcp.json").write_text(broken)
    done = cli("setup", "cursor", "--yes")
    assert (done.returncode, "mcp.json is not valid" in done.stderr) == (1, True)
    assert files_under(home) == {"mcp.json": broken.encode()}
