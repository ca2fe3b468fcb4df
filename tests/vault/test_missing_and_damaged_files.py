"""A vault that is away, notes that cannot be read, copies, and damaged databases."""

import json
import os
import shutil
import sqlite3
from pathlib import Path

import pytest

from kit.notes import edit, lesson, write_note
from kit.systems import IS_WINE, only_posix
from kit.world import cli, until
from study_note.system import files
from study_note.system.sqlite import Database
from study_note.text.errors import StudyNoteError

CARD = ("Which port has DNS?", "53")


@pytest.fixture
def note(idle):
    return write_note(idle.vault, "net/a.md", lesson("Ports", "Resolvers listen.", CARD))


def found(words):
    return [hit["path"] for hit in json.loads(cli("search", words, "--json").stdout)]


def cards():
    assert cli("export", "json", "all.json").returncode == 0
    with open("all.json") as file:
        return [(card["front"], card["back"]) for card in json.load(file)["cards"]]


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_turns_wait_while_the_vault_is_away(world, chat, mount_point_stays):
    chat.learn("One?")
    assert found("One")
    away = world.vault.rename(world.home / "drive")
    if mount_point_stays:
        world.vault.mkdir()
    world.restart()
    other = world.conversation()
    assert "is missing or empty" in other.ok("on", "maths")
    for each in (chat, other):
        each.turn("Two?")
        assert "is missing or empty" in each.refused("sync")
    for words in ("status", "search One", "review", "reindex", "export json x", "doctor"):
        result = cli(*words.split())
        assert "is missing or empty" in result.stdout + result.stderr, words
    chat.refused("new")
    assert (list(world.vault.glob("*")), world.model.questions) == ([], ["One?"])
    assert world.vault.exists() == mount_point_stays
    if world.vault.exists():
        world.vault.rmdir()
    away.rename(world.vault)
    world.until(lambda: (chat.titles, other.titles) == (["One", "Two"], ["Two"]))


def test_a_vault_that_was_deleted_starts_afresh_when_asked_to(world, chat):
    chat.learn("One?")
    shutil.rmtree(world.vault)
    (world.vault / ".study-note").mkdir(parents=True)
    other = world.recording()
    other.learn("Two?")
    assert world.notes == [other.path]


@pytest.mark.skipif(IS_WINE, reason="Wine cannot change only the case of a name")
def test_a_note_with_cr_line_ends_or_a_capital_suffix_is_read_and_continued(world, chat):
    chat.learn("One?", "So.\n\n- Q: Mine?\n  - A: Yes")
    chat.edit(lambda text: text.replace("\n", "\r"))
    readme = world.vault / "README.md"
    readme.write_bytes(readme.read_bytes().replace(b"\n", b"\r"))
    chat.learn("And then?")
    chat.learn("Two?")
    assert (chat.titles, "\n" in chat.text) == (["And then", "Two"], False)
    assert b"\n" not in readme.read_bytes()
    path = chat.path.rename(chat.path.with_suffix(".MD"))
    assert (found("Two"), cards()) == ([str(path)], [("Mine?", "Yes")])
    cli("review", input="e\n\nNo\nq\n")
    assert (cards(), b"\n" in path.read_bytes()) == ([("Mine?", "No")], False)
    chat.learn("Three?")
    assert (b"Three" in path.read_bytes(), world.notes) == (True, [])


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("listen", "écoutent").encode("latin-1"),
        lambda text: text.encode("utf-16")[:-1],
        lambda text: text.encode("utf-16-be"),
    ],
    ids=["latin-1", "half a character", "utf-16 with no mark"],
)
def test_a_note_that_is_not_utf8_is_named_with_the_fix(idle, note, resave):
    cli("reindex")
    text = note.read_text()
    note.write_bytes(resave(text))
    (note.parent / "theirs.md").write_bytes("Not ours".encode("utf-16"))
    for words in ("status", "search Ports", "review", "gaps", "export json x"):
        result = cli(*words.split())
        said = result.stdout + result.stderr
        assert (f"net{os.sep}a.md, line" in said, "Save it as UTF-8" in said) == (True, True), words
        assert "theirs" not in said
    cli("reindex")
    assert "net/a.md" in idle.index
    note.write_text(text)
    assert (cards(), cli("search", "Ports").stderr) == ([CARD], "")


def test_a_note_that_icloud_evicted_stays_listed_and_its_turns_wait(world, chat):
    chat.learn("One?")
    path, text = chat.path, chat.text
    assert found("One")
    path.rename(placeholder := path.with_name(f".{path.name}.icloud"))
    chat.ok("reindex")
    assert (path.name in world.index, found("One")) == (True, [str(path)])
    chat.turn("Two?")
    assert "iCloud" in chat.refused("sync")
    placeholder.unlink()
    path.write_text(text)
    chat.ok("sync")


@only_posix
def test_a_note_whose_read_fails_stays_listed(idle, note, as_plain_user):
    cli("reindex")
    cli("search", "Ports")
    note.chmod(0)
    cli("reindex", before=as_plain_user)
    result = cli("search", "Ports", before=as_plain_user)
    assert "net/a.md" in idle.index
    assert ("a.md" in result.stdout, "a.md: Permission denied" in result.stderr) == (True, True)


