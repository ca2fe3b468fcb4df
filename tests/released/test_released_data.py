"""What a released version stored still opens whole, and what it offered to programs still works."""

import json
import os
import re
import shutil
import sqlite3
import tarfile
import zipfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

import reference
from kit.dsh import DshLog
from kit.world import Chat, cli, files_under
from study_note.vault.format.note import parse

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))
OLD_HOME = "/home/learner"


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name.partition(".")[0])
def upgraded(request, idle):
    """A machine on which the release ran, a moment ago. See `released/record.py`."""
    with tarfile.open(request.param) as archive:
        archive.extractall(idle.home, filter="data")
    with closing(sqlite3.connect(idle.places.database)) as database, database:
        for table, column in (("facts", "value"), ("conversations", "memory")):
            move = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
            database.execute(move, (OLD_HOME, idle.home.as_posix()))
    for consent in (*idle.places.consent.iterdir(), *idle.places.rules.glob("*")):
        consent.write_text(consent.read_text().replace(OLD_HOME, idle.home.as_posix()))
    idle.configure()
    return idle


def recorded_chat(world):
    log = DshLog(world.home / "scratch", now=world.clock.now, id="session-1", compressed=False)
    log.path, log.turns = next(world.home.glob(".dsh/**/session.v4.jsonl")), 3
    return Chat(world, log)


def anki_ids(package):
    with zipfile.ZipFile(package) as archive:
        path = archive.extract("collection.anki2", f"{package}.unpacked")
    with closing(sqlite3.connect(path)) as collection:
        return set(collection.execute("SELECT guid, mid FROM notes"))


def fields_of(value, path=""):
    if isinstance(value, dict):
        return {field for k, v in value.items() for field in fields_of(v, f"{path}.{k}")} | {path}
    if isinstance(value, list):
        return {field for item in value for field in fields_of(item, path)} | {path}
    return {path}


def test_notes_cards_reviews_and_gaps_open_whole(upgraded):
    vault_before = files_under(upgraded.vault)
    del vault_before[".study-note/writer.lock"]  # on Windows, a lock's file goes when it is freed
    old = json.loads(Path("export.json").read_text())
    assert cli("export", "json", "new.json").returncode == 0
    new = json.loads(Path("new.json").read_text())
    for part in ("notes", "reviews", "gaps"):
        assert [
            {field: now[field] for field in then}
            for then, now in zip(old[part], new[part], strict=True)
        ] == json.loads(json.dumps(old[part]))
    for field in ("id", "due", "suspended"):
        assert [card[field] for card in new["cards"]] == [card[field] for card in old["cards"]]
    assert json.loads(cli("reindex", "--json").stdout)["notes"] == len(old["notes"])
    assert len(json.loads(cli("search", "TCP", "--json").stdout)) == 1
    changed = files_under(upgraded.vault).items() - vault_before.items()
    (history,) = changed - {(".study-note/writer.lock", b"")}
    assert (
        history[0].startswith("_study/")
        and vault_before.keys() <= files_under(upgraded.vault).keys()
    )
    assert not any(s.edited for n in upgraded.notes for s in parse(n.read_text(), n).sections)


def test_no_card_comes_due_because_of_the_upgrade(upgraded):
    cards = json.loads(Path("export.json").read_text())["cards"]
    first_due = min(datetime.fromisoformat(c["due"]).timestamp() for c in cards if c["due"])
    upgraded.clock.advance(first_due - 30 - upgraded.clock.now())
    upgraded.start()
    assert upgraded.send("status")["data"]["cards_due"] == sum(
        not (card["due"] or card["suspended"]) for card in cards
    )


