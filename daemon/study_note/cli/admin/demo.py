"""`study-note demo`."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.markdown import Markdown
from rich.rule import Rule

from study_note.app.admin.demo import record_demo, variables_for
from study_note.cli.output import spoken
from study_note.cli.prompts import agrees
from study_note.cli.review import web
from study_note.system import native
from study_note.text.messages import Message


def command(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("study-note-demo"),
) -> None:
    """Record a short made-up conversation in DIR, with no key, host or settings."""
    folder = folder.absolute()
    console = Console(highlight=False, markup=False)
    vault, note = record_demo(folder, lambda typed: console.print(f"> {typed}", style="bold"))
    for path in (note, vault / "README.md"):
        console.print("", Rule(str(path.relative_to(vault))))
        console.print(Markdown(path.read_text(encoding="utf-8"), hyperlinks=True))
    print("\n" + Message("demo.done", vault=vault).words(spoken()))
    variables = variables_for(folder)
    typed = native.shell_line(["study-note", "web"], variables)
    print(Message("demo.web", command=typed).words(spoken()))
    if sys.stdin.isatty() and sys.stdout.isatty() and agrees(Message("demo.open_now"), yes=False):
        os.environ.update(variables)
        web.command()
