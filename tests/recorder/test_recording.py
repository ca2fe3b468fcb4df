"""The main job: which turns become what."""

import os
import signal
import sys
from pathlib import Path

import pytest

from kit.claude_code import ClaudeLog
from kit.dsh import DshLog
from kit.model import Hold, create, update
from kit.systems import only_posix
from kit.world import cli, files_under, until
from study_note.system import native


def test_a_turn_becomes_a_note_and_an_index_row_unaided(world, chat):
    chat.turn("What is a closure?", "A function with its environment.")
    until(lambda: "What is a closure" in world.index)
    assert "**In short:** A function with its environment." in chat.text
    assert f"(inbox/{chat.path.name}) — About What is a closure?" in world.index
    assert native.is_private(chat.path)


def test_a_conversation_that_is_off_causes_no_file_and_no_request(idle):
    chat = idle.conversation()
    chat.log.command("on")  # consent never comes from a log
    chat.turn("Private?")
    before = files_under(idle.home)
    assert cli("status", "--log", chat.log.path).returncode == 0
    assert files_under(idle.home) == before
    idle.start()
    other = idle.recording()
    other.learn("Public?")
    assert idle.model.questions == ["Public?"]
    assert not idle.holds(chat.log.id)


def test_only_turns_that_begin_while_on_count(world):
    chat = world.conversation()
    chat.turn("Before?")
    chat.log.ask("Under way?")
    world.clock.advance(1)
    chat.ok("on")
    chat.log.answer("Late.")
    chat.learn("First?")
    chat.ok("off")
    chat.turn("While off?")
    world.clock.advance(1)
    chat.ok("on")
    chat.learn("Second?")
    assert world.model.questions == ["First?", "Second?"]


def test_repeating_on_keeps_the_starting_point(world, chat):
    chat.learn("One?")
    chat.log.ask("Two?")
    world.clock.advance(5)
    chat.ok("on")
    chat.log.answer("Yes.")
    chat.ok("sync")
    assert chat.titles == ["One", "Two"]


def test_only_the_humans_text_and_the_final_answer_reach_the_model(world, chat):
    log = chat.log
    log.write(
        [
            log.started(),
            log.said("POLICY", kind="agent-instructions"),
            log.said("Why?"),
            log.answered("NARRATION", {"type": "tool-call"}),
            log.event("tool/result", text="TOOL"),
            log.said("Briefly."),
            log.answered("Because.", {"type": "reasoning", "text": "THOUGHT"}),
            log.ended(),
        ]
    )
    log.ask("Interrupted?")
    log.interrupt()
    chat.learn("Thanks.")
    (request,) = world.model.requests
    assert (request.message["question"], request.message["answer"]) == (
        "Why?\n\nBriefly.",
        "Because.",
    )


def test_a_skip_makes_no_note(world, chat):
    world.model.will({"action": "skip"})
    chat.learn("Commit this.")
    assert not world.notes
    assert world.audits[0]["outcome"] == "skip"


def test_a_follow_up_updates_its_section_and_keeps_the_old_text(world, chat):
    chat.learn("What is TCP?", "A long first answer.")
    chat.learn("And why?", "Short.")
    chat.learn("What is UDP?")
    assert chat.titles == ["And why", "What is UDP"]
    assert [source["number"] for source in chat.sections[0].sources] == [1, 2]
    assert world.index.count("\n- ") == 1
    assert any("history" in name for name in world.holds("A long first answer."))


def test_continue_is_a_follow_up_only_after_a_recorded_turn_with_a_long_answer(world, chat):
    chat.learn("continue", "Long. " * 100)
    chat.learn("What is TCP?")
    chat.learn("continue", "Done.")
    chat.learn("继续讲解", "很长。" * 100)
    assert world.model.questions == ["What is TCP?", "继续讲解"]


def test_a_chinese_conversation_gets_chinese_headings_and_replies(chat):
    chat.learn("Python 的闭包是什么？", "闭包是记住了环境的函数。\n```python\nf = lambda: x\n```")
    assert "**问题：**Python 的闭包是什么？" in chat.text.replace("** ", "**")
    assert "```python\nf = lambda: x\n```" in chat.text
    assert "记录：开" in chat.ok("status")


def test_the_language_setting_wins(world, chat):
    world.configure(language="zh")
    chat.learn("What is TCP?")
    assert "**结论：**" in chat.text
    assert "记录已关闭" in chat.ok("off")


