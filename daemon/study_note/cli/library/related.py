"""`study-note related`."""

from __future__ import annotations

from typing import Annotated

import typer

from study_note.app.library import related_sections
from study_note.app.resources import open_catalogue
from study_note.cli.frequent.search import print_hits
from study_note.cli.options import Json
from study_note.cli.output import print_json, say, warn, words
from study_note.config.places import Places
from study_note.text.display import full_path, printable
from study_note.text.messages import Message

_RELATIONS = {
    "links_to": Message("related.links_to"),
    "linked_from": Message("related.linked_from"),
    "asked_before": Message("related.asked_before"),
    "same_concept": Message("related.same_concept"),
    "close": Message("related.close"),
}


def command(
    wanted: Annotated[list[str], typer.Argument(metavar="WORDS|PATH")], json: Json = False
) -> None:
    """List the sections that are linked to or from one section, or one note."""
    with open_catalogue(Places()) as catalogue:
        title, related = related_sections.related(catalogue, " ".join(wanted))
        warn(catalogue.problems())
    root = catalogue.vault.root
    if json:
        print_json(
            [{"path": full_path(root, place.path), "title": place.title} for place, _ in related]
        )
        return
    say(
        Message("related.heading", title=title) if related else Message("related.none", title=title)
    )
    print(end="\n" if related else "")
    print_hits(root, [(*p[:3], printable(p.title), words(_RELATIONS[how])) for p, how in related])
