"""A use case can ask a model with its own prompt, and gets every safeguard with it."""

import asyncio
import json
import re

import pytest

from conftest import ROOT
from study_note.app import resources
from study_note.domain.values import Conversation
from study_note.models import prompt
from study_note.models.limit import LimitReached
from study_note.state.consent import Withdrawn

KEY = "ghp_" + "a1" * 18


@pytest.fixture
def ask(idle):
    """Run the example in the manual."""
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.S)
    names = {**vars(resources), **vars(prompt), "json": json}
    exec(example[1], names)

    def ask(permit=lambda: None):
        with resources.open_library(idle.places) as library:
            return asyncio.run(names["title_for"](library, Conversation("dsh", "a"), KEY, permit))

    return ask


def test_it_is_masked_audited_and_counted(idle, ask):
    idle.configure(daily_request_limit=1)
    idle.model.answers["text"] = '{"title": "Keys"}'
    assert ask() == "Keys"
    assert KEY not in str(idle.model.everything[0].texts) and len(idle.audits) == 1
    with pytest.raises(LimitReached):
        ask()


def test_nothing_is_sent_without_its_permit(idle, ask):
    def refuse():
        raise Withdrawn

    with pytest.raises(Withdrawn):
        ask(refuse)
    assert (idle.model.everything, idle.audits) == ([], [])
