"""A real MCP client leads a sitting."""

import json

import pytest

from kit.claude_code import ClaudeLog
from kit.codex import CodexLog
from kit.dsh import DshLog
from kit.notes import lesson, write_note
from kit.systems import IS_WINE
from kit.tools import using
from kit.world import cli, files_under

KEY = "sk-test-0123456789ABCDEFGHIJKLMN"


def sitting(script):
    using("", script)


@pytest.fixture
def vault(idle):
    for name, back in (("a", "Rayleigh"), ("b", "Gravity"), ("c", "Tilt")):
        write_note(
            idle.vault, f"sky/{name}.md", lesson(name, f"Nature {KEY}", (f"Why {name}?", back))
        )
    return idle.vault


def test_a_socratic_sitting(vault):
    async def script(call, _):
        (hit, *_) = (await call("search_notes", query="nature"))["results"]
        (first,) = (await call("next_question"))["questions"]
        one, place = (
            {"question_id": first["question_id"]},
            {"path": hit["path"], "section": hit["section"]},
        )
        early = [
            first,
            await call("read_section", **place),
            await call("search_notes", query="why"),
            await call("record_attempt", **one, words=" "),
            await call("record_gap", **one, kind="vague"),
            await call("list_gaps"),
        ]
        assert "Rayleigh" not in json.dumps(early)
        assert "Record an attempt first" in early[1]["error"]

        assert (await call("record_attempt", **one, words="the sea"))["key"] == "Rayleigh"
        assert (
            "hint"
            in (await call("record_attempt", **one, words="the sea", verdict="wrong"))["next"]
        )
        assert (
            "Explain"
            in (await call("record_attempt", **one, words="air", verdict="partial"))["next"]
        )
        assert "Nature [REDACTED]" in (await call("read_section", **place))["text"]

        told, right = (await call("next_question", count=10))["questions"]
        assert (await call("record_gap", question_id=told["question_id"], kind="exposed"))[
            "key"
        ] == "Gravity"
        await call(
            "record_attempt", question_id=right["question_id"], words="tilt", verdict="correct"
        )
        await call("record_gap", kind="missing", question="What is air?", topic="gases")
        summary = await call("sum_up")
        assert summary["first_tries"] == {"wrong": 1, "told": 1, "correct": 1}
        assert "not asked" in (await call("record_attempt", **one, words="x"))["error"]
        assert len((await call("next_question", gaps=True, count=10))["questions"]) == 3

    before = files_under(vault)
    sitting(script)
    gaps = {(gap["kind"], gap["words"]) for gap in json.loads(cli("gaps", "--json").stdout)}
    assert gaps == {("vague", ""), ("wrong", "the sea"), ("exposed", ""), ("missing", "")}
    assert {k: v for k, v in files_under(vault).items() if "_study/" not in k} == before


def test_no_tool_reads_outside_the_notes_or_switches_recording(idle, vault):
    outside = write_note(idle.home, "outside.md", lesson("Private"))
    if not IS_WINE:
        (vault / "link.md").symlink_to(outside)
    (vault / "diary.md").write_text("Private")

    async def script(call, client):
        assert {tool.name for tool in (await client.list_tools()).tools} == {
            *("search_notes", "read_section", "next_question", "list_gaps"),
            *("record_attempt", "record_gap", "sum_up"),
            *("list_concepts", "read_concept", "save_guide", "find_sources", "check_answer"),
            *("show_exams", "plan_practice", "set_problems", "answer_problem", "mark_problem"),
        }
        of_windows = ("..\\outside.md", f"{outside.drive}outside.md", "diary.md::$DATA", "CON")
        usual = ("../outside.md", str(outside), "link.md", "diary.md", ".study-note/x")
        for path in (*usual, *of_windows):
            assert "no such section" in (await call("read_section", path=path))["error"]
        assert await call("search_notes", query="private") == {"results": []}

    sitting(script)


@pytest.mark.parametrize("kind", [DshLog, ClaudeLog, CodexLog])
def test_a_sitting_breeds_no_notes(world, kind):
    chat = world.recording(kind=kind)
    log, name = chat.log, "mcp__study-note__next_question"
    log.ask("Quiz me")
    if kind is DshLog:
        log.write([log.answered("", {"type": "tool-call", "name": name})])
    elif kind is ClaudeLog:
        log.say([{"type": "tool_use", "id": "t", "name": name, "input": {}}], "tool_use")
    else:
        log.event(
            "item_completed",
            item={"type": "McpToolCall", "server": "study-note", "tool": "next_question"},
        )
    log.answer("Why is the sky blue?")
    chat.turn("The sea", "Not quite. What is air made of?")
    chat.learn("Never mind. What is a monad?")
    assert world.model.questions == ["Never mind. What is a monad?"]


def test_setup_says_what_the_tutor_can_do_and_it_can_be_declined(home):
    for folder in (".dsh", ".claude", ".codex"):
        (home / folder).mkdir()
    (config := home / ".codex/config.toml").write_text("model = 'x' # mine\n")
    assert "read your notes" in cli("setup", "--yes").stdout
    assert len(list(home.rglob("study-note-quiz/SKILL.md"))) == 3
    config.write_text(config.read_text() + "\n[projects.p]\ntrust_level = 'trusted'\n")
    (home / ".codex/skills/study-note-quiz/SKILL.md").unlink()
    assert "study-note setup codex" in cli("doctor").stdout
    cli("setup", "--yes", "--no-tutor", "--no-dsh-panel")
    assert not [name for name, data in files_under(home).items() if b"mcp" in data.lower()]
    assert config.read_text() == "model = 'x' # mine\n\n[projects.p]\ntrust_level = 'trusted'\n"
    assert "missing or outdated" not in cli("doctor").stdout
    assert "Nothing to change" in cli("setup", "--yes").stdout  # an upgrade keeps the choice
    cli("setup", "codex", "--yes", "--tutor")
    assert len(list(home.rglob("study-note-quiz/SKILL.md"))) == 1
