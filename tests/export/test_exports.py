"""Every export, in the program that it is meant for where there is one."""

import html
import json
import os
import re
import sys
import time

import pytest
from anki.collection import Collection, ImportAnkiPackageRequest

from kit import deeptutor_cli
from kit.notes import HOSTILE, edit, lesson, write_note
from kit.systems import only_posix
from kit.world import cli, files_under, until
from study_note.study.questions import read


@pytest.fixture
def note(idle):
    text = "Here $$\\frac{a}{b}$$ and\n\n```python\ndef f(): pass\n```\n\n闭包很有用。"
    cards = [("What is `__init__`?", "A <b> --> $x<1$"), ("Two\nlines?", "1. a\n2. b ✅")]
    write_note(idle.vault, "maths/b.md", lesson("Other", "", ("Elsewhere?", "Yes")))
    return write_note(idle.vault, "python/a.md", lesson("Closures [/x] $(x)", text, *cards))


def test_the_site_in_a_browser(idle, note, page):
    cli("review", input="\n1\n\n4\n")
    assert cli("export", "html", "site").returncode == 0
    page.goto((idle.home / "site/index.html").as_uri())
    assert "1 of 1 missed" in page.inner_text(".weak")
    page.fill("#query", "闭包")
    assert page.inner_text("#results mark") == "闭包"
    page.click("#results a")
    assert page.locator("mfrac").bounding_box()["height"] > 25
    assert page.inner_text("pre .k") == "def"
    answer = page.locator(".card > div").first
    assert not answer.is_visible()
    page.click(".card summary")
    assert "A <b> -->" in answer.inner_text()

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    page.set_viewport_size({"width": 360, "height": 700})
    page.fill(".trail input", "elsewhere")
    page.press(".trail input", "Enter")
    assert "Other" in page.inner_text("#results a")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert not page.errors


def test_nothing_in_a_note_runs_or_loads(idle, note, page):
    edit(note, "闭包很有用。", f"{HOSTILE}\n\n- Q: {HOSTILE[:80]}\n  - A: {HOSTILE[:80]}\n")
    edit(note, "# Closures", f"# {HOSTILE[:90]}")
    cli("export", "html", "site")
    cli("export", "html", "one.html", "--note", note)
    for file in (idle.home / "one.html", *(idle.home / "site").rglob("*.html")):
        page.goto(f"{file.as_uri()}?q=window")
        assert page.evaluate("window.ran") is None
        assert not page.locator("img, [onerror], [href^=javascript], math [style]").count()
    assert all(url.startswith("file://") and ".html" in url for url in page.loaded)
    assert not page.errors
    assert "index.html" not in (idle.home / "one.html").read_text()


def test_a_second_anki_import_updates_and_doubles_nothing(idle, note):
    collection = Collection(str(idle.home / "collection.anki2"))
    for answer in ("A <b>", "Changed"):
        edit(note, "A: A &lt;b>", f"A: {answer}".replace("<", "&lt;"))
        assert cli("export", "anki", "deck.apkg").returncode == 0
        collection.import_anki_package(
            ImportAnkiPackageRequest(package_path=str(idle.home / "deck.apkg"))
        )
    backs = [
        collection.get_note(number).fields[1] for number in collection.find_notes("deck:*python")
    ]
    assert collection.card_count() == 3
    assert "<p>Changed --&gt; \\(x&lt;1\\)</p>\n" in [back.partition("<hr>")[0] for back in backs]
    collection.close()


def test_the_teacher_file_keeps_its_numbers_and_one_line_per_part(idle, note):
    def numbers():
        cli("export", "teacher", "q.md")
        return {
            prompt: n
            for n, prompt in re.findall(r"## Q(\d+): (.*)", (idle.home / "q.md").read_text())
        }

    before, text = numbers(), (idle.home / "q.md").read_text()
    assert not re.search("__|✅|-->.", text)
    assert len(read(text, "").cards) == 3
    (idle.vault / "maths/b.md").unlink()
    write_note(idle.vault, "a/first.md", lesson("New", "", ("New?", "Yes")))
    del before["Elsewhere?"]
    assert numbers() == before | {"New?": "4"}


def test_json_holds_notes_cards_reviews_and_gaps_by_topic(idle, note):
    cli("review", input="t\nno\n1\n\n4\n")
    cli("export", "json", "out.json", "--topic", "maths")
    data = json.loads((idle.home / "out.json").read_text())
    assert [len(data[part]) for part in ("notes", "cards", "reviews", "gaps")] == [1, 1, 1, 1]
    assert data["cards"][0]["id"] == data["reviews"][0]["card"] == data["gaps"][0]["card"]
    assert "dsh-study-note" not in json.dumps(data)


@pytest.mark.parametrize("target", ["html", "anki", "teacher", "json"])
def test_only_our_own_files_are_overwritten(idle, note, target):
    file = idle.home / ("out/it/index.html" if target == "html" else "out/it")
    file.parent.mkdir(parents=True)
    file.write_text("mine")
    before = files_under(idle.home / "out")
    assert "--force" in cli("export", target, "out/it").stderr
    assert files_under(idle.home / "out") == before
    assert cli("export", target, "out/it", "--force").returncode == 0
    assert cli("export", target, "out/it").returncode == 0
    file.write_bytes(file.read_bytes() + b"mine")
    assert cli("export", target, "out/it").returncode == 1


