"""Cards, their schedule, and the gap ledger."""

import json
import os
import re
import sqlite3
from contextlib import ExitStack, closing

import pytest

from kit.model import create, update
from kit.notes import edit, lesson, write_note
from kit.world import EDITOR, cli
from study_note.app.resources import open_deck
from study_note.study.deck import EVERY_CARD
from study_note.study.history import ledger
from study_note.study.tutor import Tutor
from study_note.system.sqlite import discard

DAY = 86400


@pytest.fixture
def note(idle):
    cards = [("What does TCP guarantee?", "Order"), ("Which port has DNS?", "53")]
    return write_note(idle.vault, "net/a.md", lesson("TCP", "", *cards))


@pytest.fixture
def deck(idle):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(open_deck(idle.places, idle.clock))


def fronts(cards):
    return [card.card.front for card in cards]


def answer_all(deck, rating=4, gap=None, **drill):
    for card in deck().drill(**drill):
        deck().rate(card, rating, via="test", gap=gap)


def review(*keys, words=()):
    result = cli("review", *words, input="".join(f"{key}\n" for key in keys))
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_recall_reveal_rate_and_each_answer_is_saved_at_once(note, deck):
    assert "2 cards due" in cli("status").stdout
    assert "Order" not in review()
    shown = review("", "4")  # and then the input ends
    assert shown.index("guarantee") < shown.index("Order") < shown.index("DNS")
    assert fronts(deck().due()) == ["Which port has DNS?"]
    assert json.loads(cli("status", "--json").stdout)["cards_due"] == 1


def test_a_correct_answer_never_retires_a_card(idle, note, deck):
    for _ in range(4):
        answer_all(deck)
        assert not deck().due()
        idle.clock.advance(36500 * DAY)
        assert len(deck().due()) == 2


def test_new_cards_per_day_are_capped(idle, note, deck):
    idle.configure(new_cards_per_day=1)
    answer_all(deck)
    assert not deck().due()
    idle.clock.advance(DAY)
    assert fronts(deck().due()) == ["Which port has DNS?"]


def test_history_survives_edits_and_moves_and_a_changed_answer_is_due_again(idle, note, deck):
    answer_all(deck)
    edit(note, "What does TCP guarantee?", "Quite another wording")
    edit(note, "\n", "\r\n")
    note = note.rename(idle.vault / "moved.md")
    assert not deck().due()
    edit(note, "A: 53", "A: 53, or 853")
    (due,) = deck().due()
    assert due.id in deck().ledger.schedules()


@pytest.mark.parametrize(
    "typed",
    [
        "- Q: Why is the sky blue?\n  - A: Scattering",
        "* **Q:** Why is the sky blue?\n* **A:** Scattering",
        "1. 问：Why is the sky blue?\n   答：Scattering",
    ],
)
def test_a_persons_own_card_is_asked_and_keeps_its_history(idle, note, deck, typed):
    note.write_text(f"{note.read_text()}\n```\n- Q: In code\n  - A: no\n```\n\n{typed}\n")
    assert fronts(deck().due())[2:] == ["Why is the sky blue?"]
    answer_all(deck)
    edit(note, "sky blue", "daytime sky blue")
    discard(idle.catalogue)
    assert not deck().due()


def test_a_card_is_edited_dropped_or_opened_on_the_spot(note, deck):
    note.write_bytes(note.read_bytes().replace(b"\n", b"\r\n"))
    before = note.read_bytes()
    os.environ["EDITOR"] = EDITOR
    shown = review("e", "", "Order, *always*", "", "3", "o", "d", "y")
    assert f"opening {note}" in shown
    start, end = before.index(b"- Q: Which"), before.index(b"A: 53\r\n") + 7
    assert note.read_bytes() == (before[:start] + before[end:]).replace(
        b"Order", b"Order, *always*"
    )


def test_a_correcting_supplement_suspends_cards_until_kept_or_dropped(world, chat, deck):
    cards = [{"front": "Old one?", "back": "Wrong"}, {"front": "Still true?", "back": "Yes"}]
    world.model.will(lambda m: create(m, cards=cards), lambda m: update(m, corrects=True))
    chat.learn("One?")
    chat.edit(lambda text: text.replace("The answer", "My answer"))
    assert world.send("status")["data"]["cards_due"] == 2
    chat.learn("And really?", "I was wrong.")
    assert world.send("status")["data"]["cards_due"] == 0
    listed = json.loads(cli("review", "--json").stdout)
    assert [card["front"] for card in listed] == ["Old one?", "Still true?"]
    assert "Correction: I was wrong." in review("d", "y", "k")
    assert (fronts(deck().due()), deck().corrected()) == (["Still true?"], [])


