"""`anki sync`, against the real library's collection."""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from itertools import count

import pytest
from anki.collection import ExportAnkiPackageOptions
from anki.importing import AnkiPackageImporter

from kit.anki_connect import Anki, CutOff, sync_server
from kit.notes import edit, lesson, write_note
from kit.systems import only_posix
from kit.world import MovableClock, cli, files_under, until
from study_note.app.resources import open_deck
from study_note.app.review import anki as use_case
from study_note.config.places import Places
from study_note.export import anki_notes
from study_note.export.anki_sync.connect import NotOpen
from study_note.text.errors import StudyNoteError

DAY = 86400
CARDS = [
    ("What does TCP guarantee?", "Order"),
    ("Which port has DNS?", "Fifty-three"),
    ("A router forwards ⟦?⟧ between networks.", "packets"),
]
READS = {"findNotes", "findCards", "getActiveProfile", "notesModTime", "getReviewsOfCards"}


class Computer:
    def __init__(self, folder, anki):
        self.vault, self.places, self.clock = (
            folder / "vault",
            Places(folder / "sn"),
            MovableClock(),
        )
        self.note, self._url = self.vault / "net/a.md", anki.url
        self.places.config.mkdir(parents=True)
        self.configure()

    def configure(self, **more):
        settings = {"notes_dir": str(self.vault), "anki_url": self._url} | more
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in settings.items() if value)
        self.places.config_file.write_text("".join(lines))

    def run(self, *words, **environment):
        return cli(*words, STUDY_NOTE_HOME=str(self.places.state), **environment)

    def sync(self, **choice):
        with open_deck(self.places, self.clock) as deck:
            return use_case.sync(deck, self.places, **choice)

    def do(self, words, action):
        with open_deck(self.places, self.clock) as deck:
            (card,) = (c for c in deck.cards.other_than(()) if words in c.card.front)
            return action(deck, card)

    def card(self, words):
        return self.do(words, lambda _, card: card.card)

    def answer(self, words, rating):
        self.do(words, lambda deck, card: deck.rate(card, rating, via="review", gap=None))

    def ratings(self, words):
        return self.do(words, lambda deck, card: [r.rating for r in deck.ledger.reviews(card.id)])

    def is_suspended(self, words):
        return self.do(words, lambda deck, card: card.id in deck.ledger.suspended())

    def lose_state(self):
        for file in self.places.data.glob("study.db*"):
            file.unlink()

    def take_vault_of(self, other):
        shutil.copytree(other.vault, self.vault, dirs_exist_ok=True, copy_function=shutil.copy)


@pytest.fixture
def anki(home):
    with Anki(home / "anki") as anki:
        yield anki


@pytest.fixture
def laptop(home, anki):
    computer = Computer(home / "laptop", anki)
    write_note(computer.vault, "net/a.md", lesson("Basics", "", *CARDS, concepts=("Networks",)))
    return computer


@pytest.fixture
def synced(laptop):
    laptop.sync()
    return laptop


@pytest.fixture
def desktop(home, anki, synced):
    computer = Computer(home / "desktop", anki)
    computer.take_vault_of(synced)
    computer.sync()
    return computer


def did_nothing(report):
    return not (report.sent.total() or report.received.total() or report.conflicts)


def contents(anki):
    return [anki.col.db.all(f"SELECT * FROM {table}") for table in ("notes", "cards", "revlog")]


def import_package(computer, anki):
    package = computer.vault.parent / "deck.apkg"
    assert computer.run("export", "anki", package, "--force").returncode == 0
    AnkiPackageImporter(anki.col, str(package)).run()


def test_cards_arrive_with_their_deck_tags_and_schedule(laptop, anki):
    laptop.answer("TCP", 4)
    said = laptop.run("anki", "sync").stdout
    assert "3 new cards" in said
    assert (anki.deck("TCP"), anki.ratings("TCP")) == ("study-note::net", [4])
    assert {tag.lower() for tag in anki.note("TCP").tags} == {"study-note::net", "networks"}
    assert "{{c1::packets}}" in anki.note("router").fields[0]
    assert anki.col.find_cards("is:due") == []
    assert not laptop.places.anki_package.exists()


