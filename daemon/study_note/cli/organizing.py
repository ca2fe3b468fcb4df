"""`study-note organize`: show the proposals, and ask about each."""

from __future__ import annotations

from study_note.app.library import inbox
from study_note.app.library.inbox import Proposal
from study_note.app.resources import open_recorder
from study_note.cli.output import one_line, print_json, say, warn
from study_note.cli.terminal import typed_answer
from study_note.config.places import Places
from study_note.recorder.recorder import Recorder
from study_note.text.errors import UsageError
from study_note.text.messages import Message

_YES, _NO = ("y", "yes", "是", "好"), ("", "n", "no", "否", "不")


def run(*, yes: bool, dry_run: bool, as_json: bool) -> int:
    with open_recorder(Places(), create=not dry_run) as recorder:
        plan, agreed = inbox.plan(recorder), []
        for proposal in plan.proposals:
            _describe(proposal, aside=as_json)
            if not dry_run and (answered := proposal if yes else _asked(recorder, proposal)):
                agreed.append(answered)
        moved, problems = inbox.carry_out(recorder, agreed) if agreed else (0, [])
        root = recorder.vault.root
    warn(problems)
    waiting = plan.left + sum(len(proposal.notes) for proposal in plan.proposals)
    done = Message("organize.done", moved=moved, left=waiting - moved)
    say(done if plan.proposals else Message("organize.nothing", left=waiting), aside=as_json)
    if as_json:
        proposals = [
            {"topic": topic, "new": is_new, "paths": [f"{root}/{note.path}" for note in notes]}
            for topic, is_new, notes in plan.proposals
        ]
        print_json({"proposals": proposals, "moved": moved})
    return 1 if problems else 0


def _describe(proposal: Proposal, *, aside: bool) -> None:
    topic, is_new, notes = proposal
    heading = Message("organize.new_topic", topic=topic)
    say(heading if is_new else Message("organize.topic", topic=topic), aside=aside)
    say(*(Message("organize.note", title=one_line(note.title)) for note in notes), aside=aside)


def _asked(recorder: Recorder, proposal: Proposal) -> Proposal | None:
    while (answer := typed_answer(Message("organize.move"))).lower() not in _NO:
        if answer.lower() in _YES:
            return proposal
        try:
            return inbox.renamed(recorder, proposal, answer)
        except UsageError as error:
            warn([error.message])
    return None
