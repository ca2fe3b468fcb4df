"""`study-note import`: say what it costs, ask, and show progress."""

from __future__ import annotations

import asyncio
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from study_note.cli.terminal import print_json, progress_bar, require_agreement
from study_note.config import settings as config
from study_note.config.places import Places, shown
from study_note.recorder.alone import open_recorder
from study_note.recorder.core import Recorder
from study_note.recorder.importer import Importer, Plan
from study_note.text.errors import StudyNoteError
from study_note.text.language import printable
from study_note.text.messages import count
from study_note.vault import topics

_NO_ROUTE = "Set provider and model in config.toml, or pass --offline to use no model."


def run(
    paths: list[Path], *, topic: str, offline: bool, yes: bool, dry_run: bool, as_json: bool
) -> int:
    places = Places()
    settings = config.load(places.config_file)
    if offline:
        settings = settings.model_copy(update={"provider": "offline", "hosts": {}})
    recorder = open_recorder(places, settings, create=not dry_run)
    importer = Importer(recorder)
    if topic:
        topics.from_typed(topic, [])  # refuses a bad name before anything is read
    plan = importer.plan(paths)
    if not plan.logs_found and not plan.problems:
        raise StudyNoteError("import.no_log", paths=", ".join(map(str, paths)))

    with asyncio.Runner() as runner:
        requests, obstacles = runner.run(importer.destinations(plan))
        out = sys.stderr if as_json else sys.stdout
        print(shown("\n".join([*_estimate(recorder, plan, requests), *obstacles])), file=out)
        outcomes = Counter[str]()
        if plan.size and not dry_run:
            if obstacles:
                raise StudyNoteError(_NO_ROUTE)
            require_agreement("Go ahead?", yes=yes)
        if topic and not dry_run:
            importer.pin(plan, topic)
        if plan.size and not dry_run:
            outcomes = _with_progress(runner, importer, plan)
            left = f", {outcomes['left']} left: run this again to go on" * bool(outcomes["left"])
            print(f"{outcomes['written']} written, {outcomes['skipped']} skipped{left}.", file=out)
    if (index_problem := recorder.indexer.index_problem) and not dry_run:
        plan.problems.append(str(index_problem))
    problems = list(dict.fromkeys(plan.problems))
    for problem in problems:
        print(printable(f"! {problem}"), file=sys.stderr)
    if as_json:
        sizes = {"conversations": len(plan.turns), "turns": plan.size, "requests": requests.total()}
        done = {outcome: outcomes[outcome] for outcome in ("written", "skipped", "left")}
        print_json(sizes | done | {"destinations": list(requests), "problems": problems})
    return 1 if problems or outcomes["left"] else 0


def _estimate(recorder: Recorder, plan: Plan, requests: Counter[str]) -> Iterator[str]:
    if not plan.size:
        yield "Nothing new to import."
        return
    conversations = count(len(plan.turns), "conversation")
    yield f"{count(plan.size, 'turn')} from {conversations}, into {recorder.vault.root}."
    yield from (f"{count(number, 'request')} to {where}." for where, number in requests.items())
    if requests.total() > (room := recorder.drafter.room_for_imports()):
        yield f"daily_request_limit lets an import make {room} more today."


def _with_progress(runner: asyncio.Runner, importer: Importer, plan: Plan) -> Counter[str]:
    try:
        with progress_bar("Importing", plan.size) as advance:
            return runner.run(importer.run(plan, advance))
    except KeyboardInterrupt:
        raise StudyNoteError("import.interrupted") from None