def test_a_sync_with_no_change_only_reads_and_a_later_package_doubles_nothing(synced, anki):
    before, vault = contents(anki), files_under(synced.vault)
    anki.calls.clear()
    assert "in step" in synced.run("anki", "sync").stdout
    assert (set(anki.calls), len(anki.calls)) == (READS, 6)
    assert (contents(anki), files_under(synced.vault)) == (before, vault)
    import_package(synced, anki)
    assert (anki.col.card_count(), did_nothing(synced.sync())) == (3, True)


def test_a_review_counts_once_on_both_sides(synced, anki, home):
    anki.answer("DNS", 3)
    synced.answer("DNS", 3)  # within the same second, and still another review
    synced.answer("TCP", 4)
    for _ in range(2):
        synced.sync()
        assert (synced.ratings("DNS"), anki.ratings("DNS")) == ([3, 3], [3, 3])
        assert (synced.ratings("TCP"), anki.ratings("TCP")) == ([4], [4])
        synced.lose_state()
    options = ExportAnkiPackageOptions(with_scheduling=True)
    anki.col.export_anki_package(out_path=str(home / "all.apkg"), options=options, limit=None)
    assert synced.run("import", home / "all.apkg").returncode == 0
    assert (synced.ratings("DNS"), synced.ratings("TCP")) == ([3, 3], [4])


@pytest.mark.parametrize("rating", [1, 3, 4])
def test_a_card_that_was_answered_here_is_not_asked_there(synced, anki, rating):
    synced.answer("TCP", rating)
    synced.sync()
    assert anki.col.find_cards("TCP (is:due or is:new)") == []


def test_a_later_answer_in_anki_keeps_its_schedule_there(synced, anki):
    synced.clock.advance(-DAY)
    synced.answer("TCP", 1)
    synced.clock.advance(DAY)
    anki.answer("TCP", 4)
    due = anki.card("TCP").due
    synced.sync()
    assert (anki.card("TCP").due, anki.ratings("TCP")) == (due, [1, 4])


def test_a_review_that_comes_late_from_a_phone_counts(synced, anki):
    synced.answer("TCP", 3)
    synced.sync()
    row = (int(time.time() - 40 * DAY) * 1000, anki.card("TCP").id, 5, 1, -60, 0, 0, 4000, 0)
    anki.col.db.execute(f"INSERT INTO revlog VALUES {row}")
    synced.sync()
    assert synced.ratings("TCP") == [1, 3]


def test_an_answer_that_is_undone_in_anki_is_taken_back(synced, anki):
    anki.answer("TCP", 1)
    synced.sync()
    anki.col.undo()
    anki.answer("TCP", 3)
    synced.sync()
    assert synced.ratings("TCP") == [3]


def test_suspensions_go_both_ways_and_a_review_resumes_nothing(synced, anki):
    synced.answer("TCP", 4)
    anki.col.sched.suspend_cards([anki.card("TCP").id])
    synced.do("DNS", lambda deck, card: deck.actions.suspend(card))
    for _ in range(2):
        synced.sync()
        assert all(side.is_suspended(w) for side in (synced, anki) for w in ("TCP", "DNS"))
    synced.do("TCP", lambda deck, card: deck.actions.resume(card))
    anki.col.sched.unsuspend_cards([anki.card("DNS").id])
    synced.sync()
    assert not any(side.is_suspended(w) for side in (synced, anki) for w in ("TCP", "DNS"))
    assert (anki.ratings("TCP"), anki.col.find_cards("TCP (is:due or is:new)")) == ([4], [])


