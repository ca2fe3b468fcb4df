"""The cards of Obsidian's Spaced Repetition plugin, under its settings."""

import json

import pytest

from kit.world import cli
from study_note.app.library.queries import Filters
from study_note.app.resources import open_deck
from study_note.app.review.tutor_tools import Tutoring
from study_note.vault.included.card_syntax import SETTINGS_FILE


def write(world, text, **settings):
    world.configure(include=["deck"])
    for name, content in (("deck/a.md", text), (SETTINGS_FILE, json.dumps({"settings": settings}))):
        file = world.vault / name
        file.parent.mkdir(parents=True, exist_ok=True)
        if not file.exists() or file.read_text() != content:
            file.write_text(content)


def cards(world):
    with open_deck(world.places, world.clock) as deck:
        return [each.card for each in deck.due()]


def sides(world):
    return [(card.front, card.back) for card in cards(world)]


CALLOUT = "> [!sr|card-metadata] \n>  <!--SR:!2026-01-01,4,270-->"
DECKS = {
    "a heading as the front": (
        "## Port?\n?\n- 53\n### Next?\n?\n22",
        [("Port?", "- 53"), ("Next?", "22")],
    ),
    "a heading above the front": ("## DNS\nPort?\n?\n53", [("Port?", "53")]),
    "a heading as the back": ("Port?\n?\n## 53\nUDP", [("Port?", "## 53\nUDP")]),
    "a card in a heading": ("## Port?::53", [("Port?", "53")]),
    "a callout": (
        f"Port?\n?\n53\n{CALLOUT}\n\nA ==b==\n{CALLOUT}",
        [("Port?", "53"), ("A ⟦?⟧", "b")],
    ),
    "comments": (
        "<!--\nOld::card\n\nQ: a\nA: b\n-->\nPort?\n?\n<!-- check -->\n53",
        [("Port?", "53")],
    ),
    "a comment in code": ("Tag?\n?\n```\n<!-- a -->\n```", [("Tag?", "```\n<!-- a -->\n```")]),
    "a formula": ("Sum?\n?\n$$\na\n=\nb\n---\n$$", [("Sum?", "$$\na\n=\nb\n---\n$$")]),
    "a formula in an answer": (
        "Q: Sum?\nA: So\n$$\na\n=\nb\n$$",
        [("Sum?", "So\n$$\na\n=\nb\n$$")],
    ),
}


@pytest.mark.parametrize(("text", "expected"), DECKS.values(), ids=DECKS)
def test_what_the_plugin_reads(idle, text, expected):
    write(idle, f"#flashcards\n\n{text}\n")
    assert sides(idle) == expected


@pytest.mark.parametrize(
    ("settings", "text", "expected"),
    [
        ({"flashcardTags": ["#Net"]}, "#net/dns Port?::53", [("Port?", "53")]),
        ({"flashcardTags": ["#net"]}, "#network\nPort?::53", []),
        ({"flashcardTagsToIgnore": ["#old"]}, "#flashcards #old\nPort?::53", []),
        ({"noteFoldersToIgnore": ["deck"]}, "#flashcards\nPort?::53", []),
        ({"convertFoldersToDecks": True}, "Port?::53", [("Port?", "53")]),
        (
            {"singleLineCardSeparator": ";;"},
            "#flashcards\nPort?;;53\ndue:: soon",
            [("Port?", "53")],
        ),
        (
            {"multilineReversedCardSeparator": "---"},
            "#flashcards\na\n---\nb",
            [("a", "b"), ("b", "a")],
        ),
        (
            {"multilineCardEndMarker": "+++"},
            "#flashcards\nA?\n?\nb\n\n## c\n+++\nD?\n?\ne\n\nF?::g",
            [("A?", "b\n\n## c"), ("D?", "e"), ("F?", "g")],
        ),
        ({"convertHighlightsToClozes": False}, "#flashcards\nA ==b==", []),
        ({"convertBoldTextToClozes": True}, "#flashcards\nA **b**", [("A ⟦?⟧", "b")]),
    ],
)
def test_its_settings_are_followed(idle, settings, text, expected):
    write(idle, text, **settings)
    assert sides(idle) == expected


@pytest.mark.parametrize(
    ("settings", "cloze"),
    [
        ({}, "==UDP;;a protocol=="),
        ({"singleLineCardSeparator": ";;"}, "==1;;UDP;;a protocol=="),
        ({"clozePatterns": ["{{[123::]answer[::hint]}}"]}, "{{1::UDP::a protocol}}"),
        ({"clozePatterns": [r"==answer==[^\\[hint\\]][\\[^123\\]]"]}, "==UDP==^[a protocol][^1]"),
    ],
)
def test_a_clozes_hint_is_the_cards_hint(idle, settings, cloze):
    write(idle, f"#flashcards\nDNS uses {cloze}.", **settings)
    assert [(c.front, c.back, c.hints) for c in cards(idle)] == [
        ("DNS uses ⟦?⟧.", "UDP", ("a protocol",))
    ]


def test_changed_settings_reach_cached_cards_which_keep_their_ids(idle):
    text = "#flashcards\nPort?::53\n\nProtocol?\n,,\nTCP\n"
    write(idle, text)
    (before,) = cards(idle)
    write(idle, text, multilineCardSeparator=",,")
    assert [(c.front, c.id == before.id) for c in cards(idle)] == [
        ("Port?", True),
        ("Protocol?", False),
    ]


def test_settings_that_cannot_be_read_are_named(idle):
    write(idle, "#flashcards\nPort?::53")
    (idle.vault / SETTINGS_FILE).write_text("<<<<<<< HEAD")
    assert "data.json" in cli("search", "port").stderr
    assert sides(idle) == [("Port?", "53")]


def test_the_tutor_sees_no_answer_in_a_heading(idle):
    write(idle, "#flashcards\n\n## Resolver port::fiftythree\n")
    found = Tutoring(idle.places).search("resolver", Filters(), 5)["results"]
    assert len(found) == 1
    assert "fiftythree" not in json.dumps(found)