def test_a_cut_is_marked_in_the_request_and_the_note(world, chat):
    world.configure(max_message_chars=100)
    chat.learn("Long?", "word " * 100)
    assert "[cut" in world.model.requests[0].message["answer"]
    assert "was cut" in chat.text


def test_turns_wait_out_the_debounce_but_sync_does_not(world, chat):
    world.configure(debounce_ms=600_000)
    chat.turn("One?")
    until(lambda: chat.status["waiting"] == 1)
    assert not world.model.requests
    world.clock.advance(601)
    until(lambda: chat.titles == ["One"])
    chat.learn("Two?")
    assert chat.titles == ["One", "Two"]


def test_one_request_at_a_time_per_conversation_and_conversations_side_by_side(world, chat):
    hold = world.model.will(Hold())
    chat.turn("A1?")
    chat.turn("A2?")
    assert hold.reached.wait(30)
    world.recording().learn("B1?")
    assert world.model.questions == ["A1?", "B1?"]
    hold.release.set()
    chat.ok("sync")
    chat.ok("sync")
    assert world.model.questions == ["A1?", "B1?", "A2?"]


def test_turns_that_finish_while_the_daemon_is_down_are_picked_up(world, chat):
    chat.learn("One?")
    world.stop()
    chat.turn("Two?")
    world.start()
    until(lambda: chat.titles == ["One", "Two"])
    assert world.model.questions == ["One?", "Two?"]


def test_more_conversations_than_watches_are_all_noticed(world):
    chats = [world.recording() for _ in range(8)]
    for number, chat in enumerate(chats):
        chat.turn(f"Question {number}?")
    world.until(lambda: len(world.notes) == 8)


def test_a_fork_starts_off_and_never_records_what_it_inherited(world, chat):
    chat.log.command("on")
    chat.learn("Parent?")
    fork = type(chat)(world, chat.log.fork())
    assert not fork.status["on"]
    world.clock.advance(1)
    fork.ok("on")
    fork.learn("Child?")
    assert world.model.questions == ["Parent?", "Child?"]


def test_a_newer_renumbered_log_doubles_nothing_and_an_unknown_one_is_reported(world):
    chat = world.recording(version=3)
    chat.learn("One?")
    newer = DshLog(world.home, id=chat.log.id, now=world.clock.now)
    newer.records, newer.turns = [r | {"seq": r["seq"] + 7} for r in chat.log.records], 1
    newer.write(newer.records)
    newer.turn("Two?")
    world.until(lambda: chat.titles == ["One", "Two"])
    assert world.model.questions == ["One?", "Two?"]
    DshLog(world.home, id=chat.log.id, version=99)
    assert "format 99" in chat.problems
    assert "format 99" in chat.refused("sync")


def test_a_log_truncated_while_the_daemon_is_down_is_read_on(world, chat):
    chat.learn("One?")
    size = chat.log.path.stat().st_size
    chat.learn("Two?")
    world.stop()
    os.truncate(chat.log.path, size)
    chat.turn("Three?", "A much longer answer than the one that was lost. " * 20)
    world.start()
    chat.ok("sync")
    assert world.model.questions == ["One?", "Two?", "Three?"]


def test_a_turn_outlives_its_log(world, chat):
    hold = world.model.will(Hold())
    chat.turn("One?")
    chat.turn("Two?")
    until(lambda: chat.status["waiting"] == 2)
    chat.log.path.unlink()
    hold.release.set()
    until(lambda: chat.titles == ["One", "Two"])
    assert "is gone" in chat.problems


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("junk", [b'{"type":"turn/st\n', b"\0" * 500 + b"\n", b"\xff\xfe\n"])
def test_a_bad_record_between_two_good_turns_is_counted(world, compressed, junk):
    chat = world.recording(compressed=compressed)
    chat.turn("One?")
    chat.log.append(junk)
    chat.learn("Two?", "Half an emoji: \ud83d")
    assert chat.titles == ["One", "Two"]
    assert chat.status["damaged_records"] == 1


def test_a_blank_conversations_opt_in_lapses_by_the_logs_times(world):
    late, prompt = world.conversation(), world.conversation()
    assert "ten minutes" in late.ok("on")
    prompt.ok("on")
    world.stop()
    prompt.turn("In time?")
    world.clock.advance(601)
    late.turn("Someone else's question?")
    world.start()
    assert not late.status["on"]
    assert "/note last" in late.problems
    prompt.learn("Later?")
    assert world.model.questions == ["In time?", "Later?"]
    prompt.log.path.write_bytes(
        prompt.log.encode([{"type": "session", "version": 4, "id": prompt.log.id}])
    )
    assert prompt.status["on"]


