"""`study-note import`: say what it costs, ask, and show progress."""

from __future__ import annotations

import asyncio
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from study_note.app.imports.import_plans import (
    MAX_SAVED_BYTES,
    NoteModel,
    cost_of,
    estimate,
    open_for_import,
    plan_import,
    plan_saving,
)
from study_note.app.imports.import_runs import outcome_of, run_import
from study_note.cli.output import print_json, say, warn
from study_note.cli.terminal import progress_bar, require_agreement
from study_note.config.places import Places
from study_note.recorder.imports.filter import ImportFilter
from study_note.recorder.imports.planner import Plan
from study_note.recorder.recorder import Recorder
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message


class Options(NamedTuple):
    writer: NoteModel
    topic: str
    yes: bool
    dry_run: bool = False
    as_json: bool = False


def run(paths: list[Path], wanted: ImportFilter, options: Options) -> int:
    return _carry_out(lambda recorder: plan_import(recorder, paths, options.topic, wanted), options)


def save(file: Path | None, question: str, options: Options) -> int:
    answer = _copied_text(file)
    return _carry_out(
        lambda recorder: plan_saving(recorder, answer, question, options.topic), options, named=True
    )


def _copied_text(file: Path | None) -> str:
    is_piped = file is None or str(file) == "-"
    if is_piped and sys.stdin.isatty():
        say(Message("save.paste"), aside=True)
    with nullcontext(sys.stdin.buffer) if is_piped else open(str(file), "rb") as source:
        data = source.read(MAX_SAVED_BYTES + 1)
    if len(data) > MAX_SAVED_BYTES:
        raise StudyNoteError("save.too_long", mib=MAX_SAVED_BYTES >> 20)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise StudyNoteError("file.not_utf8", file=file or "stdin") from None


def _carry_out(
    make_plan: Callable[[Recorder], Plan], options: Options, *, named: bool = False
) -> int:
    """Plan, ask and import. With `named`, also say by what name the one conversation is known."""
    writer, topic, yes, dry_run, as_json = options
    outcomes = Counter[str]()
    with (
        open_for_import(Places(), writer, dry_run=dry_run) as recorder,
        asyncio.Runner() as runner,
    ):
        plan = make_plan(recorder)
        cost = runner.run(cost_of(recorder, plan))
        say(*estimate(recorder, plan, cost, topic), *cost.obstacles, aside=as_json)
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
    if outcomes:
        say(outcome_of(outcomes), aside=as_json)
    name = {"session": str(plan.conversations[0])} if named else {}
    if named and outcomes["written"]:
        say(Message("save.named", session=plan.conversations[0]), aside=as_json)
    problems = list(dict.fromkeys(plan.problems))
    warn(problems)
    if as_json:
        facts = {
            "conversations": len(plan.sizes),
            "turns": plan.size,
            "requests": cost.requests.total(),
            **done,
            **name,
            "unpaired": plan.unpaired,
            "forgotten": len(plan.forgotten),
            "destinations": [str(where) for where in cost.requests],
            "problems": [str(problem) for problem in problems],
            "problem_codes": [problem.code for problem in problems],
        }
        print_json(facts)
    return 1 if problems or outcomes["left"] else 0