def test_the_page_of_a_deleted_note_leaves_the_site(idle, note):
    cli("export", "html", "site")
    (idle.home / "site/notes/mine.html").write_text("mine")
    note.unlink()
    cli("export", "html", "site")
    assert len(list((idle.home / "site/notes").iterdir())) == 2


@only_posix
@pytest.mark.parametrize("remote", [False, True])
def test_deeptutor_updates_and_confirms_each_write(idle, note, remote):
    (idle.home / "bin").mkdir()
    (idle.home / "tutor's home").mkdir()
    scripts = {
        "deeptutor": f'exec {sys.executable} -P {deeptutor_cli.__file__} "$@"',
        "ssh": 'test "$3" = alias && exec sh -c "$4"',
    }
    for name, body in scripts.items():
        (idle.home / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (idle.home / "bin" / name).chmod(0o755)
    os.environ.update({"DEEPTUTOR_SSH_HOST": "alias"} if remote else {})
    assert "home is not set" in cli("export", "deeptutor", "My; notes").stderr
    os.environ["DEEPTUTOR_REMOTE_HOME" if remote else "DEEPTUTOR_HOME"] = "~/tutor's home"
    assert "did not store" in cli("export", "deeptutor", "My; notes", STORE_NOTHING="1").stderr
    for words in ("Here", "There"):
        edit(note, "Here", words)
        assert cli("export", "deeptutor", "My; notes").returncode == 0
    (file,) = idle.home.rglob("ab12cd34.json")
    _, record = json.loads(file.read_text())["records"]
    assert (record["title"], "There" in record["output"]) == ("Closures (/x) $(x)", True)


def test_a_box_and_the_lines_of_a_table_are_drawn(idle, page):
    latex = r"$$\boxed{x} \left[\begin{array}{cc|c} 1&2&3 \\ \hline 4&5&6 \end{array}\right]$$"
    note = write_note(idle.vault, "a/a.md", lesson("Systems", latex))
    cli("export", "html", "one.html", "--note", note)
    page.goto((idle.home / "one.html").as_uri())

    def widths(selector, side):
        script = f"all => all.map(e => parseInt(getComputedStyle(e).border{side}Width))"
        return page.eval_on_selector_all(selector, script)

    assert widths("menclose", "Top") == [1]
    assert widths("mtd", "Right") == [0, 1, 0, 0, 1, 0]
    assert widths("mtd", "Top") == [0, 0, 0, 1, 1, 1]


@pytest.fixture
def anki(idle):
    """A real collection. `take` exports the deck and imports it there."""
    collection = Collection(str(idle.home / "collection.anki2"))

    def take(**environment):
        result = cli("export", "anki", "deck.apkg", "--force", **environment)
        assert result.returncode == 0, result.stderr
        request = ImportAnkiPackageRequest(package_path=str(idle.home / "deck.apkg"))
        collection.import_anki_package(request)
        return result.stderr

    collection.take = take
    yield collection
    collection.close()


def test_what_was_done_in_anki_to_an_unchanged_card_stays(idle, note, anki):
    anki.take()
    (number,) = anki.find_notes("Two")
    mine = anki.get_note(number)
    mine.fields[1], mine.tags = "My own words", ["hard"]
    anki.update_note(mine)
    edited_at = anki.get_note(number).mod
    until(lambda: time.time() >= edited_at + 1)
    edit(note, "A: A &lt;b>", "A: Changed")
    anki.take()
    assert (anki.get_note(number).fields[1], anki.get_note(number).tags) == (
        "My own words",
        ["hard"],
    )
    assert len(anki.find_notes("Changed")) == 1


def test_a_moved_card_gets_its_new_tag_and_the_way_to_its_new_deck(idle, note, anki):
    anki.take()
    note.rename(idle.vault / "maths/a.md")
    assert 'search for "tag:study-note::maths"' in anki.take()
    assert len(anki.find_notes('"tag:study-note::maths"')) == anki.card_count() == 3


def test_ankis_own_commands_stay_text(idle, anki):
    write_note(
        idle.vault, "a/a.md", lesson("A", "", ("Is [$]x[/$] it?", "`[sound:x]` [latex]y[/latex]"))
    )
    anki.take()
    card = anki.get_card(anki.find_cards("")[0])
    assert (card.answer_av_tags(), "<img" in card.answer()) == ([], False)
    assert "[$]x[/$]" in html.unescape(card.question())


def test_a_hand_written_card_is_the_same_card_on_two_computers(idle, note, anki):
    note.write_text(f"{note.read_text()}\n- Q: Why is the sky blue?\n  - A: Scattering\n")
    anki.take()
    edit(note, "sky blue", "daytime sky blue")
    anki.take(STUDY_NOTE_HOME=str(idle.home / "another computer"))
    assert anki.card_count() == 4
