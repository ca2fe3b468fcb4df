"""The manual agrees with the product."""

import json
import re
import shlex

import pytest

import reference
from conftest import ROOT
from kit.world import cli
from study_note.config import settings
from study_note.hosts import HOSTS
from study_note.study import questions
from study_note.vault.format import card_items
from study_note.vault.format.note import parse

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(language, *pages):
    texts = (page.read_text() for page in pages)
    return [block for text in texts for block in re.findall(f"(?s)```{language}\n(.*?)```", text)]


def test_the_reference_is_fresh():
    assert reference.PAGE.read_text() == reference.page(), "run: python tools/reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text())
    for path, _, anchor in (x.partition("#") for x in re.findall(r"\]\((\S+?)\)", prose)):
        target = page.parent / (path or page.name)
        assert "://" in path or target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_ci_runs_the_readmes_test_command():
    (line,) = (x for x in blocks("sh", ROOT / "README.md")[0].split("\n") if "pytest" in x)
    assert shlex.join(shlex.split(line, comments=True)) in (ROOT / ".ci/run").read_text()


def test_the_examples_of_settings_load(home):
    examples = blocks("toml", *PAGES)
    for example in examples:
        (home / "config.toml").write_text(example)
        assert settings.load(home / "config.toml", HOSTS) != settings.load(home / "none", HOSTS)
    assert examples


def test_the_examples_of_markdown_are_read():
    (note,) = blocks("markdown", ROOT / "docs/note-format.md")
    card, question_file = blocks("markdown", ROOT / "docs/studying.md")
    assert len(parse(note, "example").sections) == 1
    assert [placed.card.back for placed in card_items.cards_in(card)] == ["It has a new parent."]
    assert [c.back for c in questions.read(question_file, "").cards] == ["53", "B. TCP", "SYN-ACK"]


def test_every_field_of_status_is_documented(chat):
    status = json.loads(cli("status", "--json").stdout)
    fields = {*status, *status["today"], *status["conversations"][0]}
    assert fields <= set(re.findall(r"`(\w+)`", (ROOT / "docs/protocol.md").read_text()))
