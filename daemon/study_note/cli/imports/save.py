"""`study-note save`."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from study_note.app.imports.import_plans import MAX_SAVED_BYTES, NoteModel, plan_saving
from study_note.cli.imports._conversations import Agent, AgentsModel, Offline, Options, carry_out
from study_note.cli.options import IntoTopic, Json
from study_note.cli.output import say
from study_note.cli.prompts import text_of
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message


def command(
    file: Annotated[str, typer.Argument(metavar="[FILE]", show_default=False)] = "-",
    question: Annotated[str, typer.Option(help="What you had asked.")] = "",
    offline: Offline = False,
    host: Agent = "",
    model: AgentsModel = "",
    topic: IntoTopic = "",
    json: Json = False,
) -> None:
    """Make a note from an answer that you copied: from FILE, or else from standard input."""
    if file == "-" and sys.stdin.isatty():
        say(Message("save.paste"), aside=True)
    too_long = StudyNoteError("save.too_long", mib=MAX_SAVED_BYTES >> 20)
    answer = text_of(file, most_bytes=MAX_SAVED_BYTES, too_long=too_long)
    options = Options(NoteModel(offline, host, model), topic, yes=True, as_json=json)
    raise typer.Exit(
        carry_out(
            lambda recorder: plan_saving(recorder, answer, question, topic), options, named=True
        )
    )
