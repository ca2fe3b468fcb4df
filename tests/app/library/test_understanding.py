"""Writing one's own understanding changes that quotation, and no other word of the section."""

import pytest

from study_note.vault.format import understanding

DRAFT = "**My understanding** (AI draft, to rewrite in your own words)"
OWN, END = "**My understanding**", "**Recall**\n\n- Q: a\n  - A: b\n\n*Source: 2026-01-01*\n\n"
CODE = f"```md\n{OWN}\n\n> quoted\n\n**Recall**\n```"
LONG = "A thought of mine, with x > y in it, that runs on for well over eighty characters in all."


@pytest.mark.parametrize(
    ("before", "shown", "after"),
    [
        (f"{DRAFT}\n\n> Draft\n\n{END}", "Draft", f"{OWN}\n\n> Mine\n\n{END}"),
        (f"{DRAFT}\n\nHm.\n\n> Draft\n\n{END}", "Draft", f"{OWN}\n\nHm.\n\n> Mine\n\n{END}"),
        (f"{DRAFT}\n\n{LONG}\n\n> D\n\n{END}", "D", f"{OWN}\n\n{LONG}\n\n> Mine\n\n{END}"),
        (f"{OWN} so far\n> Draft\n\n{END}", "Draft", f"{OWN} so far\n\n> Mine\n\n{END}"),
        (
            f"{OWN}\n\n> Draft\nBelow it.\n\n{END}",
            "Draft",
            f"{OWN}\n\n> Mine\n\nBelow it.\n\n{END}",
        ),
        (f"{OWN}\n\nNo quote.\n\n{END}", "", f"{OWN}\n\n> Mine\n\nNo quote.\n\n{END}"),
        (
            f"{OWN}\n\n**Recall**\n\n> Other\n\n",
            "",
            f"{OWN}\n\n> Mine\n\n**Recall**\n\n> Other\n\n",
        ),
        (f"{CODE}\n\n{END}", "", f"{CODE}\n\n{OWN}\n\n> Mine\n\n{END}"),
        ("Source: a book\n\nMore.\n\n", "", f"Source: a book\n\nMore.\n\n{OWN}\n\n> Mine\n\n"),
        ("```py\nx = 1\n```\n\n", "", f"```py\nx = 1\n```\n\n{OWN}\n\n> Mine\n\n"),
        ("```py\nnever closed\n\n", "", f"{OWN}\n\n> Mine\n\n```py\nnever closed\n\n"),
    ],
)
def test_only_the_quotation_under_the_label_is_replaced(before, shown, after):
    start = "\n\n## Title\n\n"
    assert understanding.words_in(start + before) == shown
    assert (once := understanding.with_words(start + before, "Mine")) == start + after
    assert understanding.with_words(once, "Mine") == once


def test_with_no_words_the_label_goes_only_if_nothing_else_is_under_it():
    assert understanding.with_words(f"\n\nA\n\n{DRAFT}\n\n> D\n\n{END}", "") == f"\n\nA\n\n{END}"
    assert (
        understanding.with_words(f"\n\n{OWN}\n\nHm.\n\n> D\n\n{END}", "")
        == f"\n\n{OWN}\n\nHm.\n\n{END}"
    )