def test_a_miss_opens_a_gap_that_closes_after_two_right_days(idle, note, deck):
    review("t", "speed", "1", "", "2", "", "3")
    gaps = json.loads(cli("gaps", "--json").stdout)
    assert {(gap["topic"], gap["kind"], gap["words"]) for gap in gaps} == {
        ("net", "wrong", "speed"),
        ("net", "vague", ""),
    }
    assert "wrong: “speed”" in cli("gaps").stdout
    for _ in range(2):
        answer_all(deck, gaps=True)
        assert len(deck().open_gaps()) == 2
    idle.clock.advance(DAY)
    answer_all(deck, gaps=True)
    assert not deck().open_gaps()


def test_a_topic_is_drilled_on_demand(idle, note, deck):
    write_note(idle.vault, "other/b.md", lesson("B", "", ("Elsewhere?", "Yes")))
    answer_all(deck)
    assert "Nothing is due" in review()
    shown = review("", "3", "", "3", words=["--topic", "net"])
    assert ("2 cards" in shown, "Elsewhere" in shown) == (True, False)


def test_study_db_is_backed_up_before_a_migration(idle, note, deck, monkeypatch):
    answer_all(deck)
    monkeypatch.setattr(ledger, "MIGRATIONS", [*ledger.MIGRATIONS, "CREATE TABLE more (x)"])
    assert len(deck().ledger.reviews()) == 2
    (backup,) = idle.places.data.glob("study.db.v*.backup")
    with closing(sqlite3.connect(backup)) as copy:
        assert copy.execute("SELECT count(*) FROM events").fetchone() == (2,)


def test_a_corrupt_study_db_is_reported_and_left_alone(world, note):
    world.places.study.write_bytes(b"junk" * 999)
    assert "Restore it from a backup" in cli("review").stderr
    assert "Restore it from a backup" in cli("status").stdout
    world.recording().learn("Recording goes on?")
    assert world.places.study.read_bytes() == b"junk" * 999


def test_forgetting_a_note_erases_its_cards_and_answers_from_study_db(world, chat):
    card = {"front": "Embarrassing?", "back": "Very"}
    world.model.will(lambda message: create(message, cards=[card]))
    chat.learn("What is it?")
    cli("review", input="t\nMy blunder\n1\nq\n")
    assert world.holds("My blunder")
    assert cli("forget", "--session", chat.name, "--note", "--yes").returncode == 0
    assert not world.holds("Embarrassing") + world.holds("My blunder")


def test_a_second_try_does_not_count_towards_closing_a_gap(idle, note, deck):
    review("", "1", "", "4", "", "3")
    assert "right on 0 of 2 days" in cli("gaps").stdout
    for still_open in (1, 0):
        idle.clock.advance(DAY)
        answer_all(deck, gaps=True)
        assert len(deck().open_gaps()) == still_open


def test_cards_that_were_rated_while_the_clock_was_far_ahead_come_back(idle, note, deck):
    idle.clock.advance(3650 * DAY)
    answer_all(deck, 1, "wrong")
    idle.clock.advance(-3650 * DAY)
    assert len(deck().due()) == 2
    answer_all(deck)
    assert not deck().due()
    assert all(s.due < idle.clock.now() + 30 * DAY for s in deck().ledger.schedules().values())
    idle.clock.advance(DAY)
    answer_all(deck, gaps=True)
    assert not deck().open_gaps()


def test_forgetting_a_note_erases_an_answer_that_got_no_verdict(world, chat):
    world.model.will(lambda m: create(m, cards=[{"front": "Embarrassing?", "back": "Very"}]))
    chat.learn("What is it?")
    tutor = Tutor(lambda: open_deck(world.places, world.clock))
    (asked,) = tutor.ask(1, EVERY_CARD, gaps=False)["questions"]
    tutor.attempt(asked["question_id"], "My blunder", None)
    assert cli("forget", "--session", chat.name, "--note", "--yes").returncode == 0
    assert not world.holds("Embarrassing") + world.holds("My blunder")


