"""One suite for every host's reader."""

import io
import json
import shutil
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kit.claude_code import ClaudeLog
from kit.codex import CodexLog
from kit.cursor import CursorLog
from kit.deeptutor import DeepTutorLog
from kit.dsh import DshLog, frame
from kit.gemini_cli import GeminiCliLog
from kit.model import create
from kit.opencode import OpenCode2Log, OpenCodeLog
from kit.pi import PiLog
from kit.world import cli, logs_in
from study_note.app.imports.log_turns import turns_in
from study_note.hosts import HOSTS
from study_note.hosts.contracts.source import Log, LogError
from study_note.hosts.reading.batches import MAX_RECORD_BYTES, ZSTD_MAGIC, read_batches
from study_note.hosts.registry import Hosts

APPENDING = {
    "dsh": DshLog,
    "dsh-0-plain": lambda home: DshLog(home, version=0, compressed=False),
    "claude-code": ClaudeLog,
    "codex": CodexLog,
    "codex-legacy": lambda home: CodexLog(home, legacy=True),
    "gemini-cli": GeminiCliLog,
    "pi": PiLog,
}
WITH_TOOLS = {**APPENDING, "opencode": OpenCodeLog, "opencode-2": OpenCode2Log, "cursor": CursorLog}
WRITERS = {**WITH_TOOLS, "deeptutor": DeepTutorLog}
AWKWARD = "闭包 🙂 a\u2028b \\n `$x`\r\nend"


@pytest.fixture(params=WRITERS.values(), ids=WRITERS)
def writer(request, home):
    return request.param(home)


def test_every_live_host_is_in_this_suite():
    assert {name for name in WRITERS if name in HOSTS} == set(Hosts().all_live())


def open_log(writer):
    (log,) = logs_in(writer.path)
    return Hosts().live(writer.host), log


def questions(tail):
    return [turn.question for turn in tail.poll()]


def test_a_log_is_known_by_its_content_and_its_text_is_kept(writer, home):
    writer.turn(AWKWARD, AWKWARD + "!")
    copy = shutil.copy(writer.path, home / "anything")
    (turn,) = json.loads(cli("turns", copy, "--json").stdout)
    assert turn == {
        "id": turn["id"],
        "question": AWKWARD,
        "answer": AWKWARD + "!",
        "model": getattr(writer, "model", "mock-model"),
    }


def test_only_finished_turns_count(writer):
    writer.ask("Interrupted?")
    writer.interrupt()
    writer.ask("Open?")
    host, log = open_log(writer)
    tail = host.tail(log)
    assert (questions(tail), tail.turn_is_open) == ([], True)
    writer.answer("Now.")
    assert (questions(tail), tail.turn_is_open) == (["Open?"], False)


def test_a_new_tail_resumes_from_a_cursor_in_the_middle_of_a_turn(writer):
    writer.turn("One?")
    writer.ask("Two?")
    host, log = open_log(writer)
    tail = host.tail(log)
    assert questions(tail) == ["One?"]
    writer.answer("Now.")
    assert questions(host.tail(log, tail.cursor))[-1:] == ["Two?"]


def test_a_conversation_is_found_by_a_prefix_of_its_id(writer):
    writer.turn("What is first?")
    host, log = open_log(writer)
    assert Hosts().resolve(f"{writer.host}:{writer.id[:-3]}", None) == log
    assert host.preview(log).question == "What is first?"


def test_a_turn_goes_from_log_to_note(world, writer):
    writer.turn("Before?")
    world.clock.advance(1)
    writer.now = world.clock.now
    chat = world.recording(kind=lambda *_, **__: writer)
    chat.turn("One?")
    world.until(lambda: chat.titles == ["One"], step=0.1)


@pytest.mark.parametrize("kind", WITH_TOOLS.values(), ids=WITH_TOOLS)
def test_what_was_explained_in_mid_turn_is_sent_too(world, kind):
    lesson = "A float cannot hold 0.1 exactly, and the error grows with each term of a long sum."
    chat = world.conversation(kind=lambda home, now: kind(home))
    chat.turn("Before?")
    chat.ok("on")
    chat.log.ask("Fix the totals.")
    chat.log.narrate("Let me look at the file in which the totals are added up, and at its tests.")
    chat.log.narrate(f"{lesson} The key is sk-{'aB3dE6gH9' * 4}.")
    chat.log.answer("Done.")
    world.model.will(lambda message: create(message, conclusion=lesson))
    chat.ok("sync")
    sent = world.model.requests[0].message
    assert (sent["answer"], sent["before_answer"]) == ("Done.", f"{lesson} The key is [REDACTED].")
    assert (lesson in chat.text, "Not in the answer" in chat.text) == (True, False)
    assert json.loads(cli("turns", chat.log.path, "--json").stdout)[-1]["answer"] == "Done."


@pytest.mark.parametrize("kind", WITH_TOOLS.values(), ids=WITH_TOOLS)
def test_a_log_that_grows_with_nothing_we_understand_is_reported(world, kind):
    chat = world.conversation(kind=lambda home, now: kind(home))
    chat.turn("Before?")
    chat.ok("on")
    chat.log.babble()
    world.clock.advance(2)
    assert "upgrade study-note" in chat.problems