@pytest.mark.parametrize("has_state", [True, False])
def test_edits_go_both_ways(synced, anki, has_state):
    before = synced.note.read_text()
    edit(synced.note, "Order", "Order and delivery")
    anki.edit("DNS", "Fifty-three", "<b>53</b>")
    anki.edit("router", "packets", "datagrams")
    if not has_state:
        synced.lose_state()
    assert not synced.sync().conflicts
    assert "Order and delivery" in anki.note("TCP").fields[1]
    changes = [("Order", "Order and delivery"), ("Fifty-three", "**53**"), ("packets", "datagrams")]
    for old, new in changes:
        before = before.replace(old, new)
    assert (synced.note.read_text(), did_nothing(synced.sync())) == (before, True)


def test_an_edit_in_anki_can_be_taken_back_there(synced, anki):
    for old, new in [("Order", "Sequence"), ("Sequence", "Order")]:
        anki.edit("TCP", old, new)
        synced.sync()
        assert synced.card("TCP").back == new


def test_a_field_that_is_typed_anew_comes_back(synced, anki):
    note = anki.note("TCP")
    note["Back"] = "2*3*4 costs $5 or $6 &lt;script&gt; <!-- x -->, and \\(a_1 * b\\)"
    anki.col.update_note(note)
    synced.sync()
    shown = anki_notes.fields_of(synced.card("TCP")).back
    assert shown == "<p>2*3*4 costs $5 or $6 &lt;script&gt; , and \\(a_1 * b\\)</p>\n"
    assert (anki.note("TCP")["Back"], did_nothing(synced.sync())) == (note["Back"], True)


@pytest.mark.parametrize(
    "back",
    [
        "Use $x_1^2$ and _this_ word, [here](https://e.example/a_b).",
        "See:\n\n```python\nword = a < b\n```",
        "So:\n\n| a | b |\n|---|---|\n| word | 2 |",
        "Steps:\n\n1. One word\n2. Two",
        "一个 word，和 `a*b`。",
    ],
)
def test_an_edit_in_anki_changes_only_its_words(laptop, anki, back):
    note = write_note(laptop.vault, "b.md", lesson("B", "", ("Why so?", back)))
    laptop.sync()
    before = note.read_text()
    anki.edit("Why", "word", "term")
    laptop.sync()
    assert note.read_text() == before.replace("word", "term")


@pytest.mark.parametrize(
    "card",
    [
        ("Fill in `xs.⟦?⟧(1)`", "`word`"),
        (r"Fill in $a + \boxed{?}$", "$word$"),
        ("Fill in: a ⟦?⟧ is *short*.", "word: {x}"),
        ("Fill in: a _word_ is ⟦?⟧, as in $x_1$.", "short"),
    ],
)
def test_an_edit_of_a_cloze_changes_only_its_words(laptop, anki, card):
    note = write_note(laptop.vault, "b.md", lesson("B", "", card))
    laptop.sync()
    before = note.read_text()
    anki.edit("Fill", "word", "term")
    assert laptop.sync().received["edits"] == 1
    assert note.read_text() == before.replace("word", "term")


def test_a_hand_written_card_keeps_its_history_through_an_edit_in_anki(laptop, anki):
    laptop.note.write_text(laptop.note.read_text() + "\n- Q: Why is ice slippery?\n  - A: Water\n")
    laptop.answer("slippery", 3)
    laptop.sync()
    anki.edit("slippery", "Why is ice slippery?", "What makes skates glide?")
    laptop.sync()
    assert (laptop.ratings("skates"), anki.col.card_count()) == ([3], 4)


def test_what_a_card_cannot_hold_stays_in_anki(synced, anki):
    anki.edit("TCP", "Order", 'Order<img src="a.png">')
    anki.edit("TCP", "It is so.", "It is so. My mnemonic.")
    anki.col.tags.bulk_add([anki.note("TCP").id], "mine")
    assert did_nothing(synced.sync())
    edit(synced.note, "Order", "Sequence")
    synced.sync()
    note = anki.note("TCP")
    assert all(each in note["Back"] for each in ("Sequence", "a.png", "My mnemonic"))
    assert "mine" in note.tags


