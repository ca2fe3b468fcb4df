"""`study-note import`: say what it costs, ask, and show progress."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from study_note.app.importing import Cost, cost_of, open_for_import, plan_import, run_import
from study_note.cli.output import print_json, say, warn
from study_note.cli.terminal import progress_bar, require_agreement
from study_note.config.places import Places
from study_note.recorder.import_plan import Plan
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message


def run(
    paths: list[Path], *, topic: str, offline: bool, yes: bool, dry_run: bool, as_json: bool
) -> int:
    outcomes = Counter[str]()
    with (
        open_for_import(Places(), offline=offline, dry_run=dry_run) as recorder,
        asyncio.Runner() as runner,
    ):
        plan = plan_import(recorder, paths, topic)
        cost = runner.run(cost_of(recorder, plan))
        say(*_estimate(plan, cost, recorder.vault.root), *cost.obstacles, aside=as_json)
        if plan.size and not dry_run:
            cost.require_routes()
            require_agreement(Message("prompt.go_ahead"), yes=yes)
        if not dry_run:
            bar = progress_bar(Message("import.progress"), plan.size)
            try:
                with bar if plan.size else nullcontext(lambda: None) as advance:
                    outcomes = runner.run(run_import(recorder, plan, topic, advance))
            except KeyboardInterrupt:
                raise StudyNoteError("import.interrupted") from None

    done = {outcome: outcomes[outcome] for outcome in ("written", "skipped", "left")}
    if outcomes["left"]:
        say(Message("import.left", **done), aside=as_json)
    elif outcomes:
        say(Message("import.done", **done), aside=as_json)
    problems = list(dict.fromkeys(plan.problems))
    warn(problems)
    if as_json:
        facts = {
            "conversations": len(plan.turns),
            "turns": plan.size,
            "requests": cost.requests.total(),
            **done,
            "destinations": [str(where) for where in cost.requests],
            "problems": [str(problem) for problem in problems],
            "problem_codes": [problem.code for problem in problems],
        }
        print_json(facts)
    return 1 if problems or outcomes["left"] else 0


def _estimate(plan: Plan, cost: Cost, vault: Path) -> Iterator[Message]:
    if not plan.size:
        yield Message("import.nothing_new")
        return
    yield Message("import.size", turns=plan.size, conversations=len(plan.turns), vault=vault)
    for where, number in cost.requests.items():
        yield Message("import.requests", number=number, where=where)
    if cost.requests.total() > cost.room:
        yield Message("import.room", room=cost.room)
