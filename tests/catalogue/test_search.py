"""`search` and `open`."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit.notes import edit, lesson, write_note
from kit.searching import titles
from kit.world import EDITOR, cli
from study_note.app.library.queries import search
from study_note.app.resources import load_settings, open_catalogue


@pytest.fixture
def vault(idle):
    write_note(idle.vault, "python/a.md", lesson("泛型", "泛型协变是指asyncio事件循环里的闭包。"))
    write_note(
        idle.vault,
        "c/b.md",
        lesson("Templates", "In C++ a foo-bar uses && and closures."),
        lesson("Closures", "Plain C has none.", ("Why?", "Hidden treasure")),
    )
    return idle.vault


@pytest.mark.parametrize(
    ("query", "found"),
    [
        *((word, ["泛型"]) for word in ("协变", "泛型协变", "asyncio", "闭包", "asyncio事件")),
        *((word, ["Templates"]) for word in ("c++", "foo-bar", "&&", "USES template")),
        ("closure", ["Closures", "Templates"]),
        ("treasure", ["Closures"]),
        *((word, []) for word in ("协泛", "bar-foo", "question", "dsh-study-note", "-x")),
    ],
)
def test_what_is_found(vault, query, found):
    assert titles(query) == found


def test_no_query_is_a_syntax_error(idle, vault):
    catalogue = open_catalogue(idle.places, load_settings(idle.places)).thing

    @given(
        st.lists(
            st.sampled_from(["AND", "NEAR(", '"', "*", "a:", "^", "'", " "]) | st.text(max_size=3)
        )
    )
    def any_query(pieces):
        assert len(search(catalogue, "".join(pieces)).hits) <= 5

    any_query()


def test_snippets_topics_and_json(vault):
    assert "泛型[协变]是指asyncio" in cli("search", "协变").stdout
    (hit,) = json.loads(cli("search", "c++", "--json").stdout)
    assert (hit.keys(), hit["path"]) == ({"path", "title", "snippet"}, str(vault / "c/b.md"))
    assert titles("so", "--topic", "Python") == ["泛型"]
    assert "Topics: c, python" in cli("search", "so", "--topic", "rust").stderr


def test_it_follows_hand_edits_moves_copies_and_settings_with_no_reindex(idle, vault):
    assert titles("foo") == ["Templates"]
    note = vault / "c/b.md"
    edit(note, "foo-bar", "baz-bar")
    edit(note, "\n# Templates", "\n# Templates\n\nMy own margin note.")
    shutil.copy(note, vault / "c/b (conflict).md")
    assert (titles("foo"), titles("baz"), titles("margin")) == ([], ["Templates"], ["Templates"])
    edit(note, ":end -->", " -->")
    assert titles("baz") == ["Templates"]
    shutil.rmtree(vault / "c")
    assert titles("baz") == []
    idle.catalogue.write_bytes(b"junk" * 999)
    assert titles("闭包") == ["泛型"]
    idle.configure(notes_dir="~/elsewhere")
    assert titles("闭包") == []


def test_open_takes_the_latest_or_the_matching_note(vault):
    (vault / "c/b.md").touch()
    assert f"opening {vault / 'c/b.md'}" in cli("open", EDITOR=EDITOR).stdout
    assert f"opening {vault / 'python/a.md'}" in cli("open", "闭包", EDITOR=EDITOR).stdout
    assert cli("open", "absent", EDITOR=EDITOR).returncode == 1


def test_a_notes_bare_title_is_a_hit_only_if_no_section_is(idle):
    write_note(idle.vault, "a/one.md", lesson("Closures", "They keep a scope."))
    write_note(idle.vault, "a/two.md", lesson("Scopes", "Names."), title="Closures again")
    hits = json.loads(cli("search", "closure", "--json").stdout)
    assert sorted((hit["title"], bool(hit["snippet"])) for hit in hits) == [
        ("Closures", True),
        ("Closures again", False),
    ]


def test_what_a_note_escapes_is_found_and_shown_as_it_was_said(idle):
    card = ("What is Vec<T>?", "Many")
    write_note(idle.vault, "a/a.md", lesson("Vec<T>", "A Vec<T> grows, `&lt;` stays.", card))
    (hit,) = json.loads(cli("search", "Vec<T>", "--json").stdout)
    assert (hit["title"], "A Vec<T> grows, `&lt;` stays" in hit["snippet"]) == ("Vec<T>", True)
    cli("review", input="\n1\nq\n")
    assert "What is Vec<T>?" in cli("gaps").stdout
    cli("export", "html", "site")
    assert "A Vec\\u003cT\\u003e grows" in (idle.home / "site/index.html").read_text()


@pytest.mark.parametrize("word", ["Redis", "스택"])
def test_a_word_is_found_under_its_korean_particle(idle, word):
    write_note(idle.vault, "a/a.md", lesson("자료", "Redis는 빠르다. 스택은 다르다."))
    assert titles(word) == ["자료"]


@pytest.mark.parametrize("filler", [" ", "\t", "\n", " \n"])
def test_a_long_run_of_blanks_stalls_nothing(idle, filler):
    note = write_note(idle.vault, "a/a.md", lesson("TCP", "Here.", ("Why?", "So.")))
    run = filler * 200_000
    edit(note, "Here.", f"Here.{run}x\n{run}y\n\nSource: z{run}z")
    edit(note, "A: So.", f"A: So.{run}x\n{run}y")
    assert titles("TCP") == ["TCP"]
    assert cli("export", "html", "site").returncode == 0
