"""Study history as events in the vault: two computers, damaged files, and Anki both ways."""

import json
import shutil
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from anki.collection import (
    Collection,
    ExportAnkiPackageOptions,
    ImportAnkiPackageOptions,
    ImportAnkiPackageRequest,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from kit.notes import edit, lesson, write_note
from kit.world import MovableClock, cli, files_under
from study_note.app.resources import open_deck
from study_note.study.days import day_of
from study_note.study.history.events import Event
from study_note.study.history.ledger import Ledger
from study_note.vault.disk.folder import Vault

DAY = 86400
CARDS = [("What does TCP guarantee?", "Order"), ("Which port has DNS?", "53")]


@pytest.fixture
def note(idle):
    return write_note(idle.vault, "net/a.md", lesson("TCP", "", *CARDS, concepts=("TCP",)))


class Computer:
    def __init__(self, home):
        self.home, self.vault = home, home / "study-notes"

    def run(self, *words, keys=""):
        typed = "".join(f"{key}\n" for key in keys.split(",")) if keys else ""
        result = cli(
            *words, input=typed, HOME=str(self.home), STUDY_NOTE_HOME=str(self.home / "sn")
        )
        assert result.returncode == 0, result.stderr
        return result

    @property
    def history(self):
        self.run("export", "json", self.home / "all.json", "--force")
        export = json.loads((self.home / "all.json").read_text())
        gaps = [(gap["id"], gap["question"], gap["closed_at"]) for gap in export["gaps"]]
        return export["reviews"], gaps, [card["due"] for card in export["cards"]]


def sync(one, other):
    """As the simplest tool would: a file that both have changed is a conflict."""
    ours, theirs = (files_under(each.vault / "_study") for each in (one, other))
    for name in ours.keys() | theirs.keys():
        shorter, longer = sorted((ours.get(name, b""), theirs.get(name, b"")), key=len)
        assert longer.startswith(shorter)
        for each in (one, other):
            (each.vault / "_study").mkdir(exist_ok=True)
            (each.vault / "_study" / name).write_bytes(longer)


@pytest.fixture
def laptop(idle, note):
    return Computer(idle.home)


@pytest.fixture
def copy_of(tmp_path):
    return lambda computer: Computer(shutil.copytree(computer.home, tmp_path / "copy"))


def test_two_copies_of_a_home_review_apart_and_then_agree(laptop, copy_of):
    laptop.run("review", keys=",3,q")
    desktop = copy_of(laptop)
    laptop.run("review", keys="t,my blunder,1,q")
    desktop.run("review", keys=",4,q")
    sync(laptop, desktop)
    reviews, gaps, _ = laptop.history
    assert desktop.history == laptop.history
    assert ([review["rating"] for review in reviews], len(gaps)) == ([3, 1, 4], 1)
    assert "my blunder" in laptop.run("gaps").stdout
    assert "Which port" in desktop.run("gaps").stdout
    assert not any(b"blunder" in text for text in files_under(desktop.vault).values())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_vault_alone_restores_the_schedule(laptop, idle, encoding):
    laptop.run("review", keys=",1,,4,,3")
    before = laptop.history
    for file in idle.places.data.glob("study.db*"):
        file.unlink()
    (history,) = (laptop.vault / "_study").iterdir()
    shutil.copy(history, history.with_name("a (conflicted copy).jsonl"))
    history.write_text(history.read_text(), encoding, newline="\r\n")
    assert (laptop.history, "!" in laptop.run("status").stdout) == (before, False)


@pytest.mark.parametrize(
    "harm",
    [
        lambda data: data[:-20],
        lambda data: b"",
        lambda data: b"\0" * len(data),
        lambda data: data.replace(b'"rating":4', b'"rating":9'),
    ],
)
def test_a_damaged_file_is_named_and_never_written_and_nothing_is_lost(laptop, idle, harm):
    laptop.run("review", keys=",3,,4")
    (history,) = (laptop.vault / "_study").iterdir()
    history.write_bytes(damaged := harm(history.read_bytes()))
    assert history.name in laptop.run("status").stdout
    laptop.run("review", "--topic", "net", keys=",2,q")
    for file in idle.places.data.glob("study.db*"):
        file.unlink()
    assert [review["rating"] for review in laptop.history[0]] == [3, 4, 1]
    assert history.read_bytes() == damaged


def test_a_vault_that_cannot_take_a_review_gets_it_later(laptop):
    (laptop.vault / "_study").write_text("in the way")
    laptop.run("review", keys=",4,q")
    assert "not in the vault yet" in laptop.run("status").stdout
    (laptop.vault / "_study").unlink()
    assert "1 card due" in laptop.run("status").stdout
    assert len(files_under(laptop.vault / "_study")) == 1


def test_undo_takes_back_the_rating_and_its_gap_everywhere(laptop, copy_of):
    desktop = copy_of(laptop)
    shown = laptop.run("review", keys=",1,u,,4,q").stdout
    assert shown.count("guarantee") == 2
    sync(laptop, desktop)
    reviews, gaps, _ = desktop.history
    assert ([(r["rating"], r["second_try"]) for r in reviews], gaps) == ([(4, False)], [])


def test_a_higher_retention_brings_a_card_back_sooner(idle, note):
    def days_for_easy():
        with open_deck(idle.places) as deck:
            return (day_of(deck.actions.due_times(deck.due()[0])[4][0]) - deck.today).days

    usual = days_for_easy()
    idle.configure(desired_retention=0.97)
    sooner = days_for_easy()
    assert sooner < usual / 2
    assert f"in {sooner} day" in cli("review", input="\n4\nq\n").stdout


def test_a_card_that_keeps_being_missed_is_flagged_until_it_is_rewritten(idle, note):
    idle.clock.advance(-5 * DAY)
    for _ in range(4):
        with open_deck(idle.places, idle.clock) as deck:
            deck.rate(deck.due()[0], 1, via="test", gap=None)
        idle.clock.advance(DAY)
    assert "Forgotten on 4 days" in cli("review").stdout
    edit(note, "What does TCP guarantee?", "TCP numbers its segments to guarantee what?")
    assert "Forgotten" not in cli("review").stdout


EVENTS = st.lists(
    st.fixed_dictionaries(
        {
            "card": st.sampled_from("abc"),
            "at": st.integers(0, 40).map(lambda half_days: 1.7e9 + half_days * DAY / 2),
            "kind": st.sampled_from(
                [*["review"] * 5, "gap", "undo", "merge", "suspend", "resume", "retime", "new"]
            ),
            "rating": st.integers(1, 4),
            "gap": st.just("wrong"),
            "target": st.sampled_from(["a", "b", "c", "0", "1", "2", "3"]),
        }
    ),
    max_size=25,
).map(lambda facts: [Event(str(number), **fields) for number, fields in enumerate(facts)])


@contextmanager
def empty_ledger():
    with tempfile.TemporaryDirectory() as folder:
        (history := Path(folder, "vault/_study")).mkdir(parents=True)
        with closing(Ledger(Path(folder, "db"), Vault(history.parent), MovableClock())) as ledger:
            yield ledger, history


@settings(max_examples=40)
@given(EVENTS, st.randoms())
def test_any_order_of_arrival_gives_one_result(events, chance):
    def result_of(batches):
        with empty_ledger() as (ledger, folder):
            for batch in batches:
                with (folder / f"{chance.randrange(3)}.jsonl").open("a") as file:
                    file.writelines(f"{event.line}\n" for event in batch)
                ledger.catch_up()
            aside = sorted(ledger.suspended()), ledger.merged(), ledger.often_missed()
            days = ledger.days(time.strftime("%Y-%m-%d", time.gmtime(0)))
            return ledger.schedules(), ledger.reviews(), sorted(ledger.gaps()), aside, days

    late_and_twice = chance.sample(events, len(events)) + chance.sample(events, len(events) // 3)
    in_threes = [late_and_twice[at : at + 3] for at in range(0, len(late_and_twice), 3)]
    assert result_of(in_threes) == result_of([events])


def test_the_json_export_is_imported_once_even_if_the_vault_syncs_later(laptop, copy_of):
    desktop = copy_of(laptop)
    laptop.run("review", keys="t,my blunder,1,,4,,3")
    history = laptop.history
    dry = json.loads(desktop.run("import", laptop.home / "all.json", "--dry-run", "--json").stdout)
    assert (dry[0]["reviews"], desktop.history[0]) == (3, [])
    for new in (3, 0):
        assert f"{new} reviews" in desktop.run("import", laptop.home / "all.json").stdout
        assert desktop.history == history
    assert "my blunder" in desktop.run("gaps").stdout
    sync(laptop, desktop)
    assert desktop.history == laptop.history == history


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        (
            "a.json",
            '{"version": 1, "reviews": [{"card": "a", "at": "soon", "rating": 3}]}',
            "reviews.0.at",
        ),
        ("a.json", '{"version": 2, "reviews": []}', "version"),
        ("a.json", '{"version": 1, "notes": [', "export json"),
        ("a.apkg", "not a zip", "not an Anki package"),
    ],
)
def test_a_file_that_is_no_history_is_refused_with_the_cause(idle, name, content, said):
    (idle.home / name).write_text(content)
    result = cli("import", name)
    assert (result.returncode, said in result.stderr, idle.vault.exists()) == (1, True, False)


