"""`study-note save`."""

from __future__ import annotations

import sys
from collections import Counter
from typing import Annotated

import typer

from study_note.app.imports import chat_notes
from study_note.app.imports.import_plans import MAX_SAVED_BYTES, NoteModel, plan_saving
from study_note.app.resources import open_library
from study_note.cli.imports._conversations import (
    Agent,
    AgentsModel,
    Offline,
    Options,
    carry_out,
    report,
)
from study_note.cli.options import IntoTopic, Json
from study_note.cli.output import print_json, say, spoken, warn
from study_note.cli.prompts import text_of
from study_note.config.places import Places
from study_note.system import native
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message


def command(
    file: Annotated[str, typer.Argument(metavar="[FILE]", show_default=False)] = "-",
    prompt: Annotated[
        bool,
        typer.Option("--prompt", help="Print a prompt that has any chat write the note itself."),
    ] = False,
    question: Annotated[str, typer.Option(help="What you had asked.")] = "",
    offline: Offline = False,
    host: Agent = "",
    model: AgentsModel = "",
    topic: IntoTopic = "",
    json: Json = False,
) -> None:
    """Make a note from an answer that you copied: from FILE, or else from standard input."""
    if prompt:
        _print_prompt(as_json=json)
        return
    if file == "-" and sys.stdin.isatty():
        say(Message("save.paste", keys=native.END_OF_INPUT), aside=True)
    too_long = StudyNoteError("save.too_long", mib=MAX_SAVED_BYTES >> 20)
    answer = text_of(file, most_bytes=MAX_SAVED_BYTES, too_long=too_long)
    if chat_notes.is_a_chats_note(answer):
        raise typer.Exit(_save_chats_note(answer, topic, as_json=json))
    options = Options(NoteModel(offline, host, model), topic, yes=True, as_json=json)
    raise typer.Exit(
        carry_out(
            lambda recorder: plan_saving(recorder, answer, question, topic), options, named=True
        )
    )


def _print_prompt(*, as_json: bool) -> None:
    text = chat_notes.prompt_for_a_chat(spoken())
    if as_json:
        print_json({"prompt": text})
    else:
        print(text, end="")
        say(Message("chat_note.how"), aside=True)


def _save_chats_note(text: str, topic: str, *, as_json: bool) -> int:
    with open_library(Places()) as library:
        saved = chat_notes.save(library, text, topic)
    note = library.vault.root / saved.path
    say(saved.outcome, Message("chat_note.where", note=note), aside=as_json)
    say(Message("save.named", session=saved.conversation), aside=as_json)
    warn([*saved.missing, *saved.problems])
    if as_json:
        facts = report(Counter(written=saved.written), saved.problems)
        facts |= {"conversations": 1, "turns": saved.written, "session": str(saved.conversation)}
        print_json(facts | {"note": str(note), "missing": list(map(str, saved.missing))})
    return 1 if saved.problems else 0
