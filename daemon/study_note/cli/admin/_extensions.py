"""What the `skills` and `servers` commands share."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from study_note.app.admin.extensions import (
    Done,
    ExtensionListing,
    ExtensionManager,
    Facts,
    removal_question,
)
from study_note.cli.output import one_line, print_json, say, warn, words
from study_note.cli.prompts import require_agreement
from study_note.config.places import Places
from study_note.text.display import tilde
from study_note.text.messages import Message

Name = Annotated[str, typer.Argument(metavar="NAME")]
Host = Annotated[str, typer.Option(help="The agent. It may be left out where only one fits.")]


def manager(host: str) -> ExtensionManager:
    return ExtensionManager(Places(), host, Path.cwd())


def show_listing(
    listing: ExtensionListing, cells: Callable[[Facts], list[str]], *, as_json: bool
) -> None:
    warn(listing.problems)
    items = [
        {key: words(value) if isinstance(value, Message) else value for key, value in item.items()}
        for item in listing.items
    ]
    rows = [[tilde(one_line(cell)) for cell in cells(item)] for item in items]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if as_json:
        print_json(items)
    elif not rows:
        say(Message("manage.none"))
    else:
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())
    raise typer.Exit(1 if listing.problems else 0)


def show_done(done: Done, *, as_json: bool) -> None:
    if as_json:
        print_json({"ok": True, "text": words(done.message), **done.facts})
    else:
        say(done.message)


def ask_to_remove(thing: Facts, *, yes: bool) -> None:
    require_agreement(removal_question(thing), yes=yes)
