"""Finding a section again without its words."""

import json
import os
import subprocess
from datetime import date
from pathlib import Path

import pytest

from kit.claude_code import ClaudeLog
from kit.codex import CodexLog
from kit.notes import edit, lesson, write_note
from kit.searching import titles
from kit.subjects import EAGER_LOADING, EIGENVALUES, N_PLUS_ONE, SOURDOUGH, as_lesson, learn
from kit.world import PROGRAM, cli
from retrieval import ranks

MODEL = "Xenova/all-MiniLM-L6-v2"
# Taken before any test clears the environment.
TO_REACH_THE_HUB = {
    name: value
    for name, value in os.environ.items()
    if name.upper().startswith(("HF_HUB_", "HF_ENDPOINT", "SSL_CERT_", "HTTPS_PROXY"))
}


@pytest.fixture
def vault(idle):
    write_note(idle.vault, "db/a.md", as_lesson(N_PLUS_ONE))
    write_note(idle.vault, "db/b.md", as_lesson(EAGER_LOADING, text="A hash map holds the rows."))
    write_note(idle.vault, "math/c.md", as_lesson(EIGENVALUES))
    write_note(idle.vault, "food/d.md", as_lesson(SOURDOUGH))
    return idle.vault


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("why is my ORM slow", "N+1 queries"),
        ("特征值怎么求", "求矩阵的特征值"),
        ("how to find eigenvalues", "求矩阵的特征值"),
        ("eigenvaleus", "求矩阵的特征值"),
        ("feeding my sourdogh", "Feeding a sourdough starter"),
        ("hashmap", "Eager loading with a join"),
        ("sour dough", "Feeding a sourdough starter"),
    ],
)
def test_a_section_is_found_by_some_of_the_words(vault, query, best):
    assert titles(query, "--similar")[0] == best
    assert titles(query) == []


@pytest.mark.parametrize(
    "query",
    ["how do I tune a violin", "红烧肉怎么做", "is it in the", "flout the zebra law", "5 owls"],
)
def test_a_query_that_shares_nothing_finds_nothing(vault, query):
    assert [
        hit
        for hit in json.loads(cli("search", query, "--json", "--similar").stdout)
        if hit.get("similar")
    ] == []


def test_people_see_the_closest_others_set_apart(vault):
    shown = cli("search", "ORM", "lazy").stdout
    assert shown.index("N+1 queries") < shown.index("Close, but") < shown.index("Eager loading")
    assert "The closest" in cli("search", "ORM", "violin").stdout
    hits = json.loads(cli("search", "ORM", "lazy", "--json", "--similar").stdout)
    assert [hit.get("similar") for hit in hits] == [None, True]
    assert titles("ORM lazy", "--similar", "--limit", "1") == ["N+1 queries"]


def test_a_word_in_the_subject_outranks_one_in_the_text(idle):
    write_note(idle.vault, "a/a.md", lesson("Locks", "A deadlock needs a cycle. See deadlock."))
    write_note(idle.vault, "a/b.md", lesson("Stuck threads", "They wait.", concepts=("deadlock",)))
    assert titles("deadlock") == titles("deadlock zebra", "--similar") == ["Stuck threads", "Locks"]


def test_a_tag_or_a_date_narrows_a_search_and_needs_no_words(vault):
    assert titles("ORM", "--tag", "#Eager Loading") == ["Eager loading with a join"]
    assert titles("--tag", "N+1 queries") == ["N+1 queries", "Eager loading with a join"]
    assert titles("ORM violin", "--similar", "--tag", "baking") == []
    written_on = date.fromtimestamp(1.78e9)
    assert len(titles("--since", written_on)) == 4
    assert titles("ORM", "--since", date.fromordinal(written_on.toordinal() + 1)) == []
    refused = cli("search", "ORM", "--since", "last week")
    assert (refused.returncode, "YEAR-MONTH-DAY" in refused.stderr) == (2, True)
    assert cli("search").returncode == 2


