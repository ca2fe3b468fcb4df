"""Importing question files."""

import json

import pytest

from kit.notes import edit
from kit.world import cli
from study_note.study.questions import read

TEACHER = """---
title: Basics
---
## Q1: Why is __init__ special?
<!-- answer: It runs at creation. -->
<!-- hint 1: When? -->

## Q2：Which is odd?
<!-- options: two | three ✅ -->
"""
LOOSE = """# 练习
## Part one
1. What is 1 + 1? → 2
2) What does this print?
```python
1. not a question
Answer: nor this
```
**Answer:** An error
> Hint: read it
3、地球是什么形状？
答案：球形
**4.** Which is prime?
A. four | B. five (correct) | C. six
5. Which is even?
A. one
B. two
→ **Correct answer: B**
6. Nobody answered this
Q7: What is 1 + 1?
Answer: two
8. Name the steps
Answer:
1. First
2. Second
"""


def exported():
    cli("export", "json", "all.json")
    with open("all.json") as file:
        return json.load(file)["cards"]


def test_the_loose_formats():
    found = read(LOOSE, "file")
    assert found.title == "练习"
    assert [(card.front.partition("\n")[0], card.back) for card in found.cards] == [
        ("What is 1 + 1?", "2"),
        ("What does this print?", "An error"),
        ("地球是什么形状？", "球形"),
        ("Which is prime?", "B. five"),
        ("Which is even?", "B. two"),
        ("Name the steps", "1. First\n2. Second"),
    ]
    assert found.cards[3].front.endswith("- A. four\n- B. five\n- C. six")
    assert [line for line, _ in found.unused] == [19, 20]


@pytest.mark.parametrize("text", [TEACHER, LOOSE], ids=["teacher", "loose"])
def test_every_card_reads_back_from_its_note(idle, text):
    (idle.home / "q.md").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    assert cli("import", "q.md", "--topic", "Quiz Night").returncode == 0
    expected = [(card.front, card.back, list(card.hints)) for card in read(text, "q").cards]
    assert [(card["front"], card["back"], card["hints"]) for card in exported()] == expected
    assert "## Quiz-Night" in idle.index
    assert not idle.model.everything


def test_importing_again_updates_and_keeps_edits(idle):
    file = idle.home / "q.md"
    file.write_text(TEACHER)
    cli("import", file)
    (note,), before = idle.notes, exported()
    moved = note.rename(idle.vault / "moved.md")
    edit(moved, "A: three", "A: mine")
    file.write_text(TEACHER.replace("at creation", "first") + "\n## Q3: New?\nAnswer: Yes\n4. Lost")
    assert "q.md, line 13: not used" in cli("import", file).stderr
    after = exported()
    assert [card["back"] for card in after] == ["It runs first.", "mine", "Yes"]
    assert ([card["id"] for card in after[:2]], idle.notes) == ([c["id"] for c in before], [moved])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"prose", "no question"),
        (TEACHER.encode("utf-16"), "UTF-8"),
        (b"x" * (2 << 20), "over 1 MiB"),
    ],
    ids=["prose", "utf-16", "huge"],
)
def test_a_file_that_cannot_be_used(idle, content, cause):
    (idle.home / "q.md").write_bytes(content)
    result = cli("import", "q.md")
    assert (result.returncode, cause in result.stderr, idle.notes) == (1, True, [])


def test_a_question_keeps_its_id_however_accents_and_spaces_are_saved():
    files = (f"1. {asked}\nAnswer: Yes" for asked in ("Un caf\xe9?", "Un\xa0cafe\u0301?"))
    assert len({read(text, "Set").cards[0].id for text in files}) == 1


def test_an_answer_whose_question_was_not_recognised_is_reported():
    assert [line for line, _ in read("Q1 Why?\n<!-- answer: So. -->", "Set").unused] == [2]


def test_bare_pairs_are_questions_of_their_own():
    text = "1. One?\nAnswer: 1\n\nQ: Two?\nA: 2\n\n- Q: Three?\n  - A: 3\n\n问：四？\n答：4\n"
    assert [card.back for card in read(text, "Set").cards] == ["1", "2", "3", "4"]
    assert read("1. Sums\nQuestion: One?\nAnswer: 1", "Set").unused == []


def test_importing_again_with_a_topic_moves_the_set(idle):
    (idle.home / "q.md").write_text(TEACHER)
    for topic in (["--topic", "a"], ["--topic", "b"], []):
        cli("import", "q.md", *topic)
    assert [note.parent.name for note in idle.notes] == ["b"]
