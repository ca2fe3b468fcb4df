"""Which turns are read from the tables of OpenCode 1 and 2."""

import json
import time

import pytest

from kit.opencode import OpenCode2Log, OpenCodeLog
from kit.world import logs_in
from study_note.hosts.registry import Hosts

TICK = {"type": "tool", "tool": "todowrite", "name": "todowrite"}


@pytest.fixture(params=[OpenCodeLog, OpenCode2Log])
def log(request, home):
    return request.param(home)


def tail_of(log, cursor=""):
    return Hosts().live(log.host).tail(*logs_in(log.path), cursor)


def end_of(log):
    return Hosts().live(log.host).end_cursor(*logs_in(log.path))


def exchanges(tail, **options):
    return [(turn.question, turn.answer) for turn in tail.poll(**options)]


def inject(log, text):
    if isinstance(log, OpenCode2Log):
        log.message("synthetic", text=text)
    else:
        log.ask({"type": "text", "text": text, "synthetic": True})


@pytest.mark.parametrize(
    "text",
    [
        "<system-reminder>\nA task has ended.\n</system-reminder>",
        "[SYSTEM DIRECTIVE: TODO CONTINUATION]\nGo on.",
        "Go on.\n<!-- OMO_INTERNAL_INITIATOR -->",
    ],
)
def test_a_plugins_text_is_no_question(log, text):
    log.ask("Why?\n<system-reminder>Be brief.</system-reminder>")
    log.narrate("Looking.")
    log.ask(text)
    inject(log, "A file has changed.")
    log.answer("Because.")
    assert exchanges(tail_of(log)) == [("Why?", "Because.")]


def test_a_question_about_such_a_tag_is_kept(log):
    log.turn(question := "What is `<system-reminder>x</system-reminder>` for?", "Hints.")
    assert exchanges(tail_of(log)) == [(question, "Hints.")]


def test_a_notice_that_the_model_never_sees_is_in_no_turn_or_preview(home):
    log, notice = OpenCodeLog(home), {"type": "text", "text": "Pruned.", "ignored": True}
    log.ask(notice)
    log.ask("Why?")
    log.ask(notice)
    log.answer("Because.", notice)
    assert exchanges(tail_of(log)) == [("Why?", "Because.")]
    assert Hosts().live(log.host).preview(*logs_in(log.path)).question == "Why?"


def test_version_1_a_file_or_a_subtask_stands_in_for_typed_words(home):
    log, content = OpenCodeLog(home), {"type": "text", "text": "FILE", "synthetic": True}
    log.ask(content, {"type": "file", "filename": "/private/a.py"})
    log.answer("One.")
    log.ask({"type": "subtask", "prompt": "Review it."})
    log.answer("Two.")
    assert exchanges(tail_of(log)) == [("[a.py]", "One."), ("Review it.", "Two.")]


def test_version_2_a_file_or_a_skill_stands_in_for_typed_words(home):
    log = OpenCode2Log(home)
    log.ask("", files=[{"data": "RklMRQ==", "mime": "image/png"}])
    log.answer("One.")
    log.ask("", skills=[{"name": "teach", "text": "SKILL"}])
    log.answer("Two.")
    log.message("skill", name="drill", text="SKILL")
    log.answer("Three.")
    log.turn("[Attachment unavailable after migration: a.py (text/plain)]")
    questions = [question for question, _ in exchanges(tail_of(log))]
    assert questions == ["[attachment]", "/teach", "/drill", "[a.py]"]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_second_answer_joins_the_first(log, restarts):
    log.turn("Why?", "Because.")
    (first,) = (tail := tail_of(log)).poll()
    tail = tail_of(log, tail.cursor) if restarts else tail
    assert exchanges(tail) == []
    inject(log, "A task has ended.")
    log.answer("The tests agree.")
    (second,) = tail.poll()
    assert (second.id, second.answer) == (first.id, "Because.\n\nThe tests agree.")
    assert (second.answer_id != first.answer_id, tail.unpaired) == (True, 0)