@pytest.mark.parametrize("place", ["archive/{}", "archive/old.md", "2025/{}", "inbox/{} 2.md"])
def test_a_copy_does_not_hide_the_live_note(world, chat, place):
    chat.learn("One?")
    live = chat.path
    copy = world.vault / place.format(live.stem if " " in place else live.name)
    copy.parent.mkdir(exist_ok=True)
    shutil.copy(live, copy)
    chat.ok("reindex")
    chat.learn("Two?")
    assert ("Two" in live.read_text(), "Two" in copy.read_text()) == (True, False)
    assert found("Two") == found("One") == [str(live)]
    assert f"(inbox/{live.name})" in world.index


def test_the_note_that_was_known_first_stays_the_live_one_through_an_edit(world, chat):
    chat.learn("One?")
    live = chat.path
    assert found("One") == [str(live)]
    (world.vault / "2025").mkdir()
    shutil.copy(live, world.vault / "2025")
    edit(live, "The answer to", "Mine")
    assert found("Mine") == [str(live)]
    assert f"which is not updated: {Path('~/study-notes/2025')}" in chat.ok("status")
    chat.ok("reindex")
    assert f"(inbox/{live.name})" in world.index


def test_a_conflict_copy_is_reported_on_a_computer_that_did_not_record_it(idle, note):
    shutil.copy(note, note.with_name("a (conflicted copy).md"))
    assert "a (conflicted copy).md. Merge" in cli("status").stdout


def damage(database):
    sound = database.read_bytes()
    database.write_bytes(sound[:4096] + b"\xff" * (len(sound) - 4096))


def test_caches_that_are_damaged_past_their_first_page_are_rebuilt(idle, note):
    assert (found("Ports"), cards()) == ([str(note)], [CARD])
    damage(idle.catalogue)
    assert (found("Ports"), cards()) == ([str(note)], [CARD])


@pytest.mark.parametrize("harm", [damage, lambda path: path.write_bytes(b"")])
def test_a_damaged_or_emptied_study_db_is_named_and_left_alone(idle, note, harm):
    cli("review", input="\n3\n")
    harm(idle.places.study)
    before = idle.places.study.read_bytes()
    for said in (cli("review").stderr, cli("status").stdout):
        assert ("study.db" in said, "Restore it" in said, "disk" in said) == (True, True, False)
    assert idle.places.study.read_bytes() == before


def test_with_no_daemon_a_damaged_recorder_db_is_set_aside_too(idle, note):
    cli("reindex")
    damage(idle.places.database)
    assert "recorder.db.corrupt-" in cli("status").stdout


def test_an_old_sqlite_is_refused_with_the_fix(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(StudyNoteError, match=r"SQLite 3\.35 or later.* has 3\.31\.1"):
        Database(None, [])


@only_posix
def test_where_the_system_offers_a_full_sync_it_is_used(home, monkeypatch):
    import fcntl

    calls = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: calls.append(command))
    files.write_atomically(home / "a", b"")
    assert (calls, Database(None, []).value("PRAGMA fullfsync")) == ([51, 51], 1)


@only_posix
def test_escape_codes_in_a_folders_name_do_not_reach_the_terminal(world, chat, note):
    chat.learn("One?")
    (folder := world.vault / "a\x1b]0;title\x07b").mkdir()
    for path in (note, chat.path):
        path.rename(folder / path.name)
    os.environ["EDITOR"] = "true"
    for words in (f"status --session {chat.name}", "review", "open", "gaps --topic x", "list"):
        result = cli(*words.split())
        assert "\x1b" not in result.stdout + result.stderr, words


def test_a_command_that_was_carried_out_says_so_though_the_index_is_broken(world, chat):
    chat.learn("One?")
    chat.learn("Two?")
    edit(world.vault / "README.md", "index:end", "index:start")
    for words in (["topic", "a"], ["undo"], ["on", "b"]):
        assert "README.md, line" in chat.ok(*words)
    assert (chat.titles, chat.path.parent.name) == (["One"], "b")


def test_settings_that_cannot_be_taken_up_leave_the_daemon_working(world, chat):
    os.environ["CODEX_HOME"] = "~nobody-of-that-name/codex"  # which fails only on a start
    world.configure('[hosts.codex]\nhome = "~/codex"\n')
    world.configure()
    assert "keeps its earlier settings" in chat.ok("status")
    chat.learn("One?")


@only_posix
def test_a_database_that_cannot_be_opened_again_is_named_until_it_can(world, chat):
    kept = world.places.database.rename(world.home / "kept.db")
    world.places.database.mkdir()
    assert "recorder.db" in chat.refused("status")
    world.places.database.rmdir()
    kept.rename(world.places.database)
    until(world.is_up)


def test_a_path_that_looks_like_a_command_stays_whole_in_a_reply(world):
    world.configure(notes_dir="~/学习/note 2026")
    assert str(Path("~/学习/note 2026")) in world.conversation().ok("on", via="terminal")


@pytest.mark.parametrize("typed", ["--always", "python --always", "-a"])
def test_an_option_is_not_taken_for_a_topic(world, typed):
    chat = world.conversation()
    assert "no option -" in chat.refused("on", typed)
    assert (chat.status["on"], chat.status["topic"]) == (False, None)


def test_a_vault_that_was_only_searched_is_not_made_again(idle, note):
    assert found("Ports") == [str(note)]
    idle.vault.rename(idle.home / "unmounted")
    assert str(idle.vault) in cli("reindex").stderr.replace("~", str(idle.home))
    assert not idle.vault.exists()
