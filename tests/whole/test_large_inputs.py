"""What a long note sends, and what a large vault is spared. The benchmark measures the times."""

import json
import shutil
import sqlite3
from contextlib import closing
from functools import partial
from itertools import pairwise

import pytest

from kit.notes import edit, lesson, note_text, write_note
from kit.world import cli, until
from study_note.vault.disk.walk import SMALL_VAULT


def with_sections(world, chat, *decisions):
    """Give the conversation a note that was written earlier."""
    (world.vault / "inbox").mkdir(parents=True)
    (world.vault / "inbox/long.md").write_text(note_text(chat.log.id, *decisions))
    chat.ok("reindex")


def sent_whole(world):
    return [s["title"] for s in world.model.requests[-1].message["sections"] if "text" in s]


def test_the_latest_and_the_related_sections_go_whole_however_old(world, chat):
    others = [lesson(f"Subject n{n}", "More.") for n in range(30)]
    with_sections(world, chat, lesson("Eigenvalues", "Old."), lesson("特征向量", "旧。"), *others)
    chat.learn("How do I compute an eigenvalue?")
    assert sent_whole(world) == ["Eigenvalues", "Subject n29"]
    assert len(world.model.requests[-1].message["sections"]) == 32
    chat.learn("特征向量怎么求？")
    assert sent_whole(world) == ["特征向量", "How do I compute an eigenvalue"]


def test_a_note_of_500_sections_still_fits(world, chat):
    long = {"conclusion": "它就是这样的。" * 40}
    others = [lesson(f"Subject n{n}", "More.", **long) for n in range(499)]
    with_sections(world, chat, lesson("Eigenvalues", "Old."), *others)
    chat.learn("How do I compute an eigenvalue?")
    assert (sent_whole(world), len(chat.sections)) == (["Eigenvalues", "Subject n498"], 501)
    messages = world.model.requests[0].body["messages"]
    assert len(json.dumps([m["content"] for m in messages], ensure_ascii=False).encode()) < 98304


def test_the_start_of_a_request_stays_the_same_for_providers_to_cache(world, chat):
    for subject in ("sonnet", "monad", "glacier", "tariff"):
        chat.learn(f"What is a {subject}?")
    third, fourth = ("".join(seen.texts) for seen in world.model.requests[2:])
    assert fourth.startswith(third[: third.rindex('"text"')])


def test_status_reads_only_the_start_of_a_large_vault_for_its_cards(idle):
    text = note_text("SESSION", lesson("TCP", "", ("What is kept?", "Order")))
    (idle.vault / "net").mkdir(parents=True)
    for number in range(2 * SMALL_VAULT):
        (idle.vault / f"net/{number}.md").write_text(text.replace("SESSION", f"s{number}"))
    idle.start()
    # `status` does not wait for the daemon's first walk of the vault.
    until(lambda: idle.send("status")["data"]["cards_due"] > 0)
    with closing(sqlite3.connect(idle.catalogue)) as cache:
        assert (
            cache.execute("SELECT count(*) FROM files WHERE has_cards").fetchone()[0]
            < 1.5 * SMALL_VAULT
        )


def test_the_daemons_search_follows_an_edit_in_a_large_vault(idle):
    text = note_text("SESSION", lesson("TCP", "It has a handshake."))
    for number in range(SMALL_VAULT + 10):
        path = idle.vault / f"topic{number % 3}/deep/{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.replace("SESSION", f"s{number}"))
    idle.start()

    def found(word):
        return [hit["path"] for hit in idle.send("search", word)["data"]["results"]]

    for old, new in pairwise(["handshake", "greeting", "salute", "welcome"]):
        assert found(new) == []
        if new == "welcome":  # another folder takes the watched one's name
            shutil.copytree(path.parent.rename(idle.home / "old"), path.parent)
            idle.send("status")
        edit(path, old, new)
        assert until(partial(found, new)) == [str(path)]


@pytest.mark.parametrize(("sections", "most"), [(19, 10_000), (99, 16_000), (499, 16_000)])
@pytest.mark.parametrize("word", ["Topic", "主题"])
def test_the_message_stays_small_however_long_the_note(world, chat, sections, most, word):
    def text(size):
        return (f"{word} " * size).encode()[:size].decode(errors="ignore")

    earlier = [lesson(f"{word} n{n}", text(1200), conclusion=text(400)) for n in range(sections)]
    with_sections(world, chat, *earlier)
    chat.learn("How do n1, n2, n3, n4, n5 and n6 differ?", text(4096))
    assert len(world.model.requests[0].texts[-1].encode()) < most
    assert len(sent_whole(world)) >= 2


def test_with_a_history_status_counts_every_due_card_of_a_large_vault(idle):
    (idle.vault / "net").mkdir(parents=True)
    for number in range(SMALL_VAULT + 50):
        (idle.vault / f"net/{number}.md").write_text("Not a note.")
    note = write_note(idle.vault, "zoo/a.md", lesson("TCP", "", ("What is kept?", "Order")))
    cli("review", input="\n4\n")
    idle.catalogue.unlink()
    idle.start()
    assert idle.send("status")["data"]["cards_due"] == 0
    edit(note, "A: Order", "A: The order")
    until(lambda: idle.send("status")["data"]["cards_due"] == 1)


def test_a_title_edited_in_a_large_vault_reaches_the_index_with_the_next_turn(world):
    text = note_text("SESSION", lesson("TCP", ""))
    (world.vault / "net").mkdir(parents=True)
    for number in range(SMALL_VAULT + 10):
        (world.vault / f"net/{number}.md").write_text(text.replace("SESSION", f"s{number}"))
    chat = world.recording()
    chat.learn("One?")
    edit(world.vault / "net/7.md", "\n# ", "\n# Retitled ")
    chat.learn("Two?")
    assert "Retitled" in world.index
