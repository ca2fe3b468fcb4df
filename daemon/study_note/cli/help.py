"""The commands' help in the person's language. Its English, in `commands.py`, is the key."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import typer

from study_note.cli.output import spoken
from study_note.text.messages import catalogue


def translated(app: typer.Typer) -> Any:
    command, translations = typer.main.get_command(app), catalogue(spoken())
    for holder, attribute, english in texts_of(command):
        setattr(holder, attribute, translations.pgettext("help", english))
    return command


def texts_of(command: Any) -> Iterator[tuple[object, str, str]]:
    for holder in (command, *command.params):
        for attribute in ("help", "rich_help_panel"):
            if isinstance(text := getattr(holder, attribute, None), str):
                yield holder, attribute, text
    for subcommand in getattr(command, "commands", {}).values():
        yield from texts_of(subcommand)