@pytest.mark.parametrize(("keep", "kept"), [("notes", "Ours"), ("anki", "Theirs")])
def test_an_edit_on_both_sides_keeps_both_until_the_person_chooses(synced, anki, keep, kept):
    edit(synced.note, "Order", "Ours")
    anki.edit("TCP", "Order", "Theirs")
    for _ in range(2):
        said = synced.run("anki", "sync").stdout
        assert ("Ours" in said, "Theirs" in said, "both here and in Anki" in said) == (True,) * 3
        assert "disagree on 1 card" in synced.run("status").stdout
        assert synced.card("TCP").back == "Ours"
        assert "Theirs" in anki.note("tag:study-note-conflict")["Back"]
        synced.lose_state()
    assert synced.sync(keep=keep, card=synced.card("DNS").id).conflicts
    reply = json.loads(synced.run("anki", "sync", "--keep", keep, "--json").stdout)
    assert [reply["settled"][0][side]["back"] for side in ("notes", "anki")] == ["Ours", "Theirs"]
    assert (synced.card("TCP").back, kept in anki.note("TCP")["Back"]) == (kept, True)
    assert (anki.col.find_notes("tag:study-note-conflict"), did_nothing(synced.sync())) == (
        [],
        True,
    )
    assert "disagree" not in synced.run("status").stdout


def test_making_both_texts_alike_ends_a_conflict(synced, anki):
    edit(synced.note, "Order", "Ours")
    anki.edit("TCP", "Order", "Theirs")
    assert synced.sync().conflicts
    edit(synced.note, "Ours", "Theirs")
    assert did_nothing(synced.sync())


def test_an_edit_that_no_card_can_hold_is_reported(synced, anki):
    before = synced.note.read_text()
    anki.edit("router", "networks.", "{{c2::networks}}.")
    (conflict,) = synced.sync(keep="anki").conflicts
    assert (conflict.reason.code, synced.note.read_text()) == ("anki.conflict_no_card", before)


def test_an_included_file_stays_out_but_hides_no_card_of_a_note(laptop, anki):
    own = "Q: Why is ice slippery?\nA: Water\n\nQ: What does TCP guarantee?\nA: Order\n"
    (laptop.vault / "own.md").write_text(own)
    laptop.configure(include=["own.md"])
    with open_deck(laptop.places) as deck:
        for card in (card for card in deck.cards.other_than(()) if not card.is_in_our_note):
            deck.rate(card, 3, via="review", gap=None)
    laptop.sync()
    assert (anki.col.find_cards("slippery or is:suspended"), anki.col.card_count()) == ([], 3)


def test_a_deck_of_an_earlier_release_is_taken_over(laptop, anki):
    import_package(laptop, anki)
    for number, note in enumerate(anki.col.find_notes("")):  # it had other ids, and no stamps
        fields = anki.col.db.scalar("SELECT flds FROM notes WHERE id = ?", note).split("<!--")[0]
        anki.col.db.execute(
            "UPDATE notes SET id = ?, flds = ? WHERE id = ?", number + 9, fields, note
        )
        anki.col.db.execute("UPDATE cards SET nid = ? WHERE nid = ?", number + 9, note)
    anki.col.set_deck([anki.card("router").id], anki.col.decks.id('My "own"::deck*'))
    anki.answer("router", 3)
    anki.edit("DNS", "Fifty-three", "Theirs")
    edit(laptop.note, "Order", "Ours")
    assert not laptop.sync().conflicts
    assert (anki.col.card_count(), anki.deck("router")) == (3, 'My "own"::deck*')
    assert (laptop.ratings("router"), laptop.card("DNS").back) == ([3], "Theirs")
    assert "Ours" in anki.note("TCP")["Back"]


