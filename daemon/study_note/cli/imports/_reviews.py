"""`study-note import` for Anki's packages and our own JSON export."""

from __future__ import annotations

from pathlib import Path

from study_note.app.imports.review_files import import_history
from study_note.app.resources import open_deck
from study_note.cli.output import print_json, say, warn
from study_note.config.places import Places
from study_note.text.messages import Message


def run(files: list[Path], *, dry_run: bool, as_json: bool) -> None:
    reports = []
    with open_deck(Places()) as deck:
        for file in files:
            done = import_history(deck, file, dry_run=dry_run)
            reports.append({"file": str(file), **done._asdict()})
            counts = {"file": file, "reviews": done.reviews, "gaps": done.gaps, "known": done.known}
            say(Message("history.imported", **counts), aside=as_json)
            if done.without_a_card:
                say(Message("history.without_a_card", reviews=done.without_a_card), aside=as_json)
        warn(deck.problems())
    if as_json:
        print_json(reports)
