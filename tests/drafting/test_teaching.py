"""A note teaches what is true, and shows which words are the note model's own."""

import json
import re
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit.model import create, update
from kit.world import cli
from study_note.domain import remarks
from study_note.domain.values import Card, Conversation, Correction, Decision, Draft, Turn
from study_note.drafting.frame import TurnInput
from study_note.drafting.grounding import grounded
from study_note.vault.format import attribution, compose, layout, understanding
from study_note.vault.format.note import parse

MARK = "Not in the answer"
WRONG, RIGHT = "ALTER TABLE t RENAME a b", "ALTER TABLE t RENAME COLUMN a TO b"
ANSWER = f"Rename it in place.\n\n```sql\n{WRONG};\n```"
CORRECTION = {"said": f"```sql\n{WRONG};\n```", "right": "It lacks two keywords."}


def replying(world, make=create, **fields):
    world.model.will(lambda message: make(message, **{"explanation": ""} | fields))


def checked(answer, **fields):
    decision = Decision("create", title="T", question="Q", conclusion="C", **fields)
    return grounded(decision, TurnInput(turn=Turn("1", "1", "Q", answer, 0)), seen=())


def cards():
    assert cli("export", "json", "all.json").returncode == 0
    with open("all.json") as file:
        return json.load(file)["cards"]


def test_a_correction_teaches_the_right_code_and_says_what_the_ai_had_said(world, chat):
    card = {"front": "How is a column renamed?", "back": f"`{RIGHT};`"}
    replying(world, example=f"```sql\n{RIGHT};\n```", corrections=[CORRECTION], cards=[card])
    chat.learn("How do I rename a column?", ANSWER)
    assert f"```sql\n{RIGHT};\n```" in chat.text
    lesson, fold = chat.sections[0].body.split("> [!info]- ✎ Corrected")
    assert WRONG not in lesson and f"> - `{WRONG};` → It lacks two keywords.\n" in fold
    assert "**Added by the note model:** card 1" in fold
    assert MARK not in chat.text
    assert cards()[0]["back"] == f"`{RIGHT};`"


def test_wrong_code_is_not_left_in_a_block_or_a_card():
    fixed = checked(
        ANSWER,
        example=f"Run:\n\n```sql\n{WRONG};\n```",
        cards=(Card("How?", f"`{WRONG}`"), Card(f"What is wrong with `{WRONG}`?", "Its syntax.")),
        corrections=(Correction(**CORRECTION),),
    )
    assert (fixed.example.strip(), [card.back for card in fixed.cards]) == ("Run:", ["Its syntax."])


def test_a_correction_cannot_put_words_in_the_ais_mouth():
    assert checked("It is 5.", corrections=(Correction("It is 7.", "It is 6."),)).unsupported == (
        "7",
    )


def test_a_correction_stays_through_an_update_that_leaves_it_out(world, chat):
    replying(world, example=f"`{RIGHT};`", corrections=[CORRECTION])
    replying(world, update, example=f"`{RIGHT};`")
    chat.learn("How do I rename a column?", ANSWER)
    chat.learn("Is that quick?", "It only changes the catalogue.")
    assert (len(chat.sections), chat.text.count("Corrected by the note model")) == (1, 1)


def test_a_later_wrong_answer_leaves_the_right_one_and_its_card(world, chat):
    fields = {"conclusion": "It is 42.", "cards": [{"front": "6 times 7?", "back": "42"}]}
    replying(world, **fields)
    chat.learn("What is 6 times 7?", "It is 42.")
    before = cards()
    replying(world, update, corrections=[{"said": "It is 48.", "right": "It is 42."}], **fields)
    chat.learn("Are you sure?", "Sorry, it is 48.")
    assert ("**In short:** It is 42." in chat.text, MARK in chat.text) == (True, False)
    assert cards() == before


def test_an_addition_is_marked_and_stays_the_note_models_through_an_update(world, chat):
    explanation = "It halves the range. <added>So 1024 items take 10 steps.</added>"
    replying(world, explanation=explanation, conclusion="It is quick.<doubt>Time it.</doubt>")
    chat.learn("Is binary search quick?", "It is quick. It halves the range.")
    assert "It halves the range. So 1024 items take 10 steps.\n" in chat.text
    assert "It is quick.⟦⚠ **Possibly wrong:** Time it.⟧" in chat.text
    assert "> **Added by the note model:** “So 1024 items take 10…”" in chat.text
    assert MARK not in chat.text

    replying(world, update, explanation="It takes 10 steps.")
    chat.learn("Always?", "If they are sorted.")
    assert explanation in world.model.requests[1].message["sections"][0]["text"]
    assert f"{MARK}:** `It takes 10 steps`" in chat.text


@pytest.mark.parametrize(
    ("back", "is_marked"),
    [
        ("It halves the range.", False),
        ("10", True),
        ("Each comparison rules out candidates.", True),
        ("<added>Whatever it says.</added>", True),
    ],
)
def test_a_card_that_rests_on_an_addition_says_so(back, is_marked):
    added = "<added>Each comparison rules out candidates, so it takes 10 steps.</added>"
    (card,) = checked("It halves the range.", explanation=added, cards=(Card("Why?", back),)).cards
    assert bool(remarks.additions_in(card.back)) == is_marked


def test_without_additions_the_note_is_a_strict_record(world, chat):
    world.configure(additions=False)
    replying(
        world,
        explanation="It is done in place.<added>No row is copied.</added>",
        corrections=[CORRECTION],
        cards=[{"front": "Are rows copied?", "back": "<added>No.</added>"}],
    )
    chat.learn("How do I rename a column?", ANSWER)
    request = world.model.requests[0].texts[0]
    assert ("Add no facts" in request, "<added>" in request, "`corrections`" in request) == (
        True,
        False,
        False,
    )
    assert ("copied" in chat.text, "Corrected" in chat.text) == (False, False)
    assert "Possibly wrong" in chat.text


