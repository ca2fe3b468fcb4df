"""`study-note export`."""

from __future__ import annotations

import importlib
import os
from pathlib import Path

from study_note.cli.opening import find
from study_note.cli.terminal import print_json
from study_note.cli.warnings import warn
from study_note.config import settings as config
from study_note.config.places import Places, shown
from study_note.export import TARGETS
from study_note.export.selection import Selection
from study_note.study.deck import Deck
from study_note.text.errors import StudyNoteError
from study_note.text.messages import count


def run(target: str, out: str, *, topic: str, note: str, force: bool, as_json: bool) -> None:
    places = Places()
    settings = config.load(places.config_file)
    with Deck(places, settings) as deck:
        warn(deck.cards.problems())
        topic = deck.cards.topic_named(topic)
        paths = [_named(note, settings.notes_dir)] if note else deck.cards.paths(topic)
        selection = Selection(deck, settings, paths, topic=topic, one_note=bool(note), force=force)
        if not selection.pages and target != "json":
            raise StudyNoteError("export.no_note", folder=settings.notes_dir / topic)
        where = importlib.import_module(TARGETS[target]).export(selection, out)
    warn(selection.remarks)
    notes, cards = len(selection.pages), len(selection.cards)
    if as_json:
        print_json({"out": where, "notes": notes, "cards": cards})
    else:
        print(shown(f"Exported {count(notes, 'note')} with {count(cards, 'card')} to {where}"))


def _named(note: str, root: Path) -> str:
    files = (path for path in (Path(note).expanduser(), root / note) if os.path.isfile(path))
    path = next(files, None) or find(note)[0]
    if not path.resolve().is_relative_to(root.resolve()):
        raise StudyNoteError("export.outside_vault", path=path, root=root)
    return str(path.resolve().relative_to(root.resolve()))
