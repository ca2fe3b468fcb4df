"""Which note a file of questions goes into, and what importing it again changes."""

import json
import re

import pytest

from kit.world import cli
from study_note.app.resources import open_deck
from study_note.app.review.session import ReviewSession
from study_note.notes import question_notes

FRENCH, SPANISH = "dog,chien\ncat,chat\nno,non\n", "dog,perro\ncat,gato\nno,no\n"


@pytest.fixture
def take(idle):
    def take(path, text, *options):
        (idle.home / path).parent.mkdir(exist_ok=True)
        (idle.home / path).write_text(text)
        done = cli("import", path, *options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return take


def backs(world):
    with open_deck(world.places) as deck:
        return sorted(card.card.back for card in deck.cards.other_than([]))


def test_files_of_one_name_in_two_folders_are_two_sets(idle, take):
    take("french/vocab.csv", FRENCH)
    assert "vocab (spanish)" in take("spanish/vocab.csv", SPANISH)
    assert "1 question." in take("spanish/vocab.csv", SPANISH.replace("gato", "gata"))
    take("french/vocab.csv", FRENCH)
    assert backs(idle) == ["chat", "chien", "gata", "no", "non", "perro"]


def test_a_file_that_was_moved_is_still_its_set(idle, take):
    take("downloads/vocab.csv", FRENCH)
    take("french/vocab.csv", f"{FRENCH}yes,oui\n")
    take("french/vocab.csv", f"{FRENCH}yes,ouais\n")
    assert (len(idle.notes), backs(idle)) == (1, ["chat", "chien", "non", "ouais"])


def test_topic_moves_a_set_unless_it_was_filed_by_hand(idle, take):
    take("vocab.csv", FRENCH)
    assert "into french" in take("vocab.csv", FRENCH, "--topic", "french")
    (idle.vault / "french").rename(idle.vault / "mine")
    assert "stays there" in take("vocab.csv", FRENCH, "--topic", "other")
    assert idle.notes[0].parent.name == "mine"


def test_only_a_sure_key_is_masked_and_that_is_said(idle, take):
    key = "ghp_" + "a1" * 18
    said = take("pi.md", f'Q: The default login?\nA: password: "raspberry"\n\nQ: Mine?\nA: {key}\n')
    assert backs(idle) == ["[REDACTED]", 'password: "raspberry"']
    assert "Mine?" in said and "default login" not in said


def test_a_set_too_large_for_one_note_goes_on_in_others(idle, run, capsys, monkeypatch):
    monkeypatch.setattr(question_notes, "_FULL_BYTES", 2000)
    for size, word in ((20, "old"), (25, "new")):
        (idle.home / "big.csv").write_text("".join(f"q{n},{word}{n}\n" for n in range(size)))
        assert run("import", "big.csv", "--json") == 0
        (report,) = json.loads(capsys.readouterr().out)
        assert backs(idle) == sorted(f"{word}{n}" for n in range(size))
        assert sorted(report["notes"]) == list(map(str, idle.notes)) and len(idle.notes) > 2


def test_the_heading_follows_its_card_and_a_dropped_one_does_not_come_back(idle, take):
    take("vocab.csv", FRENCH)
    (note,) = idle.notes
    before = note.read_text()
    cli("review", input="e\nhound\n\ns\nd\ny\nu\nu\nq\n")
    assert note.read_text() == before
    cli("review", input="e\nhound\n\ns\nd\ny\nq\n")
    take("vocab.csv", FRENCH)
    headings = [line for line in note.read_text().split("\n") if line.startswith("## ")]
    assert (headings, backs(idle)) == (["## hound", "## no"], ["chien", "non"])


def test_files_of_one_title_in_one_folder_are_two_sets(idle, take):
    take("french.md", "# Words\n\nQ: dog\nA: chien\n")
    assert "Words (spanish)" in take("spanish.md", "# Words\n\nQ: dog\nA: perro\n")
    take("it.csv", "dog,cane\n")
    take("it.tsv", "dog\tcagna\n")
    assert backs(idle) == ["cagna", "cane", "chien", "perro"]


@pytest.mark.parametrize("in_its_section", [False, True])
def test_a_dropped_card_returns_to_its_section_after_the_note_has_changed(
    idle, take, in_its_section
):
    take("vocab.csv", FRENCH)
    (note,) = idle.notes
    before = note.read_text()
    with open_deck(idle.places) as deck:
        session = ReviewSession(deck, "", via="test")
        card = session.current().card
        session.drop(card.version)
        text = note.read_text()
        note.write_text(
            re.sub("(:start .*\n)", r"\1Mine.\n", text, count=1)
            if in_its_section
            else text + "Mine.\n",
            newline="\r\n",
        )
        session.undo()
        assert deck.cards.among([card.id])[0].section == card.section
    assert "Mine." in note.read_text()
    assert in_its_section or note.read_text() == before + "Mine.\n"
