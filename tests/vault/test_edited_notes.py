"""Notes belong to people, who edit, move, sync and break them."""

import hashlib
import json
import os
import shutil
import subprocess

import pytest

from kit.model import Hold, create, update
from kit.systems import only_posix
from kit.world import cli, files_under
from study_note.vault.format.markers import INDEX_END, INDEX_START

RESAVES = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "front matter": lambda text: "---\ntags: [no, 0123]\n# mine\n---\n" + text,
    "all three": lambda text: "\ufeff" + ("---\na: b\n---\n" + text).replace("\n", "\r\n"),
    "blank first line": lambda text: "\n" + text,
    "no final newline": str.rstrip,
    "spaces after markers": lambda text: text.replace("-->\n", "--> \n"),
    "text between sections": lambda text: text.replace(":end -->\n", ":end -->\n\nMine.\n"),
}
DAMAGE = {
    "lost end marker": lambda data: data.replace(b":end -->", b":edn -->"),
    "broken metadata": lambda data: data.replace(b'{"version"', b"{version"),
    "merge conflict": lambda data: data + b"<<<<<<< HEAD\na\n=======\nb\n>>>>>>> theirs\n",
    "not UTF-8": lambda data: data + "é".encode("latin-1"),
    "UTF-16 that was cut off": lambda data: data.decode().encode("utf-16")[:-1],
    "over 10 MiB": lambda data: data + b"x" * (10 << 20),
    "newer format": lambda data: data.replace(b'"version":3', b'"version":4'),
}


def outside_our_parts(chat):
    text = chat.text
    for section in reversed(chat.sections):
        text = text[: section.start] + text[section.end :]
    return [line for line in text.splitlines(keepends=True) if ":document" not in line]


@pytest.mark.parametrize("resave", RESAVES.values(), ids=RESAVES)
def test_an_ordinary_save_is_no_edit_and_keeps_every_byte(world, chat, resave):
    chat.learn("One?")
    chat.edit(resave)
    chat.path.chmod(0o644)
    mode = chat.path.stat().st_mode
    before, start = outside_our_parts(chat), chat.text[:5]
    chat.learn("And more?")
    assert chat.titles[0].strip() == "And more"
    assert (outside_our_parts(chat), chat.text[:5]) == (before, start)
    chat.learn("Two?")
    assert len(chat.sections) == 2
    assert chat.text.count("\r\n") in (0, chat.text.count("\n"))
    assert chat.path.stat().st_mode == mode
    assert world.index.count("\n- [One]") == 1


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_vault_that_powershell_saved_is_read_and_continued_in_utf8(world, chat, encoding):
    chat.learn("One?", "So.\n\n- Q: 闭包是什么?\n  - A: 𠮷")
    path, readme = chat.path, world.vault / "README.md"
    for file in (path, readme):
        text = f"\ufeff{file.read_text()}\n我的话。\n".replace("\n", "\r\n")
        file.write_bytes(text.encode(encoding))
    saved = path.read_bytes()
    found = cli("search", "闭包")
    assert (path.name in found.stdout, found.stderr) == (True, "")
    assert "𠮷" in cli("review", input="\nq\n").stdout
    assert path.read_bytes() == saved
    chat.learn("And more?")
    world.recording().learn("Two?")
    assert (chat.titles, "我的话。\r\n" in chat.text) == (["And more"], True)
    assert ("我的话。" in world.index, world.index.count("\n- [")) == (True, 2)


def test_a_run_of_prettier_is_no_edit(world, chat, installed):
    prettier = installed("node_modules/prettier/bin/prettier.cjs")
    lesson = (
        "Yes.\n* *a*  \n  b\n\n1) x\n1) y\n\n|a|b|\n|-|-|\n|1|2|\n\n```js\nf('x')\n```\n\n中文abc"
    )
    cards = [{"front": "Why __this__?", "back": "2 * 3"}]
    world.model.will(lambda message: create(message, cards=cards, understanding="I see."))
    chat.learn("One?", lesson)
    before = chat.text
    subprocess.run([installed("node"), prettier, "--write", chat.path], check=True)
    assert chat.text != before
    chat.learn("And more?")
    assert chat.titles == ["And more"]


