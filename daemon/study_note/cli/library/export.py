"""`study-note export`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from study_note.app.library.exports import export, targets
from study_note.app.resources import open_deck
from study_note.cli.options import Json, Tag, Topic
from study_note.cli.output import print_json, say, warn
from study_note.cli.typed_paths import without_stray_quote
from study_note.config.places import Places
from study_note.text.messages import Message

if TYPE_CHECKING:
    Target = str
else:
    Target = Literal[*targets()]


def command(
    target: Annotated[Target, typer.Argument()],
    out: Annotated[
        str, typer.Argument(metavar="[OUT]", parser=without_stray_quote, show_default=False)
    ] = "",
    kb: Annotated[
        str, typer.Option(metavar="NAME", help="In place of OUT, a host's knowledge base.")
    ] = "",
    topic: Topic = "",
    tag: Tag = "",
    note: Annotated[
        str, typer.Option(metavar="PATH|WORDS", help="Only this note; as html, one page.")
    ] = "",
    force: Annotated[bool, typer.Option("--force", help="Overwrite others' files.")] = False,
    json: Json = False,
) -> None:
    """Export to a folder of pages, an Anki deck, a question file, JSON or a host's notebook."""
    with open_deck(Places()) as deck:
        warn(deck.problems())
        done = export(deck, target, out, topic=topic, note=note, force=force, kb=kb, tag=tag)
    warn(done.remarks)
    if json:
        print_json({"out": str(done.where), "notes": done.notes, "cards": done.cards})
    else:
        say(Message("export.done", notes=done.notes, cards=done.cards, where=done.where))
