"""`study-note turns`, printed as the log is read, so that a huge one takes little memory."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from itertools import chain, islice
from json import dumps
from pathlib import Path
from typing import Annotated

import typer

from study_note.app.imports.log_turns import turns_in
from study_note.cli.frequent import note
from study_note.cli.options import Json, Session
from study_note.cli.output import say, words
from study_note.cli.typed_paths import typed_path
from study_note.domain.values import Turn
from study_note.text.display import printable
from study_note.text.messages import Message


def command(
    log: Annotated[Path | None, typer.Argument(metavar="[LOG]", parser=typed_path)] = None,
    session: Session = None,
    json: Json = False,
) -> None:
    """Show the finished turns that LOG holds. With only --session, number the recent ones."""
    if not log:
        raise typer.Exit(note.run("turns", session=session, as_json=json))
    turns = turns_in(log, lambda problem: say(problem, aside=True), session or "")
    started = chain(list(islice(turns, 1)), turns)  # a bad log fails before anything is printed
    sys.stdout.writelines(_as_json(started) if json else _as_text(started))


def _as_json(turns: Iterator[Turn]) -> Iterator[str]:
    yield "["
    for number, turn in enumerate(turns):
        yield f"{',' if number else ''}\n{dumps(turn.public(), ensure_ascii=False)}"
    yield "\n]\n"


def _as_text(turns: Iterator[Turn]) -> Iterator[str]:
    number = 0
    for number, turn in enumerate(turns, 1):
        yield printable(f"── {number}. {turn.model}\nQ: {turn.question}\nA: {turn.answer}\n\n")
    yield words(Message("turns.finished", number=number)) + "\n"