def test_an_edited_section_gets_one_supplement_that_later_follow_ups_update(chat):
    chat.learn("One?")
    chat.learn("Two?")
    chat.edit(lambda text: text.replace("The answer to One?", "My own words."))
    edited = chat.sections[0].body
    for number in range(3):
        chat.learn(f"And {number}?")
    assert chat.titles == ["One", "And 2", "Two"]
    assert chat.sections[0].body == edited


def test_sections_may_be_deleted_and_reordered(world, chat):
    for question in ("Ohm?", "Two?", "Three?"):
        chat.learn(question)
    one, _, three = (chat.text[s.start : s.end] for s in chat.sections)
    head = chat.text[: chat.sections[0].start]
    chat.edit(lambda text: f"{head}{three}\n\n{one}\n{text.splitlines()[-1]}\n")
    world.restart()
    chat.learn("And Ohm?")
    assert chat.titles == ["Three", "And Ohm"]


def test_an_edit_saved_while_the_model_answers_survives_with_no_second_request(world, chat):
    chat.learn("One?")
    hold = world.model.will(Hold(update))
    chat.turn("And more?")
    assert hold.reached.wait(30)
    chat.edit(lambda text: text.replace("The answer", "My answer"))
    hold.release.set()
    chat.ok("sync")
    assert "My answer to One?" in chat.text
    assert (chat.titles, len(world.model.requests)) == (["One", "And more"], 2)


@pytest.mark.parametrize("place", ["renamed (1) #2.md", "a/b/c/d/e/f/g/深.md", "x/README.md"])
def test_a_moved_note_is_found_and_stays_put(world, place):
    chat = world.recording("pinned")
    chat.learn("One?")
    old, new = chat.path, world.vault / place
    new.parent.mkdir(parents=True, exist_ok=True)
    old.rename(new)
    old.write_text("Another file, with the old name.")
    chat.learn("Two?")
    assert "Two?" in new.read_text()
    assert "pinned" not in world.index


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_note_stops_its_own_conversation_alone(world, chat, damage):
    chat.learn("One?")
    path, sound = chat.path, chat.path.read_bytes()
    path.write_bytes(damage(sound))
    chat.turn("Two?")
    chat.refused("sync")
    assert f"{path}, line " in chat.problems
    assert (chat.status["waiting"], path.read_bytes()) == (1, damage(sound))
    world.recording().learn("Elsewhere?")
    assert world.send("reindex", wait=True)["ok"]
    path.write_bytes(sound)
    world.until(lambda: chat.titles == ["One", "Two"])
    assert world.model.questions == ["One?", "Elsewhere?", "Two?"]


def test_a_note_that_comes_back_with_a_conflict_copy(world, chat):
    chat.learn("One?")
    path, away = chat.path, world.home / "away.md"
    path.rename(away)
    chat.turn("Two?")
    chat.refused("sync")
    assert not world.notes
    away.rename(path)
    copy = shutil.copy(path, path.with_suffix(".sync-conflict-1.md"))
    world.until(lambda: chat.titles == ["One", "Two"])
    chat.ok("sync")
    assert path.name in chat.problems
    assert copy.name in chat.problems
    assert (path.name in world.index, copy.name in world.index) == (True, False)


@only_posix
def test_a_symlinked_vault_works_and_unrelated_files_break_nothing(idle):
    real = idle.home / "real"
    for folder in (".git", ".obsidian", "pictures"):
        (real / folder).mkdir(parents=True)
    idle.vault.symlink_to(real)
    (real / "big.md").write_bytes(b"x" * (11 << 20))
    (real / "junk.md").write_bytes(bytes(range(256)))
    (real / os.fsdecode(b"caf\xe9.md")).write_text("x")
    os.mkfifo(real / "pipe.md")
    (real / "loop").symlink_to(real)
    idle.start()
    idle.recording().learn("One?")
    (note,) = (real / "inbox").iterdir()
    shutil.copy(note, real / ".git")
    assert idle.send("reindex", wait=True)["data"]["notes"] == 1


@pytest.mark.parametrize("link", ["inbox", ".study-note", ".study-note/requests", "README.md"])
def test_no_write_follows_a_link_out_of_the_vault(world, chat, link):
    outside = world.home / "outside"
    outside.mkdir()
    (outside / "file").write_text("mine")
    (world.vault / link).parent.mkdir(parents=True)
    (world.vault / link).symlink_to(outside / "file" if link == "README.md" else outside)
    chat.turn("One?")
    assert "is a link" in chat.refused("sync")
    assert files_under(outside) == {"file": b"mine"}


