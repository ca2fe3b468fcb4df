"""Asking the same thing again, cards that ask the same, and the week's digest."""

import json

import pytest

from kit.notes import lesson, write_note
from kit.subjects import (
    EAGER_LOADING,
    EIGENVALUES,
    N_PLUS_ONE,
    N_PLUS_ONE_AGAIN,
    SOURDOUGH,
    as_lesson,
    learn,
)
from kit.world import cli
from study_note.app.resources import open_deck

DAY = 86400
FRONT, TWIN = N_PLUS_ONE["cards"][0][0], N_PLUS_ONE_AGAIN["cards"][0][0]


def due(world):
    with open_deck(world.places, world.clock) as deck:
        return [card.card.front for card in deck.due()]


def rate_all(world, rating=4):
    with open_deck(world.places, world.clock) as deck:
        for card in deck.due():
            deck.rate(card, rating, via="test", gap="wrong" if rating == 1 else None)


@pytest.fixture
def forgotten(world):
    """A card that was known yesterday, and whose question is asked again today."""
    write_note(world.vault, "db/a.md", as_lesson(N_PLUS_ONE))
    world.clock.advance(-DAY)
    rate_all(world)
    world.clock.advance(DAY)
    assert due(world) == []
    return learn(world, N_PLUS_ONE_AGAIN)


def test_asking_again_links_the_two_and_makes_the_earlier_card_due(world, forgotten):
    assert "**Asked before**\n\n- [N+1 queries](../db/a.md" in forgotten.text
    assert due(world) == [FRONT]
    assert "Asked again this week: 1 question" in cli("status").stdout
    reply = forgotten.say("status")
    assert (reply["data"]["asked_again"], "db/a.md" in json.dumps(reply)) == (1, False)
    assert world.conversation().say("status")["data"]["asked_again"] == 0
    rate_all(world)
    assert due(world) == []
    world.clock.advance(DAY)
    assert due(world) == [TWIN]


def test_asking_again_in_another_language_counts(world):
    write_note(
        world.vault,
        "a/a.md",
        as_lesson(EIGENVALUES, concepts=("特征值", "eigenvalue", "determinant")),
    )
    subject = {
        "title": "Finding eigenvalues",
        "question": "How do I compute eigenvalues?",
        "cards": [],
    }
    chat = learn(
        world, subject, conclusion="Solve for the roots.", concepts=("eigenvalue", "determinant")
    )
    assert "**Asked before**" in chat.text


def test_deleting_that_link_takes_it_back(world, forgotten):
    (link,) = forgotten.sections[0].links
    forgotten.edit(lambda text: text.replace(link.line, ""))
    assert FRONT not in due(world)
    assert "Asked again" not in cli("status").stdout


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            "How do I insert into a binary search tree?",
            "How do I delete from a binary search tree?",
        ),
        ("What is 12 modulo 5 in clock arithmetic?", "What is 17 modulo 3 in clock arithmetic?"),
        ("What is a binary search tree?", "When is a binary search tree used?"),
    ],
)
def test_a_question_that_only_looks_alike_is_no_repeat(world, first, second):
    for question, conclusion in ((first, "Go down."), (second, "Find its heir.")):
        subject = {"title": question[:-1], "question": question, "conclusion": conclusion}
        chat = learn(world, subject, cards=[])
    assert ("**Related**" in chat.text, "Asked before" in chat.text) == (True, False)