def test_without_create_topics_the_model_chooses_only_among_existing_folders(world):
    world.configure(create_topics=False)
    (world.vault / "physics").mkdir(parents=True)
    (world.vault / "attachments").mkdir()
    for topic in ("Physics", "../../etc", "invented", "attachments"):
        world.model.will(lambda message, topic=topic: create(message, topic=topic))
        world.recording().learn(f"Where does {len(world.notes)} go?")
    assert [path.parent.name for path in world.notes] == ["inbox", "inbox", "inbox", "physics"]
    assert world.model.requests[0].message["topics"] == ["inbox", "physics"]


def test_a_second_answer_to_a_turn_revises_its_section(world, chat):
    log = chat.log
    start, question, *_ = records = log.turn_records("Why?", "First try.")
    log.write(records)
    chat.ok("sync")
    log.write([start, question, log.answered("Second try."), log.ended()])
    chat.ok("sync")
    (section,) = chat.sections
    assert "Second try." in section.body
    chat.edit(lambda text: text[: section.start])
    log.write([start, question, log.answered("Third try."), log.ended()])
    chat.ok("sync")
    assert not chat.sections


def test_a_card_keeps_its_id_through_an_update(world, chat):
    cards = [{"front": "What does TCP guarantee?", "back": "Order"}]
    reworded = [{"front": "What does TCP guarantee you?", "back": "Order and delivery"}]
    world.model.will(lambda m: create(m, cards=cards), lambda m: update(m, cards=reworded))
    chat.learn("What is TCP?")
    marker = chat.text[chat.text.index("card:") :][:17]
    chat.learn("And more?")
    assert f"What does TCP guarantee you? <!-- dsh-study-note:{marker}" in chat.text


@only_posix
def test_sigterm_stops_the_daemon_mid_request_and_the_turn_is_kept(idle):
    process, hold = idle.spawn(), idle.model.will(Hold())
    chat = idle.recording()
    chat.turn("Secret question?", "Secret answer.")
    assert hold.reached.wait(60)
    process.send_signal(signal.SIGTERM)
    assert process.wait(30) == 0
    assert not idle.places.socket.exists()
    idle.spawn()
    until(lambda: "turn_done" in idle.output.read_text())
    assert chat.titles == ["Secret question"]
    assert "Secret" not in idle.output.read_text()


def test_a_second_daemon_is_refused_with_the_first_ones_pid(idle):
    first = idle.spawn()
    second = cli("run")
    assert second.returncode == 1
    assert f"pid {first.pid}" in second.stderr
    assert idle.is_up()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_the_daemon_listens_on_no_tcp_port(idle):
    pid = idle.spawn().pid
    sockets = {
        os.readlink(link)[8:-1] for link in Path(f"/proc/{pid}/fd").iterdir() if link.exists()
    }
    rows = [
        row.split() for t in Path("/proc/net").glob("tcp*") for row in t.read_text().splitlines()
    ]
    assert not [row for row in rows if row[9] in sockets]


def test_changed_settings_apply_at_once_and_broken_ones_are_reported(world, chat):
    world.configure(model="another")
    chat.learn("One?")
    assert world.model.requests[0].body["model"] == "another"
    world.configure(timeout_ms=-1)
    assert "timeout_ms" in chat.ok("status")
    chat.learn("Two?")
    assert chat.titles == ["One", "Two"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has watches")
def test_a_turn_in_any_conversation_is_noticed_with_no_poll(world):
    chats = [world.recording() for _ in range(12)]
    for chat in chats:
        chat.learn("One?")
    world.clock.is_frozen = True  # so no pause ends, and nothing is polled
    for chat in chats:
        chat.turn("Two?")
        until(lambda chat=chat: chat.titles == ["One", "Two"])


def test_an_answer_that_gives_no_turn_is_counted_in_status_and_import(world):
    chat = world.recording(kind=ClaudeLog)
    chat.learn("What is TCP?")
    chat.log.ask("<system-reminder>Tidy up.</system-reminder>")
    chat.log.answer("Here is an answer that nobody asked for.")
    until(lambda: chat.status["unpaired_answers"] == 1)
    assert "1 finished answer" in chat.ok("status")
    assert "1 finished answer" in cli("import", chat.log.path, "--dry-run").stdout
