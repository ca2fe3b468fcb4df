"""A vault that organises itself, and `organize` for one that did not."""

import json

import pytest

from kit.notes import write_note
from kit.subjects import (
    EAGER_LOADING,
    EIGENVALUES,
    N_PLUS_ONE,
    SOURDOUGH,
    as_lesson,
    follow_up,
    learn,
)
from kit.world import cli, files_under


@pytest.mark.parametrize(
    ("named", "folder"),
    [
        ("Linear Algebra", "linear-algebra"),
        ("线性代数", "线性代数"),
        ("data structure", "Data_Structures"),
        *((unfit, "inbox") for unfit in ("../up", "a/b", ".git", "attachments", "None", "", "?")),
        ("why my own ORM is slow", "inbox"),
        ("todo", "inbox"),
    ],
)
def test_the_model_may_name_a_broad_new_topic(world, named, folder):
    (world.vault / "Data_Structures").mkdir(parents=True)
    (world.vault / "todo").write_text("a file")
    assert learn(world, N_PLUS_ONE, topic=named).path.parent == world.vault / folder


def test_the_prompt_offers_a_new_topic_only_if_the_setting_does(world):
    learn(world, N_PLUS_ONE)
    world.configure(create_topics=False)
    learn(world, SOURDOUGH)
    assert ["a new one" in json.dumps(seen.body) for seen in world.model.requests] == [True, False]


@pytest.fixture
def inbox(world):
    write_note(world.vault, "数学/a.md", as_lesson(EIGENVALUES))
    write_note(world.vault, "inbox/b.md", as_lesson(EIGENVALUES, title="特征值与特征向量"))
    return [learn(world, subject) for subject in (N_PLUS_ONE, EAGER_LOADING, SOURDOUGH)]


def folders(world):
    return sorted(note.parent.name for note in world.notes)


def test_organize_moves_nothing_until_it_is_told_to(world, inbox):
    before, requests = files_under(world.vault), len(world.model.requests)
    plan = json.loads(cli("organize", "--dry-run", "--json").stdout)["proposals"]
    assert [(each["new"], len(each["paths"])) for each in plan] == [(True, 2), (False, 1)]
    assert plan[1]["topic"] == "数学"
    assert cli("organize", input="n\n\n").returncode == 0
    assert cli("organize").returncode == 1
    assert (files_under(world.vault), len(world.model.requests)) == (before, requests)


def test_organize_takes_another_name_and_recording_and_links_go_on(world, inbox):
    first, second, _ = inbox
    result = cli("organize", input="a/b\ndatabases\ny\n")
    assert "Moved 3 notes; 1 left" in result.stdout
    assert folders(world) == ["databases", "databases", "inbox", "数学", "数学"]
    assert f"(databases/{first.path.name})" in world.index
    follow_up(world, EAGER_LOADING, second, question="And then?")
    assert (second.path.parent.name, len(second.sections)) == ("databases", 1)
    assert "Nothing to propose" in cli("organize", "--yes").stdout


def test_a_note_that_was_pinned_to_the_inbox_stays(world, inbox):
    inbox[0].ok("topic", "inbox")
    cli("organize", "--yes")
    assert inbox[0].path.parent.name == "inbox"
