"""`study-note organize`: show the proposals, and ask about each."""

from __future__ import annotations

import typer

from study_note.app.library import inbox
from study_note.app.library.inbox import Proposal
from study_note.app.resources import Library, open_library
from study_note.cli.options import DryRun, Json, Yes
from study_note.cli.output import one_line, print_json, say, warn
from study_note.cli.prompts import typed_answer
from study_note.config.places import Places
from study_note.text.display import full_path
from study_note.text.errors import UsageError
from study_note.text.messages import Message

_YES, _NO = ("y", "yes", "是", "好"), ("", "n", "no", "否", "不")


def command(yes: Yes = False, dry_run: DryRun = False, json: Json = False) -> None:
    """Propose topics for the notes in inbox, with no model call. It asks before it moves any."""
    with open_library(Places(), create=not dry_run) as library:
        plan, agreed = inbox.plan(library), []
        for proposal in plan.proposals:
            _describe(proposal, aside=json)
            if not dry_run and (answered := proposal if yes else _asked(library, proposal)):
                agreed.append(answered)
        moved, problems = inbox.carry_out(library, agreed) if agreed else (0, [])
        root = library.vault.root
    warn(problems)
    waiting = plan.left + sum(len(proposal.notes) for proposal in plan.proposals)
    done = Message("organize.done", moved=moved, left=waiting - moved)
    say(done if plan.proposals else Message("organize.nothing", left=waiting), aside=json)
    if json:
        proposals = [
            {"topic": topic, "new": is_new, "paths": [full_path(root, note.path) for note in notes]}
            for topic, is_new, notes in plan.proposals
        ]
        print_json({"proposals": proposals, "moved": moved})
    raise typer.Exit(1 if problems else 0)


def _describe(proposal: Proposal, *, aside: bool) -> None:
    topic, is_new, notes = proposal
    heading = Message("organize.new_topic", topic=topic)
    say(heading if is_new else Message("organize.topic", topic=topic), aside=aside)
    say(*(Message("organize.note", title=one_line(note.title)) for note in notes), aside=aside)


def _asked(library: Library, proposal: Proposal) -> Proposal | None:
    while (answer := typed_answer(Message("organize.move"))).lower() not in _NO:
        if answer.lower() in _YES:
            return proposal
        try:
            return inbox.renamed(library, proposal, answer)
        except UsageError as error:
            warn([error.message])
    return None