def test_a_deleted_tag_no_longer_finds_its_section(vault):
    edit(vault / "food/d.md", " #baking", " #my-kitchen")
    assert titles("baking") == titles("--tag", "baking") == []
    assert titles("--tag", "my-kitchen") == ["Feeding a sourdough starter"]


@pytest.mark.parametrize("concepts", [7, {"a": 1}, [None, 3, "x" * 99, "2026", "?!"]])
def test_concepts_of_the_wrong_shape_cost_no_second_request(world, concepts):
    chat = learn(world, N_PLUS_ONE, concepts=concepts)
    assert (len(world.model.requests), chat.sections[0].tags) == (1, ())


def test_concepts_stay_text_and_hold_no_secret(world):
    odd = ["C++", "<img src=x> ]](a)", "a --> b", "sk-test-0123456789ABCDEFGHIJKLMN", *"defghi"]
    (section,) = learn(world, N_PLUS_ONE, concepts=odd).sections
    assert (section.tags, section.edited) == (("cpp", "img-src-x-a", "a-b", "d", "e", "f"), False)


@pytest.mark.parametrize(
    ("kind", "typed"),
    [
        (ClaudeLog, {"command_args": "search ORM slow"}),
        (CodexLog, {"prompt": "note search ORM slow"}),
    ],
)
def test_search_works_in_a_conversation_whose_host_keeps_the_reply(vault, world, kind, typed):
    log = world.conversation(kind).log
    event = json.dumps({"session_id": log.id, "transcript_path": str(log.path), **typed})
    reply = json.loads(cli("hook", log.host, input=event).stdout)
    assert reply["decision"] == "block"
    assert f"N+1 queries — {Path('~/study-notes/db/a.md')}" in reply["reason"]


@pytest.mark.parametrize("via", ["dsh", "codex", "socket"])
def test_elsewhere_it_shows_no_note(vault, world, via):
    reply = world.conversation().say("search", "ORM", via=via)
    assert ("terminal" in reply["text"], "N+1" in json.dumps(reply)) == (True, False)


def test_the_public_faq_is_found_as_well_as_by_plain_bm25(samples, home):
    sections = json.loads((samples / "retrieval/en.json").read_text())["sections"]
    places = list(ranks(sections, home / "vault"))
    assert places.count(None) / len(places) < 0.27


def test_a_model_that_is_missing_or_broken_leaves_the_words_working(vault, idle):
    assert "embedding_model =" in cli("fetch-model").stderr
    idle.configure(embedding_model=MODEL)
    result = cli("search", "ORM", "violin")
    assert ("N+1" in result.stdout, "fetch-model" in result.stderr) == (True, True)
    folder = idle.places.model(MODEL)
    assert not folder.exists()
    folder.mkdir(parents=True)
    for name in ("tokenizer.json", "model.onnx"):
        (folder / name).write_text("junk")
    result = cli("search", "ORM", "violin")
    assert ("N+1" in result.stdout, "does not run" in result.stderr) == (True, True)


def test_the_real_model_finds_what_shares_no_word(vault, idle):
    idle.configure(embedding_model=MODEL)
    fetching = subprocess.run(
        [*PROGRAM, "fetch-model"], env=os.environ | TO_REACH_THE_HUB, capture_output=True, text=True
    )
    if "could not be downloaded" in fetching.stderr:
        pytest.skip("Hugging Face cannot be reached")
    assert fetching.returncode == 0, fetching.stderr
    assert titles("keeping the yeast culture for my bread fed", "--similar") == [
        "Feeding a sourdough starter"
    ]
    assert (
        titles("how do I tune a violin", "--similar") == titles("红烧肉怎么做", "--similar") == []
    )
    assert titles("特征值怎么求", "--similar") == ["求矩阵的特征值"]
    idle.start()
    assert "N+1 queries](" in learn(idle, EAGER_LOADING).text
