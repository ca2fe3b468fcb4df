"""Notes and logs that an editor, a virus scanner or OneDrive keeps from us for a while."""

import json

import pytest

from kit.model import Hold
from kit.notes import lesson, write_note
from kit.systems import IS_WINDOWS, held_open, only_windows
from kit.world import cli, files_under, until
from study_note.app.resources import open_library
from study_note.system import native


@only_windows
@pytest.mark.parametrize("hold", [held_open, open], ids=["from readers too", "from writers"])
def test_a_turn_waits_for_a_held_note_and_keeps_the_edit_made_meanwhile(world, chat, hold):
    chat.learn("One?")
    path = chat.path
    with hold(path):
        chat.turn("Two?")
        assert "Another program has it open" in chat.refused("sync")
    chat.edit(lambda text: text.replace("## One", "## Mine"))
    chat.ok("sync")
    assert (chat.titles, world.model.questions) == (["Mine", "Two"], ["One?", "Two?"])
    assert list(path.parent.iterdir()) == [path]


def test_a_held_index_catches_up_and_holds_up_no_note(world, chat):
    chat.learn("One?")
    other = world.recording()
    with held_open(world.vault / "README.md"):
        other.turn("Two?")
        until(lambda: other.titles == ["Two"])
        other.say("sync")
    world.until(lambda: other.path.name in world.index)


@pytest.fixture
def note(idle):
    write_note(idle.vault, "net/b.md", lesson("Other"))
    return write_note(idle.vault, "net/a.md", lesson("Ports", "Resolvers listen.", ("DNS?", "53")))


def test_a_note_that_was_held_at_its_first_reading_is_read_once_it_is_free(idle, note):
    with open_library(idle.places) as library:
        library.catalogue.refresh()
    with held_open(note):
        for words in (["review"], ["search", "resolvers"]):
            assert ("Another program has it open" in cli(*words).stderr) == IS_WINDOWS
    found = cli("search", "resolvers")
    assert (note.name in found.stdout, found.stderr) == (True, "")
    assert "DNS?" in cli("review").stdout


@only_windows
@pytest.mark.parametrize("target", ["html", "json"])
def test_an_export_that_meets_a_held_note_leaves_the_last_one_whole(idle, note, target):
    assert cli("export", target, "out/it").returncode == 0
    whole = files_under(idle.home / "out")
    with held_open(note):
        refused = cli("export", target, "out/it")
    assert (refused.returncode, files_under(idle.home / "out")) == (1, whole)
    assert "a.md: Another program has it open. Close it there" in refused.stderr


def test_a_held_log_is_read_once_it_is_free(world, chat):
    world.stop()
    chat.turn("One?")
    with held_open(chat.log.path):
        world.start()
        assert chat.say("sync")["ok"] != IS_WINDOWS
    world.until(lambda: chat.titles == ["One"])


def test_off_is_never_reported_unless_it_holds(world, chat):
    hold = world.model.will(Hold())
    chat.turn("One?")
    assert hold.reached.wait(60)
    with held_open(next(world.places.consent.glob("*.on"))):
        is_off = cli("off", "--session", chat.name).returncode == 0
    assert is_off != any(world.places.consent.glob("*.on"))


def test_a_note_that_is_only_in_onedrive_is_not_fetched_and_its_turns_wait(
    world, chat, monkeypatch
):
    chat.learn("One?")
    path, size = chat.path, chat.path.stat().st_size
    with monkeypatch.context() as patched:  # no test can make a real placeholder
        patched.setattr(native, "is_placeholder", lambda status: status.st_size == size)
        chat.ok("reindex")
        chat.turn("Two?")
        assert "OneDrive" in chat.refused("sync")
        assert (path.name in world.index, world.model.questions) == (True, ["One?"])
    chat.ok("sync")
    assert chat.titles == ["One", "Two"]


def test_the_catalogue_is_rebuilt_while_the_daemon_has_it_open(world, chat):
    chat.learn("What is a closure?")
    with open_library(world.places) as library:
        library.catalogue.rebuild()
    chat.learn("What is a monad?")
    assert json.loads(cli("search", "monad", "--json").stdout)