def test_nothing_else_in_the_collection_changes(synced, anki):
    settings = anki.col.decks.get_config(1)
    settings["new"]["perDay"] = 7
    anki.col.decks.update_config(settings)
    (kind := anki.col.models.by_name("study-note"))["css"] = ".card { color: red }"
    anki.col.models.add_field(kind, anki.col.models.new_field("Mine"))
    anki.col.models.update_dict(kind)
    for name in ("Basic", "study-note"):
        note = anki.col.new_note(anki.col.models.by_name(name))
        note.fields[:2], note.tags = ["Not yours", name], ["study-note::net"]
        anki.col.add_note(note, anki.col.decks.id("study-note::net"))
    sql = "SELECT * FROM notes JOIN cards ON nid = notes.id WHERE sfld = 'Not yours'"
    before, schema = anki.col.db.all(sql), anki.col.db.scalar("SELECT scm FROM col")
    write_note(synced.vault, "net/b.md", lesson("More", "", ("Why has IPv6 no checksum?", "Speed")))
    assert synced.sync().sent["cards"] == 1
    assert (anki.col.db.all(sql), anki.col.db.scalar("SELECT scm FROM col")) == (before, schema)
    assert anki.col.decks.get_config(1)["new"]["perDay"] == 7
    assert anki.note("IPv6").note_type()["css"] == ".card { color: red }"


def test_a_moved_note_takes_its_cards_but_not_those_that_were_filed(synced, anki):
    anki.col.set_deck([anki.card("DNS").id], anki.col.decks.id("Mine"))
    synced.note.parent.rename(synced.vault / "the web")
    synced.sync()
    assert (anki.deck("TCP"), anki.deck("DNS")) == ("study-note::the web", "Mine")
    assert [tag for tag in anki.note("DNS").tags if "::" in tag] == ["study-note::the_web"]


def test_a_dropped_card_is_suspended_and_can_come_back(synced, anki):
    text = synced.note.read_text()
    synced.note.unlink()
    synced.sync()
    assert len(anki.col.find_cards("is:suspended tag:study-note-dropped")) == 3
    synced.note.write_text(text)
    synced.sync()
    assert anki.col.find_cards("is:suspended or tag:study-note-dropped") == []
    assert (anki.col.card_count(), synced.is_suspended("TCP")) == (3, False)


def test_a_card_that_becomes_a_cloze_is_asked_once(synced, anki):
    synced.answer("TCP", 3)
    synced.sync()
    edit(synced.note, "What does TCP guarantee?", "TCP guarantees ⟦?⟧.")
    synced.sync()
    assert "{{c1::Order}}" in anki.note("TCP -is:suspended").fields[0]
    assert (synced.ratings("TCP"), did_nothing(synced.sync())) == ([3], True)


def test_a_card_that_was_deleted_in_anki_stays_away_until_it_is_resumed(synced, anki):
    anki.col.remove_notes([anki.note("TCP").id])
    assert "Deleted in Anki" in synced.run("anki", "sync").stderr
    assert (anki.col.card_count(), synced.is_suspended("TCP")) == (2, True)
    synced.do("TCP", lambda deck, card: deck.actions.resume(card))
    assert synced.sync().sent["cards"] == 1
    anki.col.remove_notes(anki.col.find_notes(""))
    assert synced.sync().sent["cards"] == 3


def test_a_computer_whose_vault_lags_doubles_and_reverts_nothing(synced, desktop, anki):
    synced.answer("TCP", 3)
    edit(synced.note, "Order", "Sequence")
    write_note(synced.vault, "net/b.md", lesson("More", "", ("Why has IPv6 no checksum?", "Speed")))
    anki.answer("DNS", 4)
    anki.edit("DNS", "Fifty-three", "53")
    synced.sync()
    before, text = contents(anki), desktop.note.read_text()
    desktop.sync()
    assert (contents(anki), desktop.note.read_text()) == (before, text)
    desktop.take_vault_of(synced)
    synced.take_vault_of(desktop)
    for computer in (desktop, synced):
        assert not computer.sync().conflicts
        assert (computer.ratings("TCP"), computer.ratings("DNS")) == ([3], [4])
    assert (anki.ratings("TCP"), anki.ratings("DNS"), anki.col.card_count()) == ([3], [4], 4)