def test_an_answer_may_share_its_message_with_a_closing_tool_call(log):
    tail = tail_of(log)
    log.ask("One?")
    log.answer("First.", TICK, finish="tool-calls")
    assert exchanges(tail) == []
    log.answer()
    log.ask("Two?")
    log.answer("Second.", TICK)
    log.ask("Three?")
    log.answer("Third.", TICK)
    assert exchanges(tail, stillness=0) == [("One?", "First."), ("Two?", "Second.")]
    assert (exchanges(tail), exchanges(tail)) == ([("Three?", "Third.")], [])


def test_an_explanation_before_a_last_tick_of_the_list_is_the_answer(log):
    lesson = "A float cannot hold 0.1 exactly, and the error grows with each term of a long sum."
    log.ask("Why?")
    log.narrate(lesson, tool="todowrite")
    log.ask("Fix it.")
    log.narrate("Planning.", tool="todowrite")
    log.turn("Briefly.", "Done.")
    assert exchanges(tail_of(log)) == [("Why?", lesson), ("Fix it.\n\nBriefly.", "Done.")]


def test_commentary_is_no_answer_where_a_tool_call_ends_with_stop(log):
    log.ask("Why?")
    log.answer("Looking.", TICK)
    log.answer("Because.")
    assert exchanges(tail_of(log)) == [("Why?", "Because.")]


@pytest.mark.parametrize(("outcome", "turns"), [("succeeded", 1), ("interrupted", 0)])
def test_version_2_going_idle_ends_a_turn(home, outcome, turns):
    log = OpenCode2Log(home)
    log.ask("Why?")
    log.narrate("Because.")
    log.message("idle", outcome=outcome)
    tail = tail_of(log)
    assert (len(exchanges(tail, stillness=0)), tail.turn_is_open) == (turns, False)


def test_an_answer_with_no_question_is_counted_once(log):
    inject(log, "A schedule is due.")
    log.answer("Done.")
    tail = tail_of(log)
    assert (exchanges(tail), exchanges(tail), tail.unpaired) == ([], [], 1)
    log.turn("Why?")
    resumed = tail_of(log, tail.cursor)
    assert (len(exchanges(resumed)), resumed.unpaired) == (1, 0)


def test_an_answer_to_a_question_from_before_on_is_neither_read_nor_counted(log):
    log.ask("Private?")
    tail = tail_of(log, end_of(log))
    log.answer("Private.")
    assert (exchanges(tail), tail.unpaired) == ([], 0)


def test_a_quiz_is_known_across_polls(log):
    tail, seen = tail_of(log), []
    log.ask("Quiz me")
    log.narrate("", tool="study-note_next_question")
    log.answer("What is a heap?")
    for question in ("A tree", "Explain stacks", "Explain queues"):
        seen += tail.poll()
        log.turn(question, "Right.")
    assert [turn.tutoring for turn in seen] == [True, True, False]


def test_a_conversation_is_read_from_the_version_that_last_went_on_with_it(home):
    old = OpenCodeLog(home)
    old.turn("One?")
    tail = tail_of(old)
    assert len(exchanges(tail)) == 1
    new = OpenCode2Log(home, upgrading=old)
    new.turn("Two?", "Second.")
    assert (exchanges(tail), tail.unfamiliar) == ([("Two?", "Second.")], False)
    assert [question for question, _ in exchanges(tail_of(new))] == ["One?", "Two?"]
    old.now = lambda: time.time() + 1
    old.turn("Three?", "Third.")
    assert exchanges(tail) == [("Three?", "Third.")]


def test_version_2_undo_and_a_damaged_row(home):
    log = OpenCode2Log(home)
    log.turn("Lost?")
    log.run("UPDATE session_message SET data = '{' WHERE id = ?", log.prompt)
    log.turn("One?", "First.")
    log.turn("Undone?")
    log.run("UPDATE session_v2 SET revert = ?", json.dumps({"messageID": log.prompt}))
    tail = tail_of(log)
    assert exchanges(tail) == [("One?", "First.")]
    assert (tail.damaged, tail.unpaired, log.prompt in tail.rewound) == (1, 1, True)
