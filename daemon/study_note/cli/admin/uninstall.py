"""`study-note uninstall`."""

from __future__ import annotations

import typer

from study_note.app.admin import setup
from study_note.app.recording import standing_rules
from study_note.cli.admin._edits import propose
from study_note.cli.options import DryRun, HostNames, Yes
from study_note.cli.output import say
from study_note.config.places import Places
from study_note.text.messages import Message


def command(hosts: HostNames = None, yes: Yes = False, dry_run: DryRun = False) -> None:
    """Remove what setup added. Notes, settings and state stay."""
    plan = setup.plan_removal(Places(), hosts or [])
    say(*plan.problems, aside=True)
    propose(plan, ask=not (yes or dry_run))
    if not dry_run:
        setup.remove(plan)
        say(Message("setup.notes_kept"))
        if standing_rules.rules(Places()):
            say(Message("setup.rules_kept"))
    raise typer.Exit(1 if plan.problems else 0)
