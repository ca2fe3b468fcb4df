"""`study-note import`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from study_note.app.imports.import_offers import filter_of
from study_note.app.imports.import_plans import NoteModel, plan_import
from study_note.app.imports.question_files import are_question_files
from study_note.app.imports.review_files import are_history_files
from study_note.cli.imports import _picker, _questions, _reviews
from study_note.cli.imports._conversations import Agent, AgentsModel, Offline, Options, carry_out
from study_note.cli.options import DryRun, IntoTopic, Json, Yes
from study_note.cli.typed_paths import typed_path, with_wildcards_expanded


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", parser=typed_path)],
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
        bool,
        typer.Option(
            "--redo", help="Write the named or picked ones again, even if forgotten or deleted."
        ),
    ] = False,
    offline: Offline = False,
    host: Agent = "",
    model: AgentsModel = "",
    topic: IntoTopic = "",
    yes: Yes = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Make notes from chat exports, logs or question files, or take reviews from Anki or JSON."""
    paths = list(with_wildcards_expanded(paths))
    can_pick = not (yes or dry_run or match or since or until)
    wanted = filter_of(session, match, since, until, redo=redo and not (can_pick and not session))
    if list_:
        raise typer.Exit(_picker.show(paths, wanted, as_json=json))
    if redo and not wanted.redo:
        wanted = _picker.pick_to_redo(paths)
    elif wanted == filter_of():
        if are_history_files(paths):
            _reviews.run(paths, dry_run=dry_run, as_json=json)
            return
        if are_question_files(paths):
            raise typer.Exit(_questions.run(paths, topic=topic, dry_run=dry_run, as_json=json))
        if not (yes or dry_run):
            wanted = _picker.pick(paths)
    options = Options(NoteModel(offline, host, model), topic, yes, dry_run, json)
    raise typer.Exit(
        carry_out(lambda recorder: plan_import(recorder, paths, topic, wanted), options)
    )
