"""The person's own Markdown is read only if `include` names it, and is never written."""

import json
from functools import partial

import pytest

from kit.subjects import N_PLUS_ONE, learn
from kit.world import cli
from study_note.app.library.queries import Filters
from study_note.app.resources import open_deck
from study_note.app.review.tutor_tools import Tutoring
from study_note.vault.included.own_files import matches

DECK = """---
tags: [flashcards/bio, Cell Biology]
aliases:
  - Zellbiologie
date: 2020-02-03
---
# Cells

The smallest living things.

## Organelles

- Powerhouse of the cell::Mitochondrion <!--SR:!2026-01-01,4,270-->
cat:::Katze
`std::vector` is no card, nor is `a == b == c`.

What does a ribosome do?
And where?
?
It builds proteins,
in the cytoplasm.
<!--SR:!2026-01-01,4,270-->

DNA lives in the ==nucleus==, and is read by ==`RNA` polymerase==.

```cpp
a::b
?
```

Q: What is ATP?

A: Fuel:

```text
ATP

ADP
```

- Q: What is a gene?
  - A: A recipe
"""
CARDS = [
    ("Powerhouse of the cell", "Mitochondrion"),
    ("cat", "Katze"),
    ("Katze", "cat"),
    ("What does a ribosome do?\nAnd where?", "It builds proteins,\nin the cytoplasm."),
    ("DNA lives in the ⟦?⟧, and is read by `RNA` polymerase.", "nucleus"),
    ("DNA lives in the nucleus, and is read by ⟦?⟧.", "`RNA` polymerase"),
    ("What is ATP?", "Fuel:\n\n```text\nATP\n\nADP\n```"),
    ("What is a gene?", "A recipe"),
]


@pytest.fixture
def own(idle):
    idle.configure(include=["courses/**/*.md"])
    file = idle.vault / "courses/bio/week 1/cells.md"
    file.parent.mkdir(parents=True)
    file.write_text(DECK)
    (idle.vault / "diary.md").write_text("#flashcards\nMy secret::ribosome envy\n")
    return file


def due(world):
    with open_deck(world.places, world.clock) as deck:
        return [(each.card.front, each.card.back) for each in deck.due()]


def titles(*words):
    return [hit["title"] for hit in json.loads(cli("search", *words, "--json").stdout)]


@pytest.mark.parametrize(
    ("pattern", "taken"),
    [
        ("*.md", ["a.md"]),
        ("**/*.md", ["a.md", "x/b.md", "x/y/c.MD", "xy/d.md"]),
        ("x/*", ["x/b.md"]),
        ("x/*.md", ["x/b.md"]),
        *((whole, ["x/b.md", "x/y/c.MD"]) for whole in ("x", "./X/", "x/**", "x/**/*.md")),
    ],
)
def test_patterns(pattern, taken):
    assert (
        list(filter(partial(matches, [pattern]), ["a.md", "x/b.md", "x/y/c.MD", "xy/d.md"]))
        == taken
    )


@pytest.mark.parametrize("pattern", ["../*.md", "/etc/*", "~/notes", "a\\..\\..", "C:\\a"])
def test_a_pattern_cannot_leave_the_vault(idle, pattern):
    idle.configure(include=[pattern])
    assert "relative to the vault" in cli("search", "x").stderr


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_every_kind_of_card_is_read(idle, own, encoding, newline):
    own.write_text(DECK, encoding, newline=newline)
    assert due(idle) == CARDS
    assert titles("--tag", "cell-biology") == ["Cells", "Organelles"]


def test_without_the_tag_only_questions_and_answers_are_cards(idle, own):
    own.write_text(DECK.replace("flashcards/bio", "bio"))
    assert due(idle) == CARDS[-2:]
    own.write_text("#flashcards\nstd::map :: A sorted table\n")
    assert due(idle) == [("std::map", "A sorted table")]


def test_it_is_found_by_its_words_aliases_tags_and_date(idle, own):
    assert titles("ribosome") == ["Organelles"]
    assert titles("Zellbiologie")[0] == titles("living", "--tag", "flashcards")[0] == "Cells"
    assert titles("ribosome", "--since", "2021-01-01") == []
    assert f"{own.name}:11" in cli("search", "ribosome").stdout
    assert not idle.holds("envy")[1:]


def test_taking_it_out_of_include_forgets_its_words(world, own):
    assert titles("ribosome")
    world.configure(include=[])
    assert titles("ribosome") == []
    assert world.holds("Powerhouse") == [own.relative_to(world.vault).as_posix()]


def test_it_is_never_written_exported_indexed_linked_or_sent(world, own):
    own.write_text(f"{DECK}\n## N+1 queries\n\n{N_PLUS_ONE['question']}\n")
    before = own.read_bytes()
    chat = learn(world, N_PLUS_ONE)
    shown = cli("review", "--topic", "courses", input="d\ny\ne\n\n3\nq\n").stdout
    assert "Mitochondrion" in shown and "drop" not in shown
    for words in (
        ["export", "anki", "a.apkg"],
        ["export", "json", "a.json"],
        ["reindex", "--links"],
    ):
        assert cli(*words).returncode == 0
    assert own.read_bytes() == before
    ours = [world.index, chat.text, json.dumps(world.model.requests[0].body)]
    assert "cells" not in "".join([*ours, (world.home / "a.json").read_text()]).lower()


def test_its_card_keeps_its_history_through_a_move(idle, own):
    own.write_text("Q: What causes N+1 queries?\nA: Lazy loading\n")
    cli("review", input="\n4\n")
    own.rename(idle.vault / "courses/moved.md")
    idle.clock.advance(86400)
    assert due(idle) == []


def test_the_tutor_reads_it_without_the_answers(idle, own):
    tutor = Tutoring(idle.places)
    (hit,) = tutor.search("ribosome", Filters(), 5)["results"]
    text = tutor.read_section(hit["path"], hit["section"])["text"] + hit["snippet"]
    assert "ribosome" in text
    assert not [
        back
        for back in ("Mitochondrion", "proteins", "nucleus", "polymerase", "ADP")
        if back in text
    ]
    with pytest.raises(Exception, match="section"):
        tutor.read_section("diary.md", "")


@pytest.mark.parametrize(
    "front_matter", ["tags: [", "- a", "tags: {a: b}\ndate: [1]", "date: soon"]
)
def test_odd_front_matter_hides_nothing(own, front_matter):
    own.write_text(f"---\n{front_matter}\n---\nOsmosis.\n")
    assert titles("osmosis") == ["cells"]


def test_a_file_that_is_not_utf8_is_named(own):
    own.write_bytes("Zürich".encode("latin-1"))
    assert own.name in cli("search", "x").stderr