def test_converting_changes_no_text_card_link_or_anki_id(upgraded):
    def everything():
        assert cli("export", "json", "new.json").returncode == 0
        assert cli("export", "anki", "new.apkg").returncode == 0
        sections = [s for n in upgraded.notes for s in parse(n.read_text(), n).sections]
        parts = [(s.edited, s.tags, s.links, s.meta) for s in sections]
        return json.loads(Path("new.json").read_text()), anki_ids("new.apkg"), parts

    recorded_chat(upgraded).edit(lambda text: text.replace("## ", "## My ", 1) + "Mine.\n")
    before, files = everything(), files_under(upgraded.vault)
    planned = json.loads(cli("convert", "--dry-run", "--json").stdout)
    assert (sorted(planned["older"]), files_under(upgraded.vault)) == (
        sorted(map(str, upgraded.notes)),
        files,
    )
    assert cli("convert", "--yes").returncode == 0
    assert everything() == before
    for text in map(Path.read_text, upgraded.notes):
        *in_text, last = re.findall("<!--.*?-->", text)
        assert text.startswith("---\ndate: ") and text.endswith(f"\n\n{last}\n")
        assert max(map(len, in_text)) <= 60
    assert "Nothing to convert" in cli("convert").stdout


@pytest.mark.parametrize("converted", [False, True])
def test_recording_goes_on_with_its_consent_queue_and_history(upgraded, converted):
    if converted:
        assert cli("convert", "--yes").returncode == 0
    upgraded.start()
    chat = recorded_chat(upgraded)
    assert (chat.status["on"], chat.status["failed"], chat.status["topic"]) == (True, 1, "net")
    chat.ok("undo")
    assert chat.titles == ["What is TCP"]
    chat.ok("sync")
    chat.learn("What is DNS?")
    assert chat.titles == ["What is TCP", "What is UDP", "What is DNS"]
    assert "Nothing new" in cli("import", ".claude", "--yes").stdout
    assert upgraded.model.questions == ["What is UDP?", "What is DNS?"]


def test_a_question_set_and_an_anki_deck_keep_their_ids(upgraded):
    shutil.copy("deck.apkg", "old.apkg")
    assert cli("import", "questions.md").returncode == 0
    assert cli("export", "anki", "new.apkg").returncode == 0
    assert anki_ids("new.apkg") == anki_ids("old.apkg")


def test_its_audit_files_and_standing_rules_stay(upgraded):
    audits, rules = upgraded.audits, json.loads(Path("outputs.json").read_text())["status"]
    for file in upgraded.vault.glob(".study-note/requests/*"):
        os.utime(file, (0, 0))
    now = json.loads(cli("status", "--json").stdout)
    assert [rule["since"] for rule in now["rules"]] == [r["since"] for r in rules.get("rules", [])]
    assert upgraded.audits == audits != []


def test_every_json_field_is_still_given(upgraded):
    upgraded.start()
    for words, old in json.loads(Path("outputs.json").read_text()).items():
        assert fields_of(old) <= fields_of(json.loads(cli(*words.split(), "--json").stdout)), words


def test_every_command_option_and_setting_is_still_there(upgraded):
    def names(page):
        for part in re.split(r"(?m)^#+ ", page):
            heading = re.match(r"[^\nA-Z]*", part)[0].strip("` [")
            heading, *choices = re.split(r" (?=\w+\|)|\|", heading)
            yield from ((heading, name) for name in ("", *choices))
            yield from ((heading, name) for name in re.findall(r"`(--[\w-]+)|\| `(\w+)` \|", part))

    assert set(names(Path("reference.md").read_text())) <= set(names(reference.page()))


def test_its_history_moves_into_the_vault_and_its_export_adds_nothing(upgraded):
    def history():
        assert cli("export", "json", "new.json").returncode == 0
        new = json.loads(Path("new.json").read_text())
        gaps = [(gap["id"], gap["opened_at"], gap["closed_at"]) for gap in new["gaps"]]
        return new["reviews"], gaps, [card["due"] for card in new["cards"]]

    migrated = history()
    assert json.loads(cli("import", "export.json", "--json").stdout)[0]["reviews"] == 0
    for restored_from in ("the vault", "the export"):
        for file in [*upgraded.places.data.glob("study.db*"), Path("new.json")]:
            file.unlink()
        if restored_from == "the export":
            shutil.rmtree(upgraded.vault / "_study")
            assert cli("import", "export.json").returncode == 0
        assert history() == migrated
    assert migrated[0] and migrated[1]
