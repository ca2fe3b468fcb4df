"""`study-note service`."""

from __future__ import annotations

from typing import Annotated

import typer

from study_note.app.admin import service
from study_note.cli.options import Json
from study_note.cli.output import print_json, say
from study_note.config.places import Places
from study_note.text.errors import UsageError
from study_note.text.messages import Message

command = group = typer.Typer(help="Run the daemon at login.", no_args_is_help=True)


@group.command()
def install() -> None:
    """Install the service and start it, or restart it after an upgrade."""
    say(*service.install(Places()))


@group.command()
def uninstall() -> None:
    """Stop the service and remove it."""
    say(Message("service.removed") if service.uninstall() else Message("service.absent"))


@group.command()
def status(json: Json = False) -> None:
    """Say whether the service is installed and active."""
    state = service.status(Places())
    facts = {"installed": state.installed, "active": state.active, "running": state.running}
    if json:
        print_json({"manager": state.manager if state.has_manager else None, **facts})
    else:
        negations = {name: "" if fact else Message("not") for name, fact in facts.items()}
        say(Message("service.status", manager=state.manager, **negations))


@group.command("print")
def print_(
    systemd: Annotated[bool, typer.Option("--systemd", help="The .service unit.")] = False,
    launchd: Annotated[bool, typer.Option("--launchd", help="The launchd plist.")] = False,
) -> None:
    """Print the service's definition; by default, this system's."""
    if systemd and launchd:
        raise UsageError("service.both_managers")
    named = "systemd" if systemd else "launchd"
    print(service.definition(Places(), named if systemd or launchd else ""), end="")
