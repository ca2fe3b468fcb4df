"""Searching and reviewing through the socket."""

import json

import pytest

from kit.notes import edit, lesson, write_note
from kit.world import cli


@pytest.fixture
def note(world):
    cards = [("What does TCP guarantee?", "Order"), ("Which port has DNS?", "53")]
    return write_note(world.vault, "net/a.md", lesson("TCP", "A handshake opens it.", *cards))


def test_search_gives_what_the_terminal_does_and_follows_an_edit(world, note):
    (hit,) = world.send("search", "handshake")["data"]["results"]
    assert "".join(note.read_text().split("\n")[hit["line"] - 1 :]).startswith("## TCP")
    (shown,) = json.loads(cli("search", "handshake", "--json").stdout)
    assert shown.items() <= hit.items()
    edit(note, "handshake", "greeting")
    assert world.send("search", "handshake")["data"]["results"] == []
    assert "[greeting]" in cli("search", "greeting").stdout


def test_the_terminal_searches_the_vault_that_its_own_settings_name(world, note):
    other = write_note(world.home / "other", "a/b.md", lesson("UDP", "No handshake."))
    found = cli("search", "handshake", "--json", STUDY_NOTE_NOTES_DIR=str(world.home / "other"))
    assert [hit["path"] for hit in json.loads(found.stdout)] == [str(other)]


def test_a_card_is_asked_rated_and_leaves_a_gap(world, note):
    due = world.send("due", limit=1)["data"]
    (card,) = due["cards"]
    assert (card["front"], card["back"], due["cards_due"]) == (
        "What does TCP guarantee?",
        "Order",
        2,
    )
    assert world.send("rate", card=card["id"], grade=1, words="Speed")["data"]["due"]
    assert [c["front"] for c in world.send("due")["data"]["cards"]] == ["Which port has DNS?"]
    (gap,) = world.send("gaps", topic="net")["data"]["gaps"]
    assert (gap["kind"], gap["words"]) == ("wrong", "Speed")
    assert json.loads(cli("gaps", "--json").stdout) == [gap]


@pytest.mark.parametrize(
    ("command", "fields", "code"),
    [
        ("rate", {"card": "absent", "grade": 3}, "card.unknown"),
        ("rate", {"card": "absent", "grade": 5}, "socket.bad_fields"),
        ("rate", {}, "socket.bad_fields"),
        ("due", {"topic": "absent"}, "topic.unknown"),
        ("search", {"limit": 0}, "socket.bad_fields"),
    ],
)
def test_a_bad_request_is_refused_with_its_code(world, note, command, fields, code):
    reply = world.send(command, **fields)
    assert (reply["ok"], reply["data"]) == (False, {"error": "usage", "code": code})


@pytest.mark.parametrize("command", ["search", "_search", "due", "gaps"])
def test_a_conversation_is_told_nothing_of_other_notes(world, chat, note, command):
    assert "TCP" not in world.send(command, "handshake")["text"]
    reply = chat.say(command, "handshake")
    assert (reply["ok"], "TCP" in json.dumps(reply)) == (False, False)


def test_the_fields_of_study_commands_are_ignored_by_the_others(chat):
    chat.ok("status", limit="many", topic=3)
