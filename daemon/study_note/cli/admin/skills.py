"""`study-note skills`."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from study_note.app.admin.extensions import MAX_SKILL_BYTES
from study_note.cli.admin._extensions import (
    Host,
    Name,
    ask_to_remove,
    manager,
    show_done,
    show_listing,
)
from study_note.cli.options import DryRun, Json, Yes
from study_note.cli.output import print_json, say, words
from study_note.cli.prompts import require_agreement, text_of
from study_note.text.display import printable
from study_note.text.errors import UsageError
from study_note.text.messages import Message

command = group = typer.Typer(help="List and change your agents' skills.", no_args_is_help=True)
Description = Annotated[str | None, typer.Option(help="When the agent should use it.")]
Body = Annotated[str | None, typer.Option(metavar="TEXT", help="Its instructions.")]
File = Annotated[
    str | None,
    typer.Option(
        "--file", metavar="FILE", help="Its instructions, or a whole SKILL.md. - is stdin."
    ),
]


@group.command("list")
def list_(host: Host = "", json: Json = False) -> None:
    """List the skills."""
    broken = words(Message("skills.ignored"))
    show_listing(
        manager(host).skills(),
        lambda skill: [skill["host"], skill["name"], (skill["description"] or broken)[:80]],
        as_json=json,
    )


@group.command()
def show(name: Name, host: Host = "", json: Json = False) -> None:
    """Print one skill."""
    skill = manager(host).skill(name)
    if json:
        print_json(skill)
    else:
        print(printable(skill["text"].replace("\r\n", "\n")).rstrip())


@group.command()
def roots(host: Host = "", json: Json = False) -> None:
    """List the folders in which each agent looks for skills, and say which are writable."""
    access = {True: words(Message("skills.writable")), False: words(Message("skills.only_read"))}
    show_listing(
        manager(host).skill_roots(),
        lambda root: [root["host"], root["kind"], access[root["writable"]], root["path"]],
        as_json=json,
    )


@group.command()
def add(
    name: Annotated[str, typer.Argument(metavar="[NAME]", show_default=False)] = "",
    description: Description = None,
    body: Body = None,
    file: File = None,
    from_notes: Annotated[
        str,
        typer.Option(metavar="TOPIC", help="Make it from this topic's notes. It shows and asks."),
    ] = "",
    root: Annotated[str, typer.Option(metavar="DIR", help="One of the writable roots.")] = "",
    host: Host = "",
    yes: Yes = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Create a skill."""
    skills, left_out = manager(host), 0
    if from_notes:
        planned, left_out = skills.plan_skill_from_notes(from_notes, name, description or "", root)
    else:
        planned = skills.plan_skill(name, description or "", _text(body, file) or "", root)
    if from_notes or dry_run:
        print(printable(planned.after or ""), file=sys.stderr if json else sys.stdout, flush=True)
        if left_out:
            say(Message("from_notes.left_out", sections=left_out), aside=True)
    if dry_run:
        return
    require_agreement(Message("from_notes.question", path=planned.path), yes=yes or not from_notes)
    show_done(skills.add_skill(planned), as_json=json)


@group.command()
def edit(
    name: Name,
    description: Description = None,
    body: Body = None,
    file: File = None,
    host: Host = "",
    json: Json = False,
) -> None:
    """Replace a skill's description, its instructions, or both."""
    show_done(manager(host).edit_skill(name, description, _text(body, file)), as_json=json)


@group.command()
def remove(name: Name, host: Host = "", yes: Yes = False, json: Json = False) -> None:
    """Remove a skill. It asks, and keeps a copy."""
    skills = manager(host)
    ask_to_remove(skills.skill(name), yes=yes)
    show_done(skills.remove_skill(name), as_json=json)


def _text(body: str | None, file: str | None) -> str | None:
    too_long = UsageError("skills.too_long", mib=MAX_SKILL_BYTES >> 20)
    return body if file is None else text_of(file, most_bytes=MAX_SKILL_BYTES, too_long=too_long)
