"""An import that runs in a thread, for a front that cannot wait: estimate, start and stop."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from study_note.app.imports import import_plans
from study_note.app.imports.import_plans import NoteModel
from study_note.app.imports.import_runs import outcome_of, run_import
from study_note.app.resources import load_settings
from study_note.config.places import Places
from study_note.hosts.host import Host
from study_note.hosts.registry import Hosts
from study_note.recorder.imports.filter import ImportFilter
from study_note.recorder.imports.planner import ImportPlan
from study_note.recorder.recorder import Recorder
from study_note.text.errors import StudyNoteError, UsageError, explain
from study_note.text.messages import Message

Planning = Callable[[Recorder], ImportPlan]


class Estimate(NamedTuple):
    lines: list[Message]
    problems: list[Message]
    can_start: bool
    planning: Planning  # gives the same plan again, without reading its files


def agents(places: Places) -> list[Host]:
    return import_plans.agents_with_a_login(Hosts(load_settings(places).homes))


def of_picked(path: Path, names: list[str], topic: str) -> Planning:
    if not names:
        raise UsageError("import.none_picked")
    wanted = ImportFilter(tuple(names))
    return lambda recorder: import_plans.plan_import(recorder, [path], topic, wanted)


def of_pasted(answer: str, question: str, topic: str) -> Planning:
    return lambda recorder: import_plans.plan_saving(recorder, answer, question, topic)


def estimate(places: Places, planning: Planning, writer: NoteModel, topic: str) -> Estimate:
    with import_plans.open_for_import(places, writer, dry_run=True) as recorder:
        plan = planning(recorder)
        cost = asyncio.run(import_plans.cost_of(recorder, plan))
        lines = list(import_plans.estimate(recorder, plan, cost, topic))
    can_start = plan.size > 0 and not cost.obstacles
    return Estimate(lines, [*cost.obstacles, *plan.problems], can_start, lambda _: plan)


class BackgroundImport:
    """An import running in a thread. It ends with this process, and a later one resumes it."""

    def __init__(self, places: Places, planning: Planning, writer: NoteModel, topic: str) -> None:
        self.done = self.total = 0
        self.outcome: Message | None = None
        self.problems: list[Message] = []
        self._places, self._planning, self._writer, self._topic = places, planning, writer, topic
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(self._import())
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        with suppress(RuntimeError):  # it has just ended
            self._loop.call_soon_threadsafe(self._task.cancel)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            try:
                runner.get_loop().run_until_complete(self._task)
            except asyncio.CancelledError:
                self.outcome = Message("import.stopped")
            except Exception as error:
                self.problems.append(explain(error))

    async def _import(self) -> None:
        with import_plans.open_for_import(self._places, self._writer, dry_run=False) as recorder:
            plan = self._planning(recorder)
            self.total, self.problems = plan.size, plan.problems
            cost = await import_plans.cost_of(recorder, plan)
            self.problems += cost.obstacles
            if not cost.obstacles:
                outcomes = await run_import(recorder, plan, self._topic, self._advance)
                nothing_new = Message("import.nothing_new")
                self.outcome = outcome_of(outcomes) if outcomes else nothing_new

    def _advance(self) -> None:
        self.done += 1


def require_none_running(latest: BackgroundImport | None) -> None:
    if latest and latest.is_running:
        raise StudyNoteError("import.running")
