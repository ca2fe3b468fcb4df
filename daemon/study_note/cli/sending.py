"""What the commands that send several notes share: their options, asking, and showing Markdown."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.markdown import Markdown

from study_note.app.library.sending import Place, Sender, Source
from study_note.cli.output import one_line, say
from study_note.cli.prompts import require_agreement
from study_note.render.plain_formulas import readable
from study_note.text.display import full_path, printable
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message

Agent = Annotated[str, typer.Option("--host", help="The agent whose login to use.")]
AgentsModel = Annotated[str, typer.Option("--model", help="The model that this agent asks.")]


def require_consent(
    sender: Sender, sources: Sequence[Source], *remarks: Message, yes: bool
) -> None:
    """Show which notes would go to which model, and ask. With no terminal, only `yes` agrees."""
    say(sender.question_for(sources), aside=True)
    for path in dict.fromkeys(source.place.path for source in sources):
        print(f"  {one_line(path)}", file=sys.stderr)
    say(*remarks, aside=True)
    if not yes and not sys.stdin.isatty():
        raise StudyNoteError("sending.needs_yes")
    require_agreement(Message("prompt.go_ahead"), yes=yes)


def place_as_json(root: Path, place: Place) -> dict[str, str]:
    return {"path": full_path(root, place.path), "title": one_line(place.plain_title)}


def show(markdown: str) -> None:
    # Markdown would take a formula's signs for emphasis, and hide HTML.
    text, is_plain = printable(readable(markdown)), any(sign in markdown for sign in "$<\\")
    console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    console.print(text if is_plain or not console.is_terminal else Markdown(text))