def test_ankis_own_sync_reaches_another_device_and_doubles_nothing(synced, anki, home):
    with sync_server(home / "server") as sync_with_server, Anki(home / "other") as other:
        sync_with_server(anki)
        sync_with_server(other)
        write_note(synced.vault, "net/b.md", lesson("B", "", ("Why has IPv6 no sum?", "Speed")))
        synced.answer("TCP", 4)
        synced.answer("IPv6", 4)
        desktop = Computer(home / "desktop", other)
        desktop.take_vault_of(synced)
        for computer in (synced, desktop):  # both add the card, before Anki has synced
            assert computer.sync().sent["cards"] == 1
        other.answer("DNS", 3)
        other.edit("router", "packets", "datagrams")
        for each in (anki, other, anki):
            sync_with_server(each)
        synced.sync()
        for side in (synced, anki, other):
            assert [side.ratings(words) for words in ("TCP", "IPv6", "DNS")] == [[4], [4], [3]]
        assert (anki.col.card_count(), other.col.card_count()) == (4, 4)
        assert synced.card("router").back == "datagrams"


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_sync_can_be_cut_off_at_any_call(home, moment):
    for last in count(1):
        with Anki(home / f"anki {last}") as anki:
            laptop = Computer(home / f"laptop {last}", anki)
            write_note(laptop.vault, "net/a.md", lesson("Basics", "", *CARDS))
            gone = write_note(laptop.vault, "net/c.md", lesson("C", "", ("Is ice cold?", "Yes")))
            laptop.sync()
            gone.unlink()
            write_note(
                laptop.vault, "b.md", lesson("B", "", ("Why has IPv6 no checksum?", "Speed"))
            )
            laptop.answer("TCP", 4)
            laptop.answer("IPv6", 3)
            edit(laptop.note, "Order", "Sequence")
            anki.answer("DNS", 3)
            anki.edit("DNS", "Fifty-three", "53")
            anki.col.sched.suspend_cards([anki.card("router").id])
            anki.calls.clear()

            def cut(_, calls=anki.calls, last=last):
                if len(calls) == last:
                    raise CutOff

            setattr(anki, moment, cut)
            try:
                laptop.sync()
                break
            except NotOpen:
                assert not laptop.sync().conflicts
            for side in (laptop, anki):
                assert [side.ratings(w) for w in ("TCP", "DNS", "IPv6")] == [[4], [3], [3]], last
                assert side.is_suspended("router")
            assert (laptop.card("DNS").back, anki.card("Sequence").queue) == ("53", 2)
            assert anki.is_suspended("tag:study-note-dropped")
            assert (anki.col.card_count(), did_nothing(laptop.sync())) == (5, True)
    assert last > 15


def test_a_review_whose_id_another_card_has_takes_the_next(synced, anki):
    synced.answer("TCP", 3)
    at = synced.do("TCP", lambda deck, card: deck.ledger.reviews(card.id)[0].at)
    anki.col.db.execute(f"INSERT INTO revlog VALUES {(round(at * 1000), 7, 0, 3, 1, 1, 0, 9, 0)}")
    synced.sync()
    assert (anki.ratings("TCP"), did_nothing(synced.sync())) == ([3], True)


def test_an_anki_in_a_sandbox_gets_its_package_in_its_own_folder(laptop, anki, home):
    def sandbox(request):
        if not request["params"].get("path", str(home / "anki")).startswith(str(home / "anki")):
            return {"result": None, "error": "No such file or directory"}
        return None

    anki.before = sandbox
    assert (laptop.sync().sent["cards"], list(home.rglob("*.apkg"))) == (3, [])


def test_cards_in_a_filtered_deck_are_recognised(synced, anki):
    filtered = anki.col.sched.get_or_create_filtered_deck(0)
    filtered.name, filtered.config.search_terms[0].search = "Cram", "deck:study-note"
    anki.col.sched.add_or_update_filtered_deck(filtered)
    anki.edit("DNS", "Fifty-three", "53")
    synced.lose_state()
    assert synced.sync().sent["cards"] == 0
    assert (anki.deck("DNS"), synced.card("DNS").back, anki.col.card_count()) == ("Cram", "53", 3)


