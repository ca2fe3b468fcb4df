"""`study-note ask`."""

from __future__ import annotations

from typing import Annotated

import typer

from study_note.app.library import answers
from study_note.app.library.sending import NoteModel, Sender
from study_note.app.resources import open_library
from study_note.cli.options import Json, Yes
from study_note.cli.output import one_line, print_json, say, warn
from study_note.cli.sending import Agent, AgentsModel, place_as_json, require_consent, show
from study_note.config.places import Places
from study_note.text.display import full_path, shown
from study_note.text.messages import Message

_PASSAGES_SHOWN = 3


def command(
    question: Annotated[list[str], typer.Argument(metavar="QUESTION")],
    host: Agent = "",
    model: AgentsModel = "",
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Answer a question from your notes, with its sources. With no model, show the passages."""
    with open_library(Places()) as library:
        asked, sender = " ".join(question), Sender(library, NoteModel(False, host, model))
        found = answers.Answered("", answers.sources_for(library, asked))
        warn(library.catalogue.problems())
        if found.sources and sender.has_a_model:
            require_consent(sender, sources := sender.fitting(found.sources), yes=yes)
            found = answers.answer(library, asked, sources, sender)
    root, has_only_passages = library.vault.root, bool(found.sources) and not found.text
    warn(found.remarks())
    if has_only_passages:
        say(Message("ask.only_passages") + sender.obstacle, aside=json)
    if json:
        places = [place_as_json(root, source.place) for source in found.sources]
        print_json({"answer": found.text or None, "sources": places})
        return
    if found.text:
        show(f"{found.text}\n")
    elif not found.sources:
        say(Message("ask.lacking"))
    for number, (place, _, text) in enumerate(found.sources, 1):
        where = shown(f"{full_path(root, place.path)}:{place.line + 1}")
        print(f"[{number}] {one_line(place.plain_title)} — {where}")
        if has_only_passages and number <= _PASSAGES_SHOWN:
            show(text.partition("\n")[2] + "\n")
