"""`study-note setup` and `uninstall`: show the edits, ask once, and make them."""

from __future__ import annotations

import difflib
from collections.abc import Iterator

from study_note.app.admin import setup
from study_note.cli.output import say
from study_note.cli.terminal import agrees, require_agreement
from study_note.config.places import Places
from study_note.drafting.redaction import Redactor
from study_note.state.rules import Rules
from study_note.system.edits import Edit
from study_note.text.messages import Message


def install(names: list[str], wishes: dict[str, bool], *, yes: bool, dry_run: bool) -> int:
    plan = setup.plan_setup(Places(), names, wishes)
    labels = ", ".join(host.label for host in plan.hosts)
    say(Message("setup.agents", labels=labels or Message("setup.none_found")))
    say(*plan.problems, aside=True)
    if names and not plan.ready:
        return 1
    say(*plan.earlier_vault)
    if plan.adoption and agrees(Message("setup.keep_vault"), yes=yes or dry_run):
        plan.host_edits.append(plan.adoption)
    _propose(plan, ask=not (yes or dry_run))
    if not dry_run:
        about_service, steps = setup.set_up(Places(), plan, named=bool(names))
        say(*about_service, Message("new_line", text=Message("setup.next")))
        say(*(Message("indented", text=step) for step in (*steps, Message("setup.check"))))
    return 1 if plan.problems else 0


def uninstall(names: list[str], *, yes: bool, dry_run: bool) -> int:
    plan = setup.plan_removal(Places(), names)
    say(*plan.problems, aside=True)
    _propose(plan, ask=not (yes or dry_run))
    if not dry_run:
        setup.remove(plan)
        say(Message("setup.notes_kept"))
        if Rules(Places().rules).all():
            say(Message("setup.rules_kept"))
    return 1 if plan.problems else 0


def _propose(plan: setup.Plan, *, ask: bool) -> None:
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
    if not edit.within:
        for sign, line in _changes(edit.before or "", edit.after or ""):
            print(f"    {sign} {Redactor()(line)}")


def _changes(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Yield only what differs, even within a line: a host's settings may hold a key."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    for kind, start, end, first, last in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if kind == "equal":
            continue
        gone, added = "".join(old[start:end]), "".join(new[first:last])
        same_start = _length_in_common(gone, added)
        gone, added = gone[same_start:], added[same_start:]
        same_end = _length_in_common(gone[::-1], added[::-1])
        for sign, text in (("-", gone), ("+", added)):
            yield from ((sign, line) for line in text[: len(text) - same_end].splitlines() if line)


def _length_in_common(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
