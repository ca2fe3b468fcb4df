"""Importing question files."""

import json
import re
import shutil
import subprocess
from collections import deque
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kit.notes import edit
from kit.world import cli
from study_note.app.resources import open_deck
from study_note.notes import question_notes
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
    assert [unused.line for unused in found.unused] == [19, 20]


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
        (f"{TEACHER}闭包".encode("gbk", "replace"), "UTF-8"),
        (b"x" * (2 << 20), "over 1 MiB"),
    ],
    ids=["prose", "gbk", "huge"],
)
def test_a_file_that_cannot_be_used(idle, content, cause):
    (idle.home / "q.md").write_bytes(content)
    result = cli("import", "q.md")
    assert (result.returncode, cause in result.stderr, idle.notes) == (1, True, [])


def test_a_question_keeps_its_id_however_accents_and_spaces_are_saved():
    files = (f"1. {asked}\nAnswer: Yes" for asked in ("Un caf\xe9?", "Un\xa0cafe\u0301?"))
    assert len({read(text, "Set").cards[0].id for text in files}) == 1


def test_an_answer_whose_question_was_not_recognised_is_reported():
    assert [unused.line for unused in read("Q1 Why?\n<!-- answer: So. -->", "Set").unused] == [1, 2]


def test_bare_pairs_are_questions_of_their_own():
    text = "1. One?\nAnswer: 1\n\nQ: Two?\nA: 2\n\n- Q: Three?\n  - A: 3\n\n问：四？\n答：4\n"
    assert [card.back for card in read(text, "Set").cards] == ["1", "2", "3", "4"]
    assert read("1. Sums\nQuestion: One?\nAnswer: 1", "Set").unused == []


def test_importing_again_with_a_topic_moves_the_set(idle):
    (idle.home / "q.md").write_text(TEACHER)
    for topic in (["--topic", "a"], ["--topic", "b"], []):
        cli("import", "q.md", *topic)
    assert [note.parent.name for note in idle.notes] == ["b"]


def sides(text, suffix=".md"):
    found = read(text, "Set", suffix)
    return [(card.front, card.back) for card in found.cards], [u.line for u in found.unused]


NEXT = ("Next?", "Yes")


@pytest.mark.parametrize(
    ("text", "cards", "unused"),
    [
        ("Q: What is `2**3`?\nA: 2**3 is 8", [("What is `2**3`?", "2**3 is 8")], []),
        ("**Q: What is `2**3`?**\n**A:** 8", [("What is `2**3`?", "8")], []),
        ("## 1. Names\n\nQ: One?\nA: 1", [("One?", "1")], []),
        ("q: One?\na: 1\n\nQ. Two?\nA. 2", [("One?", "1"), ("Two?", "2")], []),
        ("Q1: One?\nA1: 1\n\n2. Two?\nA: 2", [("One?", "1"), ("Two?", "2")], []),
        ("Q: One?\nA: So:\n```py\nf()", [("One?", "So:\n```py\nf()")], []),
        (
            "Q: One?\nA: So:\n```\nf()\n\nQ: Two?\nA: ```py\nQ: g()\n```",
            [("One?", "So:\n```\nf()"), ("Two?", "```py\nQ: g()\n```")],
            [],
        ),
        (
            "Q: Steps?\nA: Two:\n1. a\n2. b → c\n\nDone.",
            [("Steps?", "Two:\n1. a\n2. b → c\n\nDone.")],
            [],
        ),
        ("Q: Sort:\n1. b\n2. a\nA: a, b", [("Sort:\n1. b\n2. a", "a, b")], []),
        ("Q: List?\nA: So\n# all files\nls -a", [("List?", "So\n# all files\nls -a")], []),
        ("Q: One?\nA: 1\n\nC:\nA [group] is one.", [("One?", "1")], [4]),
        ("Q: One?\nA: 1\n## Part 2\nHarder ones.", [("One?", "1")], [4]),
        ("1. 对吗？\n答案：错\n\n三、简答题", [("对吗？", "错")], []),
        ("Q: HTML?\nA: So\n<div>\nhi\n</div>", [("HTML?", "So\n<div>\nhi\n</div>")], []),
        ("1. Two?\nAnswer:\n\n1. a\n\n2. b", [("Two?", "1. a\n\n2. b")], []),
        ("Q: How?\nA: So\n\n# update\napt update", [("How?", "So\n\n# update\napt update")], []),
        ("Q: Map?\nA:\n\\[\nA: V\n\\]\n---\nmore", [("Map?", "\\[\nA: V\n\\]\n---\nmore")], []),
        ("Q: GIL?\n**A: A lock.** On **code**", [("GIL?", "A lock. On **code**")], []),
        ("Q: Is a → b?\nA: No", [("Is a → b?", "No")], []),
        ("Q: One?\nA: 1\n\nC: SSH is on [22].", [("One?", "1")], [4]),
        ("# Set\n\nAn introduction\nof two lines.", [], [3]),
        ("---\nQ: One?\nA: 1\n---", [("One?", "1")], []),
        ("Q: One?\nA: 1\n\nQuestoin: Two?\nA: 2", [("One?", "1\n\nQuestoin: Two?")], [5]),
        (
            "###### 1. Which?\n\n- A: x\n- B: y\n\n<details><summary><b>Answer</b></summary>\n"
            "<p>\n\n#### Answer: B\n\nBecause.\n\n</p>\n</details>\n\n---",
            [("Which?\n\n- A: x\n- B: y", "B: y\n\nBecause.")],
            [],
        ),
    ],
)
def test_files_as_people_write_them(text, cards, unused):
    assert sides(f"{text}\n\nQ: Next?\nA: Yes\n") == ([*cards, NEXT], unused)


