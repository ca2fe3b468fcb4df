"""`study-note open`."""

from __future__ import annotations

from typing import Annotated

import typer

from study_note.app.library import queries
from study_note.app.resources import open_catalogue
from study_note.cli.editor import launch
from study_note.cli.output import warn
from study_note.config.places import Places


def command(words: Annotated[list[str] | None, typer.Argument(metavar="[WORDS]")] = None) -> None:
    """Open the latest note, or the one that best matches WORDS."""
    with open_catalogue(Places()) as catalogue:
        found = queries.search(catalogue, " ".join(words or ()), limit=1)
        warn(found.problems)
        hit = queries.best_hit(found) if words else None
        path = found.root / hit.path if hit else queries.latest_note(catalogue)
    launch(path, hit.line if hit else 0)