@pytest.mark.parametrize(
    ("one", "other", "in_a_day"),
    [
        (("What is a closure?", "A function"), ("what is a closure", "A function with a scope"), 1),
        (("What does this print?", "A list"), ("What does this print?", "An error"), 2),
        (
            ("What does `git branch -d` do?", "Deletes a branch"),
            ("What does `git branch -D` do?", "Deletes a branch"),
            2,
        ),
        (("What is %m in strftime?", "The month"), ("What is %M in strftime?", "The minute"), 2),
        (
            ("What does a++ give?", "The value of a, plus one"),
            ("What does ++a give?", "The value of a, plus one"),
            2,
        ),
        (("Which type is `Object`?", "The root"), ("Which type is `object`?", "The root"), 2),
        (
            (
                "What probability does a p-value give?",
                "That of data at least this extreme under the null",
            ),
            (
                "What does a one-sided p-value measure?",
                "That of data at least this extreme under the null, in one tail",
            ),
            2,
        ),
        (N_PLUS_ONE["cards"][0], N_PLUS_ONE_AGAIN["cards"][0], 1),
        (("特征值是哪个方程的根？", "特征方程"), ("特征值是什么方程的根？", "特征方程"), 1),
        (
            ("Cost of inserting into a heap?", "O(log n)"),
            ("Cost of deleting from a heap?", "O(log n)"),
            2,
        ),
        (("Which port does DNS use?", "53"), ("Which port does SSH use?", "22"), 2),
        (("Derive f(g(x)).", "f'(g(x)) g'(x)"), ("Derive f(x)g(x).", "f'(x)g(x) + f(x)g'(x)"), 2),
        (
            ("什么条件下涨价能增加收入？", "需求弹性小于一"),
            ("什么条件下降价能增加收入？", "需求弹性大于一"),
            2,
        ),
        (
            ("How do you convert a string to an int in Python?", "Call int(s)"),
            ("How do you convert an int to a string in Python?", "Call str(n)"),
            2,
        ),
        (("Is Python thread safe?", "Yes"), ("Is Python not thread safe?", "Yes"), 2),
        (("What is 2 + 3?", "5"), ("What is 2 * 3?", "6"), 2),
    ],
)
def test_a_day_has_one_of_the_cards_that_ask_the_same(idle, one, other, in_a_day):
    write_note(idle.vault, "a/a.md", lesson("A", "", one))
    write_note(idle.vault, "b/b.md", lesson("B", "", other))
    assert len(due(idle)) == in_a_day
    rate_all(idle)
    assert due(idle) == []
    with open_deck(idle.places, idle.clock) as deck:
        assert deck.waiting().twins == 2 - in_a_day
    idle.clock.advance(DAY)
    assert len(due(idle)) == 2 - in_a_day


def test_a_twin_that_waits_leaves_its_place_to_another_new_card(idle):
    idle.configure(new_cards_per_day=2)
    for name, subject in zip("abc", (N_PLUS_ONE, N_PLUS_ONE_AGAIN, SOURDOUGH), strict=True):
        write_note(idle.vault, f"a/{name}.md", as_lesson(subject))
    assert due(idle) == [FRONT, SOURDOUGH["cards"][0][0]]


def test_one_key_merges_two_cards_with_the_history_of_both(idle):
    write_note(idle.vault, "a/a.md", as_lesson(N_PLUS_ONE))
    write_note(idle.vault, "b/b.md", as_lesson(N_PLUS_ONE_AGAIN))
    for days, rating in ((-40, 4), (1, 1)):
        idle.clock.advance(days * DAY)
        rate_all(idle, rating)
    shown = cli("review", input="\nm\n3\n").stdout
    assert "asks the same" in shown and "merged" in shown
    cli("export", "json", "all.json")
    exported = json.loads((idle.home / "all.json").read_text())
    (card,) = exported["cards"]
    assert [(r["card"], r["rating"]) for r in exported["reviews"]] == [
        (card["id"], n) for n in (4, 1, 3)
    ]
    assert [gap["card"] for gap in exported["gaps"]] == [card["id"]]
    assert sum(note.read_text().count("Q:") for note in idle.notes) == 1


def test_the_digest_shows_the_week(world, forgotten):
    learn(world, EAGER_LOADING)
    cli("review", input="\n1\n\n4\nq\n")
    week = json.loads(cli("digest", "--json").stdout)
    learned = [each["title"] for each in week["learned"]]
    assert learned == ["The N+1 query problem", "Eager loading with a join"]
    assert [each["before"]["title"] for each in week["asked_again"]] == ["N+1 queries"]
    assert [(each["question"], each["times"]) for each in week["missed"]] == [(FRONT, 1)]
    assert (week["reviews"], sum(week["coming_due"].values()) > 0) == (3, True)
    shown = cli("digest").stdout
    assert "The N+1 query problem (before: N+1 queries)" in shown and f"1× {FRONT}" in shown


def test_an_empty_week_is_no_error(idle):
    result = cli("digest")
    assert (result.returncode, "Learned: 0 sections" in result.stdout) == (0, True)
