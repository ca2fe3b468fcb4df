"""An Anki package. A card's guid is its id, so importing it again updates the card."""

from __future__ import annotations

import tempfile
import time
import warnings
from pathlib import Path

import genanki

from study_note.export.render import to_html
from study_note.export.selection import Selection
from study_note.values import digest

_MODEL = genanki.Model(
    1_846_201_377,
    "study-note",
    fields=[{"name": "Front"}, {"name": "Back"}],
    templates=[
        {"name": "Recall", "qfmt": "{{Front}}", "afmt": "{{FrontSide}}<hr id=answer>{{Back}}"}
    ],
    css=".card { font: 20px/1.5 system-ui; max-width: 36em; margin: 1em auto; text-align: left }",
)


def export(selection: Selection, out: str) -> str:
    decks: dict[str, genanki.Deck] = {}
    for _, card in selection.numbered_cards():
        name = f"study-note::{card.topic}"
        deck = decks.setdefault(name, genanki.Deck((1 << 30) + int(digest(name, 7), 16), name))
        sides = [to_html(side, for_anki=True) for side in (card.card.front, card.card.back)]
        deck.add_note(genanki.Note(_MODEL, sides, guid=f"study-note-{card.id}"))
    # Anki takes a note only if it is newer, by whole seconds, than the one that it has.
    ledger = selection.deck.ledger
    moment = max(int(time.time()), int(ledger.export_marks("anki").get("anki", 0)) + 1)
    ledger.mark_exports({"anki": str(moment)})
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        package = Path(folder, "deck.apkg")
        # genanki leaves a copy of every card in a temporary file, so that goes here too.
        tempfile.tempdir, usual = folder, tempfile.tempdir
        try:
            genanki.Package(list(decks.values())).write_to_file(package, timestamp=moment)
        finally:
            tempfile.tempdir = usual
        return selection.save(out, package.read_bytes())