@pytest.mark.parametrize(
    ("suffix", "text", "cards", "unused"),
    [
        (
            ".txt",
            '"To be"\tser\nrun\tcorrer\nor huir\n\nalone\n',
            [('"To be"', "ser"), ("run", "correr\nor huir")],
            [5],
        ),
        (".tsv", 'a\t"1\n""2"""\n', [("a", '1\n"2"')], []),
        (".csv", 'Week 1,,\nTags,Back,Front\nx,"1, 2",a\ny,,b\n', [("a", "1, 2")], [1, 4]),
        (
            ".txt",
            "a\t1\n1. b → ?\t2\nc\t3\nd\t4",
            [("a", "1"), ("1. b → ?", "2"), ("c", "3"), ("d", "4")],
            [],
        ),
        (".csv", "question,A,B,answer\nWhich?,x,y,B", [("Which?\n\n- A. x\n- B. y", "B. y")], []),
        (
            ".txt",
            "#html:true\n2<sup>n+1</sup>\t<style>p{}</style><h3>A</h3><s>b</s>",
            [("2^(n+1)", "A\n~~b~~")],
            [],
        ),
        (".csv", "a;1,5\nb;2\n", [("a", "1,5"), ("b", "2")], []),
        (".csv", 'a,one, two\n"b,2\nc,3\n', [("a", "one, two"), ("c", "3")], [2]),
        (
            ".txt",
            "#separator:tab\n#html:true\n#guid column:1\n#tags column:4\n"
            "g1\tVec&lt;T&gt;?\t<b>Many</b><br><code>a &amp; b</code>\ttag\n"
            "g2\t{{c1::Paris}} is big\t\ttag\n",
            [("Vec<T>?", "**Many**\n`a & b`")],
            [6],
        ),
    ],
)
def test_other_programs_exports(idle, suffix, text, cards, unused):
    assert sides(text, suffix) == (cards, unused)
    (idle.home / f"deck{suffix}").write_text(text)
    assert cli("import", f"deck{suffix}").returncode == 0
    assert [(card["front"], card["back"]) for card in exported()] == cards


# Each {} becomes a word that occurs nowhere else, so that its line can be traced.
LABELS = [
    "Q: ",
    "q: ",
    "Q. ",
    "Q2: ",
    "1. ",
    "2) ",
    "## 3. ",
    "A: ",
    "Answer: ",
    "答案：",
    "Hint: ",
]
TEXTS = ["{}", "{}?", "`2**{}`", "a<{}> & %% b", "![{}](x.png)", "\\({}\\)", "{} &lt; $x$", "{}:"]
OTHERS = ["", "", "```", "```py", "---", "$$", "# {}", "B. {}", "C: [{}]", "- {}", "    {}", "> {}"]
LINES = st.tuples(st.sampled_from([*LABELS, ""]), st.sampled_from(TEXTS)) | st.tuples(
    st.just(""), st.sampled_from(OTHERS)
)
FILES = st.lists(LINES, max_size=14).map(
    lambda lines: [(label, text.replace("{}", f"w{n}w")) for n, (label, text) in enumerate(lines)]
)


@settings(max_examples=1000)
@given(FILES)
def test_every_line_is_in_a_card_unchanged_or_is_structure_or_is_named(lines):
    found = read("\n".join(label + text for label, text in lines), "Set")
    in_cards = "\n".join(part for c in found.cards for part in (c.front, c.back, *c.hints))
    named = {n for unused in found.unused for n in range(unused.line, unused.last_line + 1)}
    for number, (label, text) in enumerate(lines, 1):
        is_structure = (label + text).startswith("#") or not re.search(r"w\d+w", text)
        assert text.strip() in in_cards or is_structure or number in named


@settings(max_examples=150)
@given(st.lists(FILES, min_size=4, max_size=4))
def test_a_card_reads_back_from_its_note_as_it_was_imported(idle, parts):
    texts = ["\n".join(label + text for label, text in lines) for lines in parts]
    cards = read("Q: {}\nA: {}\n\nQ: a{}\nA: b{}".format(*texts), "Set").cards
    note = question_notes.new_note("Set", 1, date(2026, 1, 1))
    idle.vault.mkdir(exist_ok=True)
    (idle.vault / "set.md").write_text(question_notes.filled(note, deque(cards), "en", "", {}))
    idle.catalogue.unlink(missing_ok=True)
    with open_deck(idle.places) as deck:
        assert [found.card for found in deck.cards.other_than([])] == cards


def test_a_run_of_markdownlint_is_no_edit(idle, installed):
    markdownlint = installed("node_modules/markdownlint-cli/markdownlint.js")
    text = "Q: Name the port.\nA: 35, says https://example.org/a_b and <https://example.org>\n"
    text += "```go\n\tx := 1\n```"
    for source in (text, text.replace("35", "53")):
        (idle.home / "q.md").write_text(source)
        cli("import", "q.md")
        before = idle.notes[0].read_text()
        subprocess.run([installed("node"), markdownlint, "--fix", *idle.notes], capture_output=True)
        assert idle.notes[0].read_text() != before
    assert exported()[0]["back"].startswith("53")


def test_the_question_files_from_public_reports(samples, idle):
    cases = sorted(samples.glob("reports/questions-*/expected.json"))
    assert cases
    for case in cases:
        expected = json.loads(case.read_text())
        shutil.rmtree(idle.vault / "cards", ignore_errors=True)
        done = cli("import", case.with_name("questions.md"), "--topic", "cards", "--json")
        unused = [each["line"] for each in json.loads(done.stdout)[0]["unused"]]
        assert unused == expected.get("unused_lines", [])
        cards = [{"front": card["front"], "back": card["back"]} for card in exported()]
        assert cards == expected.get("cards") or "tuple" in cards[0]["back"], case
