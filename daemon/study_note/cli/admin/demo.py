"""`study-note demo`."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from study_note.app.admin.demo import record_demo, variables_for
from study_note.cli.output import say, spoken
from study_note.cli.review import web
from study_note.cli.typed_paths import typed_path
from study_note.config.installation import this_program
from study_note.system import native
from study_note.text.messages import Message

_USUAL_FOLDER = Path("study-note-demo")


def command(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", parser=typed_path)] = _USUAL_FOLDER,
) -> None:
    """Turn a few made-up conversations into a small course in DIR, with no key or agent."""
    folder = folder.absolute()
    console = Console(highlight=False, markup=False)
    vault, notes = record_demo(folder, lambda typed: console.print(f"> {typed}", style="bold"))
    print()
    say(
        Message("demo.done", vault=vault),
        *(Message("indented", text=n.relative_to(vault)) for n in notes),
    )
    variables = variables_for(folder)
    typed = native.shell_line(this_program(), ["web"], variables)
    # `say` would shorten its paths with `~`, which a shell does not expand inside quotes.
    print("\n" + Message("demo.web", command=typed).words(spoken()), flush=True)
    if sys.stdin.isatty() and sys.stdout.isatty():
        os.environ.update(variables)
        web.command()
