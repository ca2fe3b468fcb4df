"""What `forget` erases, what it names, and how a forgotten conversation stays out."""

import json
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from kit import exports
from kit.claude_code import ClaudeLog
from kit.computers import Computer, SyncTool
from kit.model import Hold, create
from kit.world import PROGRAM, cli, files_under, until

DAY = 86400
CARD = {"front": "Embarrassing?", "back": "Very"}


def forget(name, *options):
    done = cli("forget", "--session", name, "--yes", *options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def pair(tmp_path, model):
    laptop, desktop = (Computer(tmp_path / name, model) for name in ("laptop", "desktop"))
    return laptop, desktop, SyncTool(laptop, desktop).sync


def export_of(home, *names):
    chats = [exports.chatgpt(name, [(f"What is {name}?", f"It is {name}.")]) for name in names]
    (file := home / "conversations.json").write_text(json.dumps(chats))
    return file


def test_only_a_digest_is_left_and_the_rest_is_named(world):
    world.model.will(lambda message: create(message, topic="divorce", cards=[CARD]))
    chat = world.recording(kind=ClaudeLog)
    chat.learn("What is alimony?")
    cli("review", input="t\nMy blunder\n1\nq\n")
    cli("export", "anki", "deck.apkg")
    shutil.copy(world.places.study, world.places.data / "study.db.v3-1.backup")
    index_copy = world.vault / "README (conflicted copy).md"
    index_copy.write_text(f"My own line.\n{world.index}")
    (wide_copy := world.vault / "README (2).md").write_text(index_copy.read_text(), "utf-16")
    (audit,) = world.vault.glob(".study-note/requests/*.json")
    audit.rename(audit.with_name(f".{audit.name}.icloud"))
    (world.vault / "divorce/.DS_Store").touch()

    said = forget(chat.name, "--note")
    for text in (chat.log.id, "alimony", "Embarrassing", "My blunder", "divorce"):
        assert world.holds(text) == [], text
    assert list(world.vault.glob(".study-note/requests/*")) == []
    assert index_copy.read_text().startswith("My own line.\n")
    assert wide_copy.read_text() == index_copy.read_text()
    assert chat.log.path.name in said and "_study" in said
    with closing(sqlite3.connect(world.places.database)) as database:
        assert database.execute("SELECT count(*) FROM turns").fetchone() == (0,)
    world.recording().learn("What is TCP?")
    assert world.model.requests[-1].message["topics"] == ["inbox"]
    chat.ok("off")
    assert world.holds(chat.log.id) == []


def test_no_import_takes_it_until_it_is_named_with_redo(world):
    chat = world.conversation(ClaudeLog)
    chat.turn("What came before on?")
    chat.ok("on")
    chat.learn("What came after?")
    forget(chat.name, "--note")
    world.model.everything.clear()
    for options in ((), ("--match", "before"), ("--session", chat.name)):
        done = cli("import", world.home / ".claude", "--yes", *options)
        assert (done.returncode, "--redo" in done.stdout) == (0, True), done.stderr
    assert world.model.questions == []
    assert "--session" in cli("import", world.home / ".claude", "--yes", "--redo").stderr
    cli("import", world.home / ".claude", "--yes", "--redo", "--session", chat.name)
    assert chat.titles == ["What came before on", "What came after"]


def test_on_records_a_forgotten_conversation_again_from_then(chat):
    chat.learn("What is forgotten?")
    forget(chat.name, "--note")
    chat.ok("on")
    chat.learn("What is new?")
    cli("status")
    assert (chat.titles, chat.status["on"], len(chat.world.audits)) == (["What is new"], True, 1)


def test_one_that_a_running_import_has_yet_to_reach_stays_out(idle):
    names = [f"chat{number}" for number in range(6)]
    idle.model.will(*(holds := [Hold() for _ in range(4)]))
    with subprocess.Popen([*PROGRAM, "import", export_of(idle.home, *names), "--yes"]) as running:
        until(lambda: all(hold.reached.is_set() for hold in holds))
        forget("chatgpt:chat5")
        for hold in holds:
            hold.release.set()
    assert (running.returncode, len(idle.notes), idle.holds("chat5")) == (0, 5, [])
    cli("import", "conversations.json", "--yes")
    assert "What is chat5?" not in idle.model.questions


def test_the_other_computer_erases_it_too_and_never_sends_it(home, model, pair):
    laptop, desktop, sync = pair
    model.will(lambda message: create(message, cards=[CARD]))
    laptop.run("import", file := export_of(home, "alimony"), "--yes")
    sync()
    desktop.run("review", input="t\nMy blunder\n1\nq\n")
    laptop.run("forget", "--session", "chatgpt:alimony", "--note", "--yes")
    sync()
    desktop.run("status")
    assert desktop.holds("Embarrassing") + desktop.holds("blunder") + desktop.holds("alimony") == []
    desktop.run("import", file, "--yes")
    assert len(model.requests) == 1


@pytest.mark.parametrize("is_note_gone", [False, True])
def test_forget_works_on_a_computer_that_has_only_reviewed_it(home, model, pair, is_note_gone):
    laptop, desktop, sync = pair
    model.will(lambda message: create(message, cards=[CARD]))
    (log := ClaudeLog(home / "laptop")).turn("What is alimony?")
    laptop.run("import", log.path, "--yes")
    sync()
    desktop.run("review", input="t\nMy blunder\n1\nq\n")
    if is_note_gone:
        shutil.rmtree(desktop.vault / "inbox")
    desktop.run("forget", "--session", f"claude-code:{log.id[:8]}", "--note", "--yes")
    assert desktop.holds("Embarrassing") + desktop.holds("blunder") + desktop.holds(log.id) == []


def test_a_mark_from_elsewhere_stops_a_conversation_that_is_on(world, tmp_path):
    chat, other = world.recording(kind=ClaudeLog), Computer(tmp_path, world.model)
    chat.learn("What is first?")
    other.run("forget", "--session", chat.name, "--yes")
    shutil.copytree(other.vault / "_study", world.vault / "_study")
    chat.turn("What is second?")
    until(lambda: not world.audits)
    assert (chat.status["on"], world.model.questions) == (False, ["What is first?"])


def test_no_rule_takes_a_conversation_that_was_forgotten_elsewhere(idle, tmp_path):
    (course := idle.home / "course").mkdir()
    cli("always", "on", course)
    private, plain = (idle.conversation(ClaudeLog, cwd=str(course)) for _ in range(2))
    private.turn("What is private?")
    plain.turn("What is plain?")
    other = Computer(tmp_path, idle.model)
    other.run("forget", "--session", private.name, "--yes")
    shutil.copytree(other.vault / "_study", idle.vault / "_study")
    idle.start()
    until(lambda: plain.titles)
    assert (private.status["on"], idle.model.questions) == (False, ["What is plain?"])


def test_a_note_in_node_modules_is_found_and_forgotten(idle):
    saved = cli("save", "--topic", "node_modules", "--offline", "--json", input="Zebras look up.")
    package = idle.vault / "node_modules/left-pad"
    package.mkdir()
    shutil.copy(idle.notes[0], package / "copy.md")
    (hit,) = json.loads(cli("search", "zebras", "--json").stdout)
    assert "left-pad" not in hit["path"]
    shutil.rmtree(package)
    forget(json.loads(saved.stdout)["session"], "--note")
    assert idle.notes == []


def age(files, days):
    for file in files:
        os.utime(file, (time.time() - days * DAY,) * 2)


@pytest.mark.parametrize("command", [["status"], ["search", "x"], ["review"], ["reindex"]])
def test_audit_files_expire_after_30_days_with_no_daemon(idle, command):
    cli("import", export_of(idle.home, "a", "b", "c"), "--yes")
    old, young, from_before = idle.vault.glob(".study-note/requests/*.json")
    from_before = from_before.rename(str(from_before).replace(".expires", ""))
    age([old, from_before], 31)
    age([young], 29)
    cli(*command)
    assert [file.exists() for file in (old, young, from_before)] == [False, True, True]
    idle.configure(audit_retention_days=0)
    age([young], 99)
    cli(*command)
    assert young.exists()
    idle.configure(audit_retention_days=30)
    cli(*command)
    assert files_under(idle.vault / ".study-note/requests") == {}


def test_an_audit_file_expires_though_a_sync_tool_has_renewed_its_time(idle):
    folder = idle.vault / ".study-note/requests"
    folder.mkdir(parents=True)
    name = f"{'0' * 32}-20200101T120000000000-abcdef.expires"
    for copy in (f"{name}.json", f".{name[:-9]}0.expires.json.icloud", f"{name} (conflict).json"):
        (folder / copy).write_text("{}")
    cli("status")
    assert files_under(folder) == {}
