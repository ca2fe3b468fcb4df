"""`study-note service`."""

from __future__ import annotations

from typing import Annotated

import typer

from study_note.cli.terminal import Json, print_json
from study_note.config.places import Places
from study_note.service import client, managers
from study_note.system.edits import Installation, SetupError
from study_note.text.errors import UsageError

app = typer.Typer(help="Run the daemon at login, under systemd or launchd.", no_args_is_help=True)


@app.command()
def install() -> None:
    """Install the service and start it, or restart it after an upgrade."""
    if not (manager := managers.running_manager()):
        raise SetupError("service.no_manager")
    edits = [edit for edit in manager.edits(Installation(Places())) if edit.is_needed]
    for edit in edits:
        edit.make()
    print(manager.bring_up(Places(), changed=bool(edits)))


@app.command()
def uninstall() -> None:
    """Stop the service and remove it."""
    manager = managers.this_systems_manager()
    if edits := [edit for edit in manager.edits(None) if edit.is_needed]:
        manager.stop()
        for edit in edits:
            edit.make()
        manager.reload()
    print("The service was removed." if edits else "The service is not installed.")


@app.command()
def status(json: Json = False) -> None:
    """Say whether the service is installed and active."""
    manager = managers.this_systems_manager()
    running = bool(client.about(Places()))  # first, since it may start the service
    facts = {"installed": manager.is_installed(), "active": manager.is_active(), "running": running}
    if json:
        print_json({"manager": manager.name if manager.is_running() else None, **facts})
    else:
        said = [name if fact else f"not {name}" for name, fact in facts.items()]
        print(f"The {manager.name} service is {said[0]} and {said[1]}; a daemon is {said[2]}.")


@app.command("print")
def print_(
    systemd: Annotated[bool, typer.Option("--systemd", help="The .service unit.")] = False,
    launchd: Annotated[bool, typer.Option("--launchd", help="The launchd plist.")] = False,
) -> None:
    """Print the unit or the plist; by default, this system's."""
    if systemd and launchd:
        raise UsageError("service.both_managers")
    chosen = managers.Systemd() if systemd else managers.Launchd() if launchd else None
    print((chosen or managers.this_systems_manager()).definition(Installation(Places())), end="")