@pytest.mark.parametrize("kind", APPENDING.values(), ids=APPENDING)
@settings(max_examples=25)
@given(data=st.data())
def test_any_split_of_the_bytes_gives_the_same_turns(home, kind, data):
    writer = kind(home)
    for number in range(3):
        writer.turn(f"{number}{AWKWARD}", ZSTD_MAGIC.decode("latin-1"))
    host, log = open_log(writer)
    whole, expected = writer.path.read_bytes(), list(host.tail(log).poll())
    cuts = [int(len(whole) * part) for part in data.draw(st.lists(st.floats(0.3, 1), max_size=8))]
    tail, seen = host.tail(log), []
    for cut in [*sorted(cuts), len(whole)]:
        writer.path.write_bytes(whole[:cut])
        tail = host.tail(log, tail.cursor) if data.draw(st.booleans()) else tail
        seen += tail.poll(stillness=0)
        assert tail.damaged == 0
    seen += tail.poll()
    assert (list(dict.fromkeys(seen)), len(expected)) == (expected, 3)


def test_a_torn_frame_that_dsh_truncates_and_overwrites(home):
    writer = DshLog(home)
    writer.turn("One?")
    sound = writer.path.read_bytes()
    writer.append(writer.encode(writer.turn_records("Lost?", "Lost."))[:-5])
    host, log = open_log(writer)
    tail = host.tail(log)
    assert questions(tail) == ["One?"]
    writer.path.write_bytes(sound)
    writer.turn("Two?")
    assert (questions(tail), tail.damaged) == (["Two?"], 0)


@pytest.mark.parametrize("ending", ["max-tokens", "error", "aborted", "interrupted", "forked"])
def test_a_dsh_turn_must_have_completed(home, ending):
    writer = DshLog(home)
    writer.write([writer.started(), writer.said("Q?"), writer.answered("A"), writer.ended(ending)])
    assert not list(turns_in(writer.path))


@pytest.mark.parametrize("compressed", [False, True])
def test_a_huge_record_or_a_zstd_bomb_is_passed_over_in_bounded_memory(home, compressed):
    writer = DshLog(home, compressed=compressed)
    writer.turn("One?")
    writer.append(frame(b"x" * (200 << 20)) if compressed else b"x" * 3 * MAX_RECORD_BYTES + b"\n")
    writer.turn("Two?")
    host, log = open_log(writer)
    tail = host.tail(log)
    tracemalloc.start()
    found, (_, peak) = questions(tail), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (found, tail.damaged) == (["One?", "Two?"], 1)
    assert peak < 2 * MAX_RECORD_BYTES


def test_a_log_that_became_another_conversations_is_an_error(home):
    ours, theirs = DshLog(home), DshLog(home)
    host, log = open_log(ours)
    with pytest.raises(LogError, match="header"):
        questions(host.tail(Log(log.conversation, theirs.path)))


@pytest.mark.parametrize("content", [b"", b"hello\n", b'{"a":1}\n', ZSTD_MAGIC + b"junk"])
def test_anything_else_is_an_error_and_not_an_empty_list(home, content):
    (home / "file").write_bytes(content)
    result = cli("turns", "file", "--json")
    assert (result.returncode, result.stdout) == (1, "")
    text, for_programs = result.stderr.splitlines()
    assert "not a conversation log" in text
    assert json.loads(for_programs)["code"] == "log.not_a_log"


@pytest.mark.parametrize("host", ["dsh", "claude-code", "codex", "deeptutor", "opencode", "pi"])
def test_the_real_hosts_logs(samples, home, host):
    cases = sorted(shutil.copytree(samples / host, home / host).rglob("expected*.json"))
    assert cases
    for case in cases:
        expected = json.loads(case.read_text())
        wanted = [
            (
                t["question"],
                t.get("answer_stitched") or t.get("answer_after_notification") or t["answer"],
            )
            for t in expected["turns"]
            if not (t.get("inherited") or t.get("rewound"))
        ]
        session = expected["session"] if host == "opencode" else ""  # its file holds several
        found = turns_in(case.parent / expected["log"], session=session)
        assert [(turn.question, turn.answer) for turn in found] == wanted, case


@pytest.mark.parametrize("encode", [frame, bytes], ids=["compressed", "plain"])
@pytest.mark.parametrize("begun", [0, 2, 9])
@pytest.mark.parametrize("reads_before", range(1, 8))
def test_a_log_that_grows_between_any_two_reads_loses_nothing(encode, begun, reads_before):
    records = [b'{"number": %d}' % number for number in range(4)]
    first, *later = (encode(record + b"\n") for record in records)
    whole = first + b"".join(later)

    class Growing(io.BytesIO):
        reads = 0

        def read(self, size):
            self.reads += 1
            visible = len(first) + begun if self.reads <= reads_before else len(whole)
            return super().read(max(min(size, visible - self.tell()), 0))

    file, offset, lines = Growing(whole), 0, []
    for _ in range(reads_before + 1):
        for batch in read_batches(file, offset):
            assert not batch.damaged
            if not batch.unterminated:
                lines += filter(None, batch.lines)
                offset = batch.end or offset
    assert lines == records