@pytest.fixture
def anki(idle):
    path = str(idle.home / "collection.anki2")
    with closing(Collection(path)) as collection:

        def take():
            assert cli("export", "anki", "deck.apkg").returncode == 0
            options = ImportAnkiPackageOptions(with_scheduling=True)
            package = str(idle.home / "deck.apkg")
            collection.import_anki_package(
                ImportAnkiPackageRequest(package_path=package, options=options)
            )

        collection.take = take
        yield collection


def test_a_card_takes_its_tags_conclusion_source_and_schedule_to_anki(laptop, anki):
    laptop.run("review", keys=",4,q")
    anki.take()
    learned, new = (anki.get_card(anki.find_cards(word)[0]) for word in ("guarantee", "DNS"))
    assert sorted(learned.note().tags) == ["study-note::net", "tcp"]
    assert "It is so." in learned.answer() and "DeepSeek Harness" in learned.answer()
    assert "It is so." not in learned.question()
    assert (learned.due - anki.sched.today, learned.ivl, learned.reps, new.reps) == (6, 6, 1, 0)
    assert anki.db.list("SELECT ease FROM revlog") == [4]


def test_a_dropped_card_is_tagged_in_anki(laptop, anki):
    anki.take()
    laptop.run("review", keys="d,y,q")
    anki.take()
    (dropped,) = anki.find_notes("tag:study-note-dropped")
    assert ("guarantee" in anki.get_note(dropped).fields[0], anki.card_count()) == (True, 2)


@pytest.mark.parametrize("kind", ["apkg", "legacy apkg", "colpkg"])
def test_reviews_come_back_from_anki_once(laptop, anki, kind):
    laptop.run("review", keys=",4,q")
    anki.take()
    card = anki.get_card(anki.find_cards("DNS")[0])
    card.start_timer()
    anki.sched.answerCard(card, 4)
    anki.sched.set_due_date([card.id], "3")
    package = str(laptop.home / f"back.{kind.split()[-1]}")
    if kind == "colpkg":
        anki.export_collection_package(package, include_media=False, legacy=False)
    else:
        options = ExportAnkiPackageOptions(with_scheduling=True, legacy=kind != "apkg")
        anki.export_anki_package(out_path=package, options=options, limit=None)
    for new, known in ((1, 1), (0, 2)):
        (report,) = json.loads(laptop.run("import", package, "--json").stdout)
        assert (report["reviews"], report["known"]) == (new, known)
    assert [review["via"] for review in laptop.history[0]] == ["review", "anki"]
    assert "0 cards due" in laptop.run("status").stdout