def test_the_index_keeps_handwritten_text_and_depends_only_on_the_notes(world, chat):
    chat.learn("One?")
    world.recording("b").learn("Two [x] <b>?")
    readme = world.vault / "README.md"
    mine = f"Before\n{world.index}After"
    readme.write_text(mine)
    chat.edit(lambda text: text.replace("# One", "# Renamed", 1))
    world.send("reindex", wait=True)
    assert readme.read_text() == mine.replace("[One]", "[Renamed]")

    twin = shutil.copytree(world.vault, world.home / "twin")
    (twin / "README.md").write_text(f"Before\n# Study notes\n\n{INDEX_START}\n{INDEX_END}\nAfter")
    cli("reindex", STUDY_NOTE_HOME=str(world.home / "other"), STUDY_NOTE_NOTES_DIR=str(twin))
    assert (twin / "README.md").read_bytes() == readme.read_bytes()


@pytest.mark.parametrize(
    "broken", [INDEX_START, f"{INDEX_END}\n{INDEX_START}", f"{INDEX_START}\n{INDEX_END}\n" * 2]
)
def test_broken_index_markers_are_reported_and_repaired_with_no_request(world, chat, broken):
    world.vault.mkdir()
    (world.vault / "README.md").write_bytes(broken.encode())
    chat.turn("One?")
    assert "README.md, line 1" in chat.refused("sync")
    assert "README.md, line 1" in chat.ok("status")
    assert (world.index, chat.titles) == (broken, ["One"])
    (world.vault / "README.md").unlink()
    world.until(lambda: "One" in world.index)
    assert len(world.model.requests) == 1


def test_a_moved_vault_is_the_same_vault_and_another_starts_afresh(world, chat):
    chat.learn("One?")
    world.vault = world.vault.rename(world.home / "moved")
    world.configure(notes_dir="~/moved")
    chat.learn("Two?")
    assert chat.titles == ["One", "Two"]
    world.vault = world.home / "another"
    world.configure(notes_dir="~/another")
    chat.learn("Three?")
    assert chat.titles == ["Three"]


def write_plugin_note(vault, session, edited):
    body = "## Old\n\n### ✅ 一句话结论\n\nIt was so.\n"
    digest = hashlib.sha256(body.encode()).hexdigest()
    section = {"id": "a" * 16, "hash": digest, "sourceSeqs": [1, 2], "turns": [1]}
    meta = {"version": 1, "sessionId": session, "title": "Old", "sections": [section]}
    marker = f"<!-- dsh-study-note:section:{'a' * 16}:"
    mine = "Mine.\n" if edited else ""
    (vault / ".study-note").mkdir(parents=True)
    (vault / "old.md").write_text(
        f"<!-- dsh-study-note:document {json.dumps(meta)} -->\n# Old\n\n"
        f"{marker}start -->\n{body}{mine}{marker}end -->\n"
    )
    state = {"version": 1, "sessions": {session: {"enabled": True, "topic": "pinned"}}}
    (vault / ".study-note/state.json").write_text(json.dumps(state))


@pytest.mark.parametrize(("edited", "titles"), [(False, ["And so"]), (True, ["Old", "And so"])])
def test_a_plugin_note_is_continued_in_place(world, edited, titles):
    chat = world.conversation()
    chat.turn("Old?")
    write_plugin_note(world.vault, chat.log.id, edited)
    assert not chat.status["on"]
    world.clock.advance(1)
    assert "Nothing to add" in chat.ok("last")
    chat.ok("on")
    chat.learn("And so?")
    assert (chat.path.name, chat.titles, chat.status["topic"]) == ("old.md", titles, "pinned")


def test_the_plugins_own_vault_is_indexed_unchanged_and_continued(world, samples):
    shutil.copytree(samples / "plugin-notes", world.vault, copy_function=shutil.copyfile)
    before = {path: path.read_bytes() for path in world.notes}
    assert world.send("reindex", wait=True)["data"]["notes"] == 3
    assert {path: path.read_bytes() for path in world.notes} == before
    for session in json.loads((world.vault / ".study-note/state.json").read_text())["sessions"]:
        chat = world.recording(id=session)
        chat.log.turns = 50
        protected = [section.body for section in chat.sections if section.edited]
        chat.learn("And more?")
        assert "And more" in chat.titles
        assert all(body in chat.text for body in protected)
    assert world.notes == list(before)
