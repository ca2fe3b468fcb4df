"""What `offline` and the note's guards keep of a text: its opening, its code and its formulas."""

import pytest

from kit.world import cli
from study_note.domain.values import Card
from study_note.text.bare_code import marked
from study_note.vault.format import card_items, escaping
from study_note.vault.format.markdown import parser, walk


def saved(world, question, answer):
    assert cli("save", "--question", question, "--offline", input=answer).returncode == 0
    (note,) = world.notes
    return note.read_text()


@pytest.mark.parametrize(
    ("question", "opening", "kept"),
    [
        ("Is eval safe?", "Certainly not, it runs arbitrary code.", True),
        ("它线程安全吗？", "当然不是线程安全的。", True),
        ("Why?", "You're right, it is 4.", True),
        ("Why?", "Thanks for the log, which shows a leak.", True),
        ("Is it safe?", "Of course!", True),
        ("Can you explain it?", "Of course! I can help with that.", False),
        ("Why?", "I apologize for the confusion.", False),
    ],
)
def test_only_an_opening_that_says_nothing_is_dropped(idle, question, opening, kept):
    assert (opening in saved(idle, question, f"{opening} It takes a lock.")) == kept


def test_a_long_paste_is_kept_whole(idle):
    text = saved(idle, "Long?", "Start.\n\n" + "A line of prose.\n" * 10_000 + "The end.")
    assert (text.count("A line of prose."), "The end." in text) == (10_000, True)


def test_code_with_no_fence_reaches_the_note_as_code(idle):
    code = '# comment\nif __name__ == "__main__":\n\ttext = x*y*z\n\n\tprint("\\(x\\)")'
    text = saved(idle, "How?", f"Guard it.\n\n{code}\n\n# Why\n\nImports run it.")
    assert f"```\n{code}\n```\n\n#### Why" in text


@pytest.mark.parametrize("code", ["__name__", "pkg/__init__.py", "x*y*z", "2**n", '"\\(x\\)"'])
def test_code_in_a_sentence_gets_backticks(code):
    assert marked(f"Mind {code}, and {code}.") == f"Mind `{code}`, and `{code}`."


@pytest.mark.parametrize(
    "text",
    [
        "# Title\n\nIt is **very bold**, *slanted* and **A**cronymic. 这是**重点**的。",
        "See https://a.test/__init__.py, `a*b*c`, $a*b*c$ and \\(a*b*c\\).",
        "\\[\nx = a*b\ny = c*d\n\\]\n\n$$\nx = a*b\n$$",
        "Code:\n\n    x = a*b*c\n\n```\n# comment\nx = 1\n```",
        "git is a tool for history\nimport duties are taxes.",
    ],
)
def test_markdown_is_left_as_it_is(text):
    assert marked(text) == text


@pytest.mark.parametrize("line", ["=", "-", "+ c", "---"])
@pytest.mark.parametrize(
    "shape",
    [
        "So\n$$\na\n{}\nb\n$$\nfollows.",
        "So \\[\na\n{}\nb\n\\] follows.",
        "- So\n  $$\n  a\n  {}\n  b\n  $$",
    ],
)
def test_a_formula_under_text_keeps_every_line(shape, line):
    text = shape.format(line)
    (card,) = card_items.cards_in(card_items.render(Card("Why?", text), "en"))
    for written in (escaping.block(text), card.card.back):
        tokens = walk(parser(math=True).parse(written))
        formulas = [token.content.split() for token in tokens if token.type == "math_block"]
        assert formulas == [["a", *line.split(), "b"]]
