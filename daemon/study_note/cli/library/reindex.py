"""`study-note reindex`."""

from __future__ import annotations

from typing import Annotated

import typer

from study_note.app.library import related_sections
from study_note.app.resources import open_library
from study_note.cli.frequent import note
from study_note.cli.options import Json, LogPath, Session
from study_note.cli.output import print_json, say, words
from study_note.cli.prompts import progress_bar
from study_note.config.places import Places
from study_note.text.messages import Message


def command(
    session: Session = None,
    log: LogPath = None,
    links: Annotated[
        bool, typer.Option("--links", help="Also add links to the sections that never had any.")
    ] = False,
    json: Json = False,
) -> None:
    """Rebuild the index in the notes folder and repair links, with no model call."""
    if not links:
        raise typer.Exit(note.run("reindex", session=session, log=log, as_json=json))
    with open_library(Places()) as library:
        notes = library.indexer.write(thorough=True)
        paths = library.catalogue.paths()
        with progress_bar(Message("links.progress"), len(paths)) as advance:
            linked = related_sections.link_old_notes(library, paths, advance)
    done = Message("reindex.done", notes=notes) + Message("links.done", notes=linked)
    if json:
        print_json({"ok": True, "text": words(done), "notes": notes, "linked": linked})
    else:
        say(done)
