"""`study-note servers`."""

from __future__ import annotations

import re
from typing import Annotated

import typer

from study_note.app.admin.extensions import Facts, ServerChange
from study_note.cli.admin._extensions import (
    Host,
    Name,
    ask_to_remove,
    manager,
    show_done,
    show_listing,
)
from study_note.cli.options import Json, Yes
from study_note.cli.output import print_json, words
from study_note.system import native
from study_note.text.display import shown
from study_note.text.errors import UsageError
from study_note.text.messages import Message

command = group = typer.Typer(
    help="List and change your agents' MCP servers.", no_args_is_help=True
)
Command = Annotated[list[str] | None, typer.Argument(metavar="-- COMMAND", show_default=False)]
Url = Annotated[str | None, typer.Option(metavar="URL", help="Its address, in place of a command.")]
Variables = Annotated[
    list[str] | None,
    typer.Option("--env", metavar="NAME=VALUE", help="A variable. It can be repeated."),
]
Headers = Annotated[
    list[str] | None,
    typer.Option("--header", metavar="NAME:VALUE", help="A header. It can be repeated."),
]


@group.command("list")
def list_(
    host: Host = "",
    check: Annotated[
        bool, typer.Option("--check", help="Start each, and count its tools.")
    ] = False,
    json: Json = False,
) -> None:
    """List the servers. Secrets are never shown."""
    show_listing(
        manager(host).servers(check=check),
        lambda server: [server["host"], server["name"], _state(server), _reach(server)],
        as_json=json,
    )


@group.command()
def show(name: Name, host: Host = "", json: Json = False) -> None:
    """Show how one server is started."""
    server = manager(host).server(name)
    if json:
        print_json(server)
        return
    lines = [f"{server['name']} ({server['host']}, {server['path']})", _reach(server)]
    lines += [f"{variable}={value}" for variable, value in server["env"].items()]
    lines += [f"{header}: {value}" for header, value in server["headers"].items()]
    print(shown("\n  ".join(lines)))


@group.command()
def add(
    name: Name,
    command: Command = None,
    url: Url = None,
    env: Variables = None,
    header: Headers = None,
    host: Host = "",
    json: Json = False,
) -> None:
    """Add a server, which the agent will start or connect to."""
    show_done(manager(host).add_server(name, _change(command, url, env, header, [])), as_json=json)


@group.command()
def edit(
    name: Name,
    command: Command = None,
    url: Url = None,
    env: Variables = None,
    header: Headers = None,
    unset: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Remove this variable or header.")
    ] = None,
    host: Host = "",
    json: Json = False,
) -> None:
    """Change a server. What you leave out stays, and so does a secret given as it was shown."""
    change = _change(command, url, env, header, unset or [])
    show_done(manager(host).edit_server(name, change), as_json=json)


@group.command()
def reload(name: Name, host: Host = "", json: Json = False) -> None:
    """Have a running agent reconnect to a server, if it can be told to."""
    show_done(manager(host).reload_server(name), as_json=json)


@group.command()
def remove(name: Name, host: Host = "", yes: Yes = False, json: Json = False) -> None:
    """Remove a server. It asks, and keeps a copy of the settings file."""
    servers = manager(host)
    ask_to_remove(servers.server(name), yes=yes)
    show_done(servers.remove_server(name), as_json=json)


def _change(
    command: list[str] | None,
    url: str | None,
    variables: list[str] | None,
    headers: list[str] | None,
    unset: list[str],
) -> ServerChange:
    removed: dict[str, str | None] = dict.fromkeys(unset)
    program, arguments = (command[0], command[1:]) if command else (None, None)
    return ServerChange(
        program, arguments, url, removed | _pairs(variables), removed | _pairs(headers)
    )


def _pairs(typed: list[str] | None) -> dict[str, str]:
    pairs = [re.split(r"=|: *", each, maxsplit=1) for each in typed or []]
    if any(len(pair) != 2 for pair in pairs):
        raise UsageError("servers.bad_pair")
    return dict(pairs)


def _reach(server: Facts) -> str:
    return str(server["url"] or native.shell_line([server["command"], *server["args"]]))


def _state(server: Facts) -> str:
    if not server["enabled"]:
        return words(Message("servers.disabled"))
    if server.get("starts"):
        return words(Message("servers.starts", tools=server["tools"]))
    return server.get("problem") or ""
