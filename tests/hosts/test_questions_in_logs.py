"""Which text is the question, and that no finished answer is lost in silence."""

import json
import uuid

import pytest

from kit.claude_code import ClaudeLog
from kit.codex import CodexLog
from kit.cursor import CursorLog
from kit.deeptutor import DeepTutorLog
from kit.dsh import DshLog
from kit.gemini_cli import GeminiCliLog
from kit.pi import PiLog
from kit.world import cli, logs_in
from study_note.app.imports.log_turns import turns_in
from study_note.hosts.registry import Hosts

AGENTS = [ClaudeLog, CodexLog, CursorLog, DshLog, GeminiCliLog, PiLog]
FIRST = "A heap keeps its least item at the root."
SECOND = "A trie branches on each letter of a key."
REMINDER = "<system-reminder>\nPRIVATE memory\n</system-reminder>"


def pairs(log):
    return [(turn.question, turn.answer) for turn in turns_in(log.path)]


def unpaired(log):
    ((_, reading),) = Hosts().files.read_file(log.path)
    list(reading.poll())
    return reading.unpaired


@pytest.mark.parametrize("kind", AGENTS)
def test_injected_text_is_left_out_of_a_question_and_typed_tags_are_not(home, kind):
    log, typed = kind(home), "Why is <my-button>x</my-button> not <context>shown</context>?"
    log.turn(f"{REMINDER}\n{typed}\n<hook_context>PRIVATE</hook_context>", FIRST)
    assert (pairs(log), unpaired(log)) == ([(typed, FIRST)], 0)


@pytest.mark.parametrize("kind", AGENTS)
def test_an_answer_to_injected_text_alone_is_counted_and_named(home, kind):
    log = kind(home)
    log.turn('<teammate-message teammate_id="a">Done</teammate-message>', SECOND)
    log.turn("Heap?", FIRST)
    done = cli("turns", log.path, "--json")
    assert [turn["question"] for turn in json.loads(done.stdout)] == ["Heap?"]
    assert "1 finished answer gave no turn" in done.stderr


@pytest.mark.parametrize("kind", [ClaudeLog, CodexLog, DshLog, GeminiCliLog, PiLog])
def test_an_answer_whose_question_came_before_the_cursor_is_not_counted(home, kind):
    log = kind(home)
    log.ask("Before?")
    host, (found,) = Hosts().live(log.host), logs_in(log.path)
    tail = host.tail(found, host.end_cursor(found))
    log.answer(FIRST)
    assert (list(tail.poll()), tail.unpaired) == ([], 0)


@pytest.mark.parametrize(
    ("kind", "notice"),
    [
        (ClaudeLog, "This session is being continued from a previous conversation. Summary:"),
        (ClaudeLog, "Base directory for this skill: /skills/x"),
        (ClaudeLog, "Another Claude session sent a message:\nhello"),
        (GeminiCliLog, "[System: You successfully executed a tool but returned an empty response]"),
        (GeminiCliLog, "System: Potential loop detected. Details: x"),
        (GeminiCliLog, "Background execution update:\n<background_output>x</background_output>"),
        (CursorLog, "Perform any necessary follow-up actions in response to the subagent."),
        (PiLog, REMINDER),
    ],
)
def test_a_notice_within_a_turn_does_not_take_its_answer(home, kind, notice):
    log = kind(home)
    log.ask("Heap?")
    log.narrate("Looking.")
    log.turn(notice, FIRST)
    assert pairs(log) == [("Heap?", FIRST)]


def codex_sends(log, *parts):
    log.start()
    log.event("item_completed", item={"type": "UserMessage", "content": parts})


def dsh_sends(log, kind, *blocks):
    message = {"id": "m", "content": blocks, "source": {"kind": kind, "name": "tutor"}}
    log.write([log.started(), log.event("user/message", **message)])


MENTIONED = "# Files mentioned by the user:\n\n## a.pdf: /home/me/a.pdf\n\n## My request:\n"
WORDLESS = [
    (ClaudeLog, lambda log: log.ask([{"type": "image"}]), "[image]"),
    (ClaudeLog, lambda log: log.ask([{"type": "document"}]), "[document]"),
    (CodexLog, lambda log: codex_sends(log, {"type": "local_image"}), "[image]"),
    (CodexLog, lambda log: codex_sends(log, {"type": "skill", "name": "tutor"}), "$tutor"),
    (CodexLog, lambda log: log.ask(MENTIONED), "[attachment: a.pdf]"),
    (CursorLog, lambda log: log.ask(""), "[attachment]"),
    (CursorLog, lambda log: log.say("user", "<cursor_commands>x</cursor_commands>"), "[command]"),
    (DeepTutorLog, lambda log: log.ask(""), "[attachment]"),
    (DshLog, lambda log: dsh_sends(log, "user", {"type": "image"}), "[image]"),
    (DshLog, lambda log: dsh_sends(log, "skill-invocation"), "[skill: tutor]"),
    (GeminiCliLog, lambda log: log.record("user", [{"inlineData": {}}]), "[attachment]"),
    (
        PiLog,
        lambda log: log.ask('<skill name="tutor" location="/x">\nBody\n</skill>'),
        "/skill:tutor",
    ),
    (PiLog, lambda log: log.ask('<file name="/home/me/a.py">\nx\n</file>\n'), "[attachment: a.py]"),
    (PiLog, lambda log: log.say("user", "", {"type": "image"}), "[image]"),
]


