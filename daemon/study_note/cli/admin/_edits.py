"""Showing the edits that `setup` or `uninstall` would make, and asking about them."""

from __future__ import annotations

from study_note.app.admin import setup
from study_note.app.admin.edit_previews import changed_lines
from study_note.cli.output import say
from study_note.cli.prompts import require_agreement
from study_note.system.edits import Edit
from study_note.text.messages import Message


def propose(plan: setup.SetupPlan, *, ask: bool) -> None:
    if not plan.needed:
        say(Message("setup.nothing_to_change"))
        return
    for edit in plan.needed:
        _show(edit)
    say(*plan.side_effects)
    require_agreement(Message("setup.question"), yes=not ask)


def _show(edit: Edit) -> None:
    if edit.before is None:
        say(Message("setup.create", path=edit.path))
    elif edit.after is None:
        say(Message("setup.remove", path=edit.path))
    else:
        say(Message("setup.change", path=edit.path))
    for line in changed_lines(edit):
        print(f"    {line}")