@pytest.mark.parametrize("place", ["above it", "in another note"])
def test_a_card_that_was_copied_and_rewritten_is_a_card_of_its_own(idle, note, deck, place):
    answer_all(deck)
    original = re.search(r"- Q: Which port.*\n.*\n", note.read_text())[0]
    copy = original.replace("Which port has DNS?", "What is ARP for?").replace("53", "Addresses")
    if place == "above it":
        edit(note, original, copy + original)
    else:
        other = write_note(idle.vault, "zoo/b.md", lesson("ARP"))
        other.write_text(f"{other.read_text()}\n{copy}")
    assert fronts(deck().due()) == ["What is ARP for?"]
    assert len(deck().cards.other_than([])) == 3
    review("e", "", "MAC addresses", "q")
    assert original in note.read_text()
    assert [card.card.back for card in deck().due()] == ["MAC addresses"]


@pytest.mark.parametrize(
    ("typed", "front", "back"),
    [
        ("- Q: How?\n  - A: With a slice:\n{}", "How?", "With a slice:\n{}"),
        ("- Q: How?\n  - A: With a slice:\n\n{}", "How?", "With a slice:\n\n{}"),
        ("- Q: What is this?\n{}\n  - A: A copy", "What is this?\n{}", "A copy"),
        ("- Q: How?\n  - A: So.\n\n{}", "How?", "So."),
    ],
)
def test_a_code_block_with_no_indent_belongs_to_its_card(note, deck, typed, front, back):
    code = "```python\nb = a[:]\n```"
    note.write_text(f"{note.read_text()}\n{typed.format(code)}\n")
    card = deck().due()[-1].card
    assert (card.front, card.back) == (front.format(code), back.format(code))


def test_a_merge_conflict_is_named_and_in_no_card(note, deck):
    hunk = "<<<<<<< HEAD\n  - A: Order\n=======\n  - A: Sequence\n>>>>>>> origin/main\n"
    edit(note, "  - A: Order\n", hunk)
    assert fronts(deck().due()) == ["Which port has DNS?"]
    assert "a merge conflict" in cli("status").stdout
    edit(note, hunk, "  - A: Order\n")
    note.write_text(f"{note.read_text()}\n```\n{hunk}```\n")
    assert (len(deck().due()), deck().problems()) == (2, [])


def test_among_many_own_cards_a_reworded_one_keeps_its_history(idle, deck):
    idle.configure(include=["own.md"], new_cards_per_day=60)
    idle.vault.mkdir()
    own = idle.vault / "own.md"
    own.write_text("".join(f"Q: What is thing{n} for?\nA: For {n}\n\n" for n in range(40)))
    answer_all(deck)
    edit(own, "What is", "So what is")
    assert (len(deck().cards.other_than([])), deck().due()) == (40, [])


def test_a_missed_card_of_an_included_file_is_not_exported(idle, deck):
    idle.configure(include=["diary"])
    (idle.vault / "diary").mkdir(parents=True)
    (idle.vault / "diary/own.md").write_text("Q: Whom did I wrong?\nA: Many\n")
    review("t", "my neighbour", "1", "q")
    for _ in ("while it is included", "and afterwards"):
        cli("export", "json", "all.json")
        exported = (idle.home / "all.json").read_text()
        assert len(json.loads(exported)["gaps"]) == 1
        assert not re.search("Whom|neighbour|diary", exported)
        idle.configure(include=None)


def test_the_terminal_suspends_a_card_and_brings_it_back(idle):
    write_note(idle.vault, "a/a.md", lesson("TCP", "", ("What does TCP keep?", "Order")))
    assert "--suspended" in cli("review", input="x\n").stdout
    assert "TCP keep" not in cli("review", input="q\n").stdout
    assert json.loads(cli("review", "--json").stdout) == []
    (listed,) = json.loads(cli("review", "--suspended", "--json").stdout)
    assert (listed["front"], listed["back"]) == ("What does TCP keep?", "Order")
    assert (listed["topic"], listed["path"]) == ("a", str(idle.vault / "a/a.md"))
    assert "no longer suspended" in cli("review", "--suspended", input="b\n").stdout
    assert "TCP keep" in cli("review", input="q\n").stdout
    assert "No card is suspended" in cli("review", "--suspended").stdout
