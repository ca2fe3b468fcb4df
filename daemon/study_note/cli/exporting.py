"""`study-note export`."""

from __future__ import annotations

from study_note.app.library.exports import export
from study_note.app.resources import load_settings, open_deck
from study_note.cli.output import print_json, say, warn
from study_note.config.places import Places
from study_note.text.messages import Message


def run(
    target: str, out: str, *, topic: str, note: str, force: bool, kb: str, as_json: bool
) -> None:
    with open_deck(Places()) as deck:
        warn(deck.problems())
        done = export(
            deck, load_settings(Places()), target, out, topic=topic, note=note, force=force, kb=kb
        )
    warn(done.remarks)
    if as_json:
        print_json({"out": str(done.where), "notes": done.notes, "cards": done.cards})
    else:
        say(Message("export.done", notes=done.notes, cards=done.cards, where=done.where))
