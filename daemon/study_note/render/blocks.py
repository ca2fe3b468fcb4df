"""A passage as a page shows it, on the exported site and in the web app."""

from __future__ import annotations

import re
from collections.abc import Iterator
from importlib.resources import files

from study_note.domain.values import Card
from study_note.vault.format import card_items, layout, markers
from study_note.vault.page import Passage


def style_sheet() -> str:
    return (files("study_note.render") / "style.css").read_text(encoding="utf-8")


def blocks_of(passage: Passage) -> Iterator[str | Card]:
    """Cut a passage, without its source line, into prose and the cards that fold away."""
    body = layout.split_source(passage.text)[0] if passage.section else passage.text
    lines, position = re.sub("<!--SR:.*?-->", "", body).split("\n"), 0
    for card, first, end in card_items.cards_in(body):
        if first >= position:
            yield markers.without_cards("\n".join(lines[position:first]))
            yield card
            position = end
    yield markers.without_cards("\n".join(lines[position:]))


def source_of(passage: Passage) -> str:
    return layout.split_source(passage.text)[1] if passage.section else ""