@only_posix
def test_a_topics_name_is_only_a_name(laptop, anki):
    laptop.note.parent.rename(laptop.vault / 'a* "or" (b_) 网络')
    laptop.sync()
    (laptop.vault / 'a* "or" (b_) 网络').rename(laptop.vault / "c++")
    laptop.sync()
    assert [tag for tag in anki.note("DNS").tags if "::" in tag] == ["study-note::c++"]
    assert (anki.deck("DNS"), did_nothing(laptop.sync())) == ("study-note::c++", True)


def test_no_proxy_is_used(laptop, anki, home):
    with Anki(home / "proxy") as proxy:
        laptop.run("anki", "sync", http_proxy=proxy.url, ALL_PROXY=proxy.url)
        assert (proxy.calls, anki.col.card_count()) == ([], 3)


def test_a_key_is_sent_only_if_one_is_set(laptop, anki, home):
    anki.key = "secret"
    assert "anki_key_file" in laptop.run("anki", "sync").stderr
    (home / "key").write_text("secret\n")
    laptop.configure(anki_key_file=str(home / "key"))
    laptop.sync()
    edit(laptop.note, "Order", "Sequence")
    assert laptop.sync().sent["edits"] == 1


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (b"<html>", "anki.another_program"),
        ([1], "anki.another_program"),
        ({"result": None, "error": "unsupported action"}, "anki.old_add_on"),
        ({"result": None, "error": "disk full"}, "anki.refused"),
    ],
)
def test_a_wrong_reply_is_explained(laptop, anki, reply, code):
    anki.before = lambda _: reply
    with pytest.raises(StudyNoteError) as failure:
        laptop.sync()
    assert failure.value.code == code


def test_with_no_anki_the_message_says_what_to_install(laptop, anki):
    anki.has_a_profile_open = False
    assert "Choose your profile" in laptop.run("anki", "sync").stderr
    anki.close()
    result = laptop.run("anki", "sync")
    assert (result.returncode, "AnkiConnect" in result.stderr) == (1, True)


@pytest.mark.parametrize("url", ["http://anki.invalid:8765", "http://127.0.0.1.invalid", "8765"])
def test_only_a_loopback_address_is_taken(laptop, url):
    laptop.configure(anki_url=url)
    result = laptop.run("export", "json", "all.json")
    assert (result.returncode != 0, "anki_url" in result.stderr) == (True, True)


def test_forgetting_erases_a_cards_link(synced):
    assert synced.run("forget", "--session", "dsh:net/a.md", "--note", "--yes").returncode == 0
    with closing(sqlite3.connect(synced.places.study)) as database:
        assert database.execute("SELECT place FROM exports").fetchall() == [("anki-profile",)]


def test_unattended_another_profile_is_left_alone(synced, anki):
    anki.profile = "My sister"
    anki.col.remove_notes(anki.col.find_notes(""))
    synced.run("anki", "sync", "--unattended")
    assert (anki.col.card_count(), "My sister" in synced.run("status").stdout) == (0, True)
    synced.configure(anki_url=None)
    assert "My sister" not in synced.run("status").stdout
    synced.configure()
    assert synced.sync().sent["cards"] == 3
    assert "My sister" not in synced.run("status").stdout


def test_the_daemon_syncs_once_anki_is_open_and_tells_of_a_conflict(idle, anki):
    note = write_note(idle.vault, "net/a.md", lesson("Basics", "", *CARDS))
    anki.close()
    idle.configure(anki_url=anki.url, notifications=False)
    idle.start()
    assert "Anki" not in cli("status").stdout
    anki.open()
    idle.until(lambda: "findCards" in anki.calls)
    idle.stop()
    anki.close()
    edit(note, "Order", "Ours")
    anki.edit("TCP", "Order", "Theirs")
    anki.open()
    idle.start()
    until(lambda: "disagree on 1 card" in cli("status").stdout)
    idle.stop()
