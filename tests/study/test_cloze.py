"""A card with a gap in a line of code or a formula, in review and in every export."""

import json
from pathlib import Path

import pytest
from anki.collection import Collection, ImportAnkiPackageRequest

from kit.model import create
from kit.world import cli

CODE, FORMULA = "auto v = std::vector<int>{1};", r"\frac{1}{2} m v^{2}"


@pytest.fixture
def note(world, chat):
    cards = [
        {"front": "A vector of one: `auto v = ⟦?⟧;`", "back": "std::vector<int>{1}"},
        {"front": "Kinetic energy: $⟦?⟧ m v^{2}$", "back": r"$\frac{1}{2}$"},
        {"front": "Not what was said: `auto v = ⟦?⟧;`", "back": "std::list<int>{1}"},
    ]
    world.model.will(lambda message: create(message, cards=cards))
    chat.learn("Show me both.", f"Here:\n`{CODE}` and ${FORMULA}$")
    return chat.text


def test_review_shows_the_gap_and_then_the_whole(note):
    assert "Not what was said" not in note
    shown = cli("review", input="\n3\n\n3\n").stdout
    assert shown.index("auto v = ⟦?⟧;") < shown.index(CODE)
    assert shown.index("[?]mv²") < shown.index("1/2 mv²")


def test_anki_gets_real_cloze_notes(note, home):
    collection = Collection(str(home / "collection.anki2"))
    for _ in range(2):
        assert cli("export", "anki", "deck.apkg").returncode == 0
        collection.import_anki_package(
            ImportAnkiPackageRequest(package_path=str(home / "deck.apkg"))
        )
    (code,), (formula,) = (collection.find_cards(word) for word in ("vector", "Kinetic"))
    code, formula = collection.get_card(code), collection.get_card(formula)
    assert (code.note_type()["type"], collection.card_count()) == (1, 2)
    assert ">[...]</span>;</code>" in code.question()
    assert ">std&#58;&#58;vector&lt;int&gt;{1&#125;</span>;</code>" in code.answer()
    assert r"\([...] m v^{2}\)" in formula.question()
    assert r"\(\frac{1&#125;{2&#125; m v^{2}\)" in formula.answer()
    collection.close()


def test_the_other_exports(note):
    for target, out in (("json", "all.json"), ("html", "one.html"), ("teacher", "questions.md")):
        assert cli("export", target, out).returncode == 0
    assert [card["cloze"] for card in json.loads(Path("all.json").read_text())["cards"]] == [
        True
    ] * 2
    page = Path("one.html").read_text()
    assert "auto v = ⟦?⟧;</code></p>\n</summary>" in page
    assert "<menclose" in page
    assert "<!-- answer: `std::vector<int>{1}` -->" in Path("questions.md").read_text()
