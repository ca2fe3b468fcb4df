"""The commands' help in the person's language. The English text is its key in the catalogue."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import typer
from typer.core import TyperArgument, TyperOption

from study_note.cli.output import spoken
from study_note.text.messages import catalogue


def translated(app: typer.Typer) -> Any:
    command, translations = typer.main.get_command(app), catalogue(spoken())
    for holder, attribute, english in texts_of(command):
        setattr(holder, attribute, translations.pgettext("help", english))
    for kind in (TyperOption, TyperArgument):  # typer has no setting for this column
        kind.display_type_rich = value_shown  # type: ignore[method-assign, assignment]
    return command


def value_shown(parameter: Any, ctx: Any) -> str | None:
    """Say what a person types after an option, where typer would print a Python type."""
    if parameter.type_descriptor.choices:
        return "|".join(parameter.type_descriptor.choices)
    if isinstance(parameter, TyperArgument) or parameter.is_flag:
        return None
    return str(parameter.metavar or ("N" if "int" in parameter.bare_type() else "NAME"))


def texts_of(command: Any) -> Iterator[tuple[object, str, str]]:
    for holder in (command, *command.params):
        for attribute in ("help", "rich_help_panel"):
            if isinstance(text := getattr(holder, attribute, None), str):
                yield holder, attribute, text
    for subcommand in getattr(command, "commands", {}).values():
        yield from texts_of(subcommand)
