"""Making a terminal command of a note command."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any

import typer

from study_note.cli.frequent import note
from study_note.cli.options import Json, LogPath, Session
from study_note.domain.commands import NoteCommand


def terminal_command(command: NoteCommand) -> Callable[..., None]:
    def plain(session: Session = None, log: LogPath = None, json: Json = False) -> None:
        raise typer.Exit(note.run(command.word, session=session, log=log, as_json=json))

    def with_argument(
        words: Any = None, session: Session = None, log: LogPath = None, json: Json = False
    ) -> None:
        argument = " ".join(words or ())
        raise typer.Exit(note.run(command.word, argument, session=session, log=log, as_json=json))

    plain.__doc__ = with_argument.__doc__ = command.terminal_help
    if not command.argument:
        return plain
    shown = command.argument.words("en").upper()
    argument = typer.Argument(metavar=shown.strip("[]"), show_default=False)
    if not shown.startswith("["):  # typer requires an argument that has no default
        with_argument.__defaults__ = (None, None, False)
    with_argument.__annotations__["words"] = Annotated[list[str] | None, argument]
    return with_argument
