"""Putting the terminal's commands together.

A command is one module in the package of its group, with a function or a `Typer` called `command`.
The module's name is the command's, with `_` for `-`. One whose name begins with `_` only helps
others. The note commands that need no options of their own come from `domain/commands.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated, Any, NamedTuple

import typer

from study_note import __version__
from study_note.cli import admin, imports, library, recording, review
from study_note.cli.recording._note_commands import terminal_command
from study_note.domain.commands import COMMANDS
from study_note.text.errors import UsageError

_FIRST_HEADING = "Start here"
_FIRST = ("demo", "setup", "web", "search", "doctor")
_GROUPS = (recording, imports, library, review, admin)


class _Entry(NamedTuple):
    name: str
    heading: str
    load: Callable[[], Any]


def application(wanted: str = "") -> typer.Typer:
    """Build the command line. If `wanted` names a command, no other one is loaded."""
    app = typer.Typer(
        help="Turns the AI-agent conversations that you opt in into Markdown study notes.",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        cls=_InOurOrder,
    )
    app.callback()(_options)
    entries = _entries()
    for name, heading, load in [entry for entry in entries if entry.name == wanted] or entries:
        if isinstance(command := load(), typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=heading)
        else:
            settings = getattr(command, "context_settings", None)
            app.command(name, rich_help_panel=heading, context_settings=settings)(command)
    return app


class _InOurOrder(typer.core.TyperGroup):
    """Lists the commands in our order. Typer would put those with subcommands last."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [entry.name for entry in _entries() if entry.name in self.commands]


def _entries() -> list[_Entry]:
    found = {entry.name: entry for entry in _found()}
    first = [found.pop(name)._replace(heading=_FIRST_HEADING) for name in _FIRST]
    return [*first, *found.values()]


def _found() -> Iterator[_Entry]:
    for word, command in COMMANDS.items():
        if command.terminal_help:
            yield _Entry(word, recording.HEADING, partial(terminal_command, command))
    for group in _GROUPS:
        for module in iter_modules(group.__path__):
            if not module.name.startswith("_"):
                name = module.name.rstrip("_").replace("_", "-")
                yield _Entry(name, group.HEADING, partial(_load, f"{group.__name__}.{module.name}"))


def _load(module: str) -> Any:
    return import_module(module).command


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"study-note {__version__}")
        raise typer.Exit


def _refuse_misplaced_variable(given: str) -> None:
    """`main` takes each `--env NAME=VALUE` that leads the words, so any other form ends here."""
    if given:
        raise UsageError("option.env")


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
    env: Annotated[
        str,
        typer.Option(
            "--env",
            callback=_refuse_misplaced_variable,
            metavar="NAME=VALUE",
            help="Set a STUDY_NOTE_ variable for this command.",
        ),
    ] = "",
) -> None:
    pass