def test_a_misconception_a_table_and_five_cards_are_kept(world, chat):
    table = "| | TCP | UDP |\n|---|---|---|\n| Order | yes | no |"
    some = [{"front": f"What of {word}?", "back": word} for word in "abcdef"]
    replying(world, explanation=table, misconception="I thought that UDP keeps order.", cards=some)
    chat.learn("UDP keeps order too, right?", f"No.\n\n{table}")
    assert table in chat.text
    assert "**Where I went wrong:** I thought that UDP keeps order." in chat.text
    assert [card["back"] for card in cards()] == list("abcde")


def written(**fields):
    """Write a section, and return it with its text as the note model would be shown it."""
    note = compose.new_note("N", "en", date(2026, 1, 1), Conversation("dsh", "a"))
    decision = Decision("create", **{"title": "T", "question": "Q", "conclusion": "C"} | fields)
    text = compose.apply(note, Turn("1", "1", "Q", "A", 0), Draft(decision, "en")).text
    note = parse(text, "")
    return note.sections[0], compose.context_of(note)[0].read()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Use `<added>` in XML.", "Use `<added>` in XML."),
        ("<added>Never closed.\n\nOurs again.", "Never closed.\n\nOurs again."),
        ("Never opened.</added><added> </added>", "Never opened."),
        ("One.<added>Two.</added>", "One. Two."),
        ("<added>Try:\n\n```\nx\n```\n</added>", "Try:\n\n```\nx\n```"),
    ],
)
def test_tags_as_models_write_them(text, shown):
    assert f"\n\n{shown}\n\n" in written(explanation=text)[0].body


@pytest.mark.parametrize(
    "added",
    [
        "So it is 29%.",
        "`f(x)` is $x^2$.",
        "所以“如此”。",
        "**Check:** it is $a < b$",
        "Try:\n\n```\nx()\n```",
    ],
)
def test_the_model_gets_its_additions_back_in_their_tags(added):
    card = Card("Why?", "<added>Since 7.</added>")
    _, shown = written(explanation=f"Said. <added>{added}</added>\n\nSaid too.", cards=(card,))
    assert remarks.additions_in(shown) == [added, "Since 7."]
    assert "Added by" not in shown


@given(
    st.lists(
        st.sampled_from(["<added>", "</added>", "<doubt>", "</doubt>", "a", "b.", "\n\n", " "])
    )
)
def test_what_is_the_answers_is_the_same_after_a_trip_through_the_note(pieces):
    text = "".join(pieces)
    lesson = written(explanation=text)[1].partition("** C")[2].partition("> [!info]")[0]
    assert re.findall("[ab]", remarks.unmarked(lesson)) == re.findall(
        "[ab]", remarks.unmarked(text)
    )


def test_an_earlier_releases_brackets_go_back_to_the_model_as_tags():
    old = "Said. ⟦**Added:** Ours.⟧\n  - A: ⟦**Added by the note model:** Too.⟧"
    assert remarks.additions_in(attribution.for_the_model(old)) == ["Ours.", "Too."]


@pytest.mark.parametrize(
    ("question", "is_folded"), [("Why is it so?", True), ("What is 6 times 7?", False)]
)
def test_a_question_stands_in_the_lesson_only_for_its_givens(question, is_folded):
    section, _ = written(question=question, understanding="I see.")
    assert (f"> **Question:** {question}" in section.body) == is_folded
    assert layout.question_of(section.body) == question
    mine = understanding.with_words(section.body, "Mine.")
    assert (
        understanding.is_a_draft(section.body) and understanding.words_in(section.body) == "I see."
    )
    assert "**My understanding**\n\n> Mine.\n\n" in mine and "[!question]" not in mine
    assert layout.question_of(mine) == question


PARTS = "\n".join(f"- The {name}" for name in "abcdefghijk")


@pytest.mark.parametrize(
    ("answer", "written", "marks"),
    [
        (PARTS, "It has 11 parts.", ()),
        (PARTS, "它有11个部分。", ()),
        (PARTS, "It has 12 parts.", ("12",)),
        (PARTS, "It takes 11.", ("11",)),
        ("Use salt, oil, flour and water.", "It needs 4 ingredients.", ()),
        ("Rent is 700 and food is 250.", "That is 950 in total.", ()),
        ("Rent is 700 and food is 250.", "That is 960 in total.", ("960",)),
        ("Add 700 and 250, and divide by 2.", "700 + 250 = 950, and 950 / 2 = 475", ()),
        ("Divide 3.6 by 0.4, which gives 9.", "3.6 ÷ 0.4 = 9", ()),
        ("Add 700 and 250.", "700 + 250 = 960", ("700 + 250 = 960",)),
        ("Take 0.38 * 24 away.", "Subtract 0.38 / 24 from it.", ("Subtract 0.38 / 24",)),
    ],
)
def test_counts_sums_and_steps_that_follow_from_the_answer_are_not_marked(answer, written, marks):
    assert checked(answer, explanation=written).unsupported == marks


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("```python\nif a:\n<added>    import b</added>\n```", "if a:\n    import b\n"),
        ("```python\n<added>\nimport b\n</added>\nb.c()\n```", "import b\nb.c()\n"),
        ("```xml\n<a>\n<added>1</added>\n</a>\n```", "<a>\n<added>1</added>\n</a>\n"),
    ],
)
def test_an_added_line_of_code_has_no_tags_in_the_note(world, chat, written, kept):
    world.model.will(lambda message: create(message, explanation=written))
    chat.learn("How is that?", "if a: b.c()")
    assert kept in chat.text