@pytest.mark.parametrize(("kind", "send", "question"), WORDLESS)
def test_a_prompt_with_no_typed_word_keeps_its_answer(home, kind, send, question):
    log = kind(home)
    log.turn("Heap?", FIRST)
    send(log)
    log.answer(SECOND)
    assert pairs(log) == [("Heap?", FIRST), (question, SECOND)]


def test_a_bare_skill_is_recorded(world):
    chat = world.recording(kind=PiLog)
    chat.learn('<skill name="tutor" location="/x">\nBody\n</skill>', FIRST)
    assert world.model.questions == ["/skill:tutor"]


FIRST_OF_TWO = [
    (ClaudeLog, lambda log: log.answer(FIRST)),
    (ClaudeLog, lambda log: log.say(FIRST, None)),
    (CursorLog, lambda log: log.say("assistant", FIRST)),
    (DshLog, lambda log: log.write([log.answered(FIRST)])),
    (GeminiCliLog, lambda log: log.answer(FIRST)),
    (PiLog, lambda log: log.answer(FIRST)),
    (
        lambda home: CodexLog(home, legacy=True),
        lambda log: log.event("agent_message", message=FIRST, phase="final_answer"),
    ),
]


@pytest.mark.parametrize(("kind", "answer_first"), FIRST_OF_TWO)
def test_a_second_answer_in_a_row_joins_the_first(home, kind, answer_first):
    log = kind(home)
    log.ask("Heap and trie?")
    answer_first(log)
    log.answer(SECOND)
    assert pairs(log) == [("Heap and trie?", f"{FIRST}\n\n{SECOND}")]


def test_a_new_question_within_a_turn_does_not_displace_the_first_answer(home):
    log = DshLog(home)
    log.write([log.started(), log.said("Heap?"), log.answered(FIRST), log.said("Trie?")])
    log.answer(SECOND)
    assert pairs(log) == [("Heap?\n\nTrie?", f"{FIRST}\n\n{SECOND}")]


def codex_ends(log):
    log.record("response_item", type="function_call", name="update_plan")
    log.event("task_complete", last_agent_message=None)


SILENT_ENDS = [
    (ClaudeLog, ClaudeLog.close),
    (ClaudeLog, lambda log: log.say("(no content)")),
    (CodexLog, codex_ends),
    (CursorLog, lambda log: log.write({"type": "turn_ended", "status": "success"})),
    (DshLog, lambda log: log.write([log.ended()])),
    (GeminiCliLog, lambda log: log.answer("")),
    (GeminiCliLog, lambda log: log.ask("Next?")),
    (PiLog, lambda log: log.answer("")),
]


@pytest.mark.parametrize(("kind", "end"), SILENT_ENDS)
@pytest.mark.parametrize("text", [FIRST, "Let me read the file that defines it."])
def test_text_beside_the_last_tool_call_is_the_answer_unless_it_only_announces(
    home, kind, end, text
):
    log = kind(home)
    log.ask("Heap?")
    log.narrate(text)
    assert pairs(log) == []
    end(log)
    assert pairs(log) == [("Heap?", FIRST)] * (text == FIRST)


@pytest.mark.parametrize("kind", AGENTS)
def test_text_beside_a_tool_call_is_no_answer_in_an_interrupted_turn(home, kind):
    log = kind(home)
    log.ask("Heap?")
    log.narrate(FIRST)
    log.interrupt()
    log.turn("Trie?", SECOND)
    assert (pairs(log), unpaired(log)) == ([("Trie?", SECOND)], 0)


def test_a_short_answer_counts_beside_a_closing_tool_call(home):
    log = ClaudeLog(home)
    log.ask("Port?")
    call = {"type": "tool_use", "id": "t", "name": "TodoWrite", "input": {}}
    log.say([{"type": "text", "text": "53."}, call], "tool_use")
    log.close()
    assert pairs(log) == [("Port?", "53.")]


def test_codex_text_beside_a_tool_call_is_no_answer_when_a_legacy_turn_fails(home):
    log = CodexLog(home, legacy=True)
    log.ask("Heap?")
    log.narrate(FIRST)
    log.record("response_item", type="function_call", name="shell")
    log.event("task_complete", last_agent_message=None)
    assert pairs(log) == []


def exchange(log, question, answer):
    def message(kind, text, **more):
        fields = {"id": str(uuid.uuid4()), "timestamp": log.timestamp(), "type": kind}
        return fields | {"content": [{"text": text}], **more}

    return [message("user", question), message("gemini", answer, model="mock-model")]


def test_gemini_cli_a_snapshot_adds_only_what_no_line_holds(home):
    log = GeminiCliLog(home)
    one, two, three = (exchange(log, f"{n}?", f"{n}.") for n in ("One", "Two", "Three"))
    log.write(*one, two[0])
    log.write({"$set": {"messages": [*one, *two, *three]}})
    log.write({"$set": {"messages": [*one, *two, *three]}}, three[1])
    assert pairs(log) == [("One?", "One."), ("Two?", "Two."), ("Three?", "Three.")]


def test_gemini_cli_a_snapshot_sends_nothing_from_before_on(world):
    chat = world.conversation(GeminiCliLog)
    private = exchange(chat.log, "Private?", FIRST)
    chat.log.write(*private)
    world.clock.advance(1)
    chat.ok("on")
    chat.log.write({"$set": {"messages": [*private, *exchange(chat.log, "Trie?", SECOND)]}})
    chat.ok("sync")
    assert world.model.questions == ["Trie?"]
