"""The options and help of the commands about logs, exports and privacy."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from study_note.cli import note
from study_note.cli.terminal import DryRun, Json, LogPath, Session, Yes


def turns(
    log: Annotated[Path | None, typer.Argument(metavar="[LOG]")] = None,
    session: Session = None,
    json: Json = False,
) -> None:
    """Show the finished turns that LOG holds. With only --session, number the recent ones."""
    from study_note.cli.turns import show

    if not log:
        raise typer.Exit(note.run("turns", session=session, as_json=json))
    show(log, session or "", as_json=json)


_Offline = Annotated[bool, typer.Option("--offline", help="Use no model; send nothing.")]
_IntoTopic = Annotated[str, typer.Option(help="The topic to put the notes in.")]
_Agent = Annotated[
    str, typer.Option("--host", help="The agent whose login writes the notes from web chats.")
]
_AgentsModel = Annotated[str, typer.Option("--model", help="The model that this agent asks.")]


def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...")],
    list_: Annotated[
        bool, typer.Option("--list", help="List the conversations, and stop.")
    ] = False,
    session: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST:ID", help="Only this conversation. It can be repeated."),
    ] = None,
    match: Annotated[
        str | None, typer.Option(metavar="WORDS", help="Only conversations with all these words.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Only those begun from this day on.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="Only those begun by this day.")
    ] = None,
    redo: Annotated[
        bool, typer.Option("--redo", help="With --session, take it even if it was forgotten.")
    ] = False,
    offline: _Offline = False,
    host: _Agent = "",
    model: _AgentsModel = "",
    topic: _IntoTopic = "",
    yes: Yes = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Make notes from chat exports, logs or question files, or take reviews from Anki or JSON."""
    from study_note.app.imports.import_offers import filter_of
    from study_note.app.imports.import_plans import NoteModel
    from study_note.app.imports.question_files import are_question_files
    from study_note.app.imports.review_files import are_history_files
    from study_note.cli import history, import_picker, importing, questions

    wanted = filter_of(session, match, since, until, redo=redo)
    if list_:
        raise typer.Exit(import_picker.show(paths, wanted, as_json=json))
    if wanted == filter_of():
        if are_history_files(paths):
            history.run(paths, dry_run=dry_run, as_json=json)
            return
        if are_question_files(paths):
            raise typer.Exit(questions.run(paths, topic=topic, dry_run=dry_run, as_json=json))
        if not (yes or dry_run):
            wanted = import_picker.pick(paths)
    options = importing.Options(NoteModel(offline, host, model), topic, yes, dry_run, json)
    raise typer.Exit(importing.run(paths, wanted, options))


def save(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]")] = None,
    question: Annotated[str, typer.Option(help="What you had asked.")] = "",
    offline: _Offline = False,
    host: _Agent = "",
    model: _AgentsModel = "",
    topic: _IntoTopic = "",
    json: Json = False,
) -> None:
    """Make a note from an answer that you copied: from FILE, or else from standard input."""
    from study_note.app.imports.import_plans import NoteModel
    from study_note.cli import importing

    options = importing.Options(NoteModel(offline, host, model), topic, yes=True, as_json=json)
    raise typer.Exit(importing.save(file, question, options))


def forget(
    session: Session = None,
    log: LogPath = None,
    note: Annotated[bool, typer.Option("--note", help="Delete its note too.")] = False,
    yes: Yes = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Switch a conversation off, erase what is stored about it, and keep it out from now on."""
    from study_note.cli.forget import run

    run(session, log, note=note, yes=yes, dry_run=dry_run, as_json=json)


COMMANDS = (turns, import_, save, forget)
