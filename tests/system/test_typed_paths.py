"""Paths as the shells of Windows pass them on: with `~`, wildcards, a stray quote, any case."""

import json
import os

import pytest

from kit.notes import lesson, write_note
from kit.saved_chats import saved_chat
from kit.systems import only_windows
from kit.world import cli


@pytest.fixture
def chats(idle):
    for name in ("a1.md", "a2.txt", "b.md"):
        saved_chat(idle.home / "我的 [chats]" / name, (f"What is {name}?", "A file."), title=name)
    (elsewhere := idle.home / "elsewhere").mkdir()
    os.chdir(elsewhere)


@pytest.mark.parametrize(
    ("typed", "titles"),
    [
        ("~/我的 [chats]", ["a1.md", "a2.txt", "b.md"]),
        ('../我的 [chats]"', ["a1.md", "a2.txt", "b.md"]),
        ("~/我的 [chats]/*.md", ["a1.md", "b.md"]),
        ("../我的 [chats]/a?.*", ["a1.md", "a2.txt"]),
    ],
    ids=["home", "quote", "star", "question mark"],
)
def test_import_expands_what_the_shell_did_not(chats, typed, titles):
    listed = json.loads(cli("import", typed, "--list", "--json").stdout)
    assert sorted(each["title"] for each in listed) == titles


def test_a_pattern_with_no_match_is_named(chats):
    refused = cli("import", "*.md", "--yes")
    assert (refused.returncode, "*.md" in refused.stderr) == (1, True)


def test_other_commands_expand_the_home_folder_and_make_none_named_like_it(chats, home):
    assert "What is b.md?" in cli("turns", "~/我的 [chats]/b.md").stdout
    assert cli("demo", "~/demo").returncode == 0
    assert ((home / "demo/notes").is_dir(), os.listdir()) == (True, [])


@only_windows
def test_a_file_is_the_same_file_in_another_case(idle):
    (idle.home / "Vocab.csv").write_text("dog,chien\ncat,chat\n")
    assert [cli("import", name).returncode for name in ("Vocab.csv", "vocab.CSV")] == [0, 0]
    assert len(idle.notes) == 1
    write_note(idle.vault, "net/a.md", lesson("TCP"))
    assert [cli("export", "json", name).returncode for name in ("a.json", "A.JSON")] == [0, 0]
