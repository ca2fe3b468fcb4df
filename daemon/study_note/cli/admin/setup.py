"""`study-note setup`: show the edits, ask once, and make them."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from study_note.app.admin import setup
from study_note.cli.admin._edits import propose
from study_note.cli.options import DryRun, HostNames, Yes
from study_note.cli.output import say
from study_note.cli.prompts import agrees
from study_note.config.places import Places
from study_note.text.messages import Message


def _with_the_hosts_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each optional part of a host, in place of its `**parts`."""
    *fixed, _ = inspect.signature(command, eval_str=True).parameters.values()
    for part, summary in setup.hosts_flags().items():
        flag = Annotated[bool | None, typer.Option(help=summary)]
        kind = inspect.Parameter.KEYWORD_ONLY
        fixed.append(inspect.Parameter(part, kind, default=None, annotation=flag))
    described: Any = command
    described.__signature__ = inspect.Signature(fixed)
    return command


@_with_the_hosts_flags
def command(
    hosts: HostNames = None,
    tutor: Annotated[
        bool | None,
        typer.Option(help="Let agents read the notes and quiz you. A no is remembered."),
    ] = None,
    manage: Annotated[
        bool | None,
        typer.Option(help="Let agents manage skills and MCP servers. A yes is remembered."),
    ] = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    **parts: bool | None,
) -> None:
    """Give your agents the note command, and start the daemon at login. It shows and asks."""
    names, flags = hosts or [], parts | {"tutor": tutor, "manage": manage}
    wishes = {part: wanted for part, wanted in flags.items() if wanted is not None}
    plan = setup.plan_setup(Places(), names, wishes)
    labels = ", ".join(host.label for host in plan.hosts)
    say(Message("setup.agents", labels=labels or Message("setup.none_found")))
    say(*plan.problems, aside=True)
    if names and not plan.ready:
        raise typer.Exit(1)
    say(*plan.earlier_vault)
    if plan.adoption and agrees(Message("setup.keep_vault"), yes=yes or dry_run):
        plan.host_edits.append(plan.adoption)
    propose(plan, ask=not (yes or dry_run))
    if not dry_run:
        about_service, steps = setup.set_up(Places(), plan, named=bool(names))
        say(*about_service, Message("new_line", text=Message("setup.next")))
        say(*(Message("indented", text=step) for step in (*steps, Message("setup.check"))))
    raise typer.Exit(1 if plan.problems else 0)
