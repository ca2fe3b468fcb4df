"""Carrying an import out. It works its own turns, so stopping it stops the spending."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from study_note.app.importing import planner_of
from study_note.domain.values import Conversation, Turn
from study_note.recorder.batch import OfflineBatch
from study_note.recorder.core import Recorder
from study_note.recorder.import_plan import Plan
from study_note.recorder.workers import SIDE_BY_SIDE, Workers
from study_note.state.consent import Grant, Withdrawn
from study_note.state.queue import Job
from study_note.system import locks
from study_note.system.threads import in_thread
from study_note.text.errors import FORESEEN, explain
from study_note.text.messages import Message


def outcome_of(outcomes: Counter[str]) -> Message:
    done = {outcome: outcomes[outcome] for outcome in ("written", "skipped", "left")}
    return Message("import.left", **done) if done["left"] else Message("import.done", **done)


async def run_import(
    recorder: Recorder, plan: Plan, topic: str, advance: Callable[[], None]
) -> Counter[str]:
    """Return how many turns were written, skipped or left. `plan.problems` gains the reasons."""
    try:
        if topic:
            await in_thread(_pin, recorder, plan, topic)
        outcomes = await _Run(recorder, plan, advance).all()
        if outcomes["written"]:
            await in_thread(_link, recorder, plan)
    finally:
        index_problem = recorder.indexer.catch_up()
    plan.problems += [index_problem] if index_problem else []
    return outcomes


def _link(recorder: Recorder, plan: Plan) -> None:
    catalogue = recorder.catalogue
    with suppress(*FORESEEN):  # the index reports what is wrong with the vault
        catalogue.refresh()
        notes = [path for each in plan.turns for path in catalogue.paths_of(each)[:1]]
        recorder.indexer.linker.link_all(notes)


def _pin(recorder: Recorder, plan: Plan, topic: str) -> None:
    """Have the notes that will be written, and those already there, go into a topic."""
    for conversation in plan.conversations:
        try:
            if conversation in plan.turns or recorder.catalogue.paths_of(conversation):
                recorder.notes.pin(conversation, topic)
        except FORESEEN as error:
            plan.problems.append(explain(error))


class _Run:
    def __init__(self, recorder: Recorder, plan: Plan, advance: Callable[[], None]) -> None:
        self._recorder, self._store = recorder, recorder.store
        self._plan, self._advance = plan, advance
        self._workers = Workers(recorder.store, self._work, recorder.clock, imports=True)
        self._slots = asyncio.Semaphore(SIDE_BY_SIDE)
        self._outcomes = Counter[str]()

    async def all(self) -> Counter[str]:
        # All consent is stored first, so that an `off` also stops a conversation yet to be begun.
        grants = [await in_thread(self._grant, each) for each in self._plan.turns]
        async with asyncio.TaskGroup() as group:
            for grant in grants:
                group.create_task(self._one_conversation(grant))
        return self._outcomes

    async def _one_conversation(self, grant: Grant) -> None:
        conversation = grant.conversation
        async with self._slots:
            try:
                await in_thread(self._enqueue, grant)
                if self._recorder.routes.is_offline(conversation.host):
                    await self._write_at_once(conversation)
                await self._workers.settle(conversation)
            finally:
                await self._workers.stop(conversation)
                self._plan.problems += self._store.queue.drop_imports(conversation)
        for turn in self._plan.turns[conversation]:
            state = self._state(conversation, turn)
            self._outcomes[state if state in ("written", "skipped") else "left"] += 1

    async def _write_at_once(self, conversation: Conversation) -> None:
        """If this fails, the workers take the turns one by one, and report what is wrong."""
        batch = OfflineBatch(self._store, self._recorder.drafter, self._recorder.notes)
        with suppress(Withdrawn, *FORESEEN):
            async with locks.holding_in_turn(self._store.consent.lock_file(conversation)):
                await batch.run(conversation, self._advance)

    async def _work(self, job: Job) -> None:
        await self._recorder.jobs.work(job)
        if self._state(job.conversation, job.turn) != "waiting":
            self._advance()

    def _grant(self, conversation: Conversation) -> Grant:
        self._recorder.reader.read(conversation)  # settles an earlier `off`
        return self._recorder.opt_in.once(conversation, via="import")

    def _enqueue(self, grant: Grant) -> None:
        conversation = grant.conversation
        untaken = planner_of(self._recorder).untaken(conversation, self._plan.turns[conversation])
        with suppress(Withdrawn), self._store.transaction():
            self._store.consent.require(conversation, "once", grant.since)
            for turn in untaken:
                previous = self._plan.previous[conversation, turn.id]
                self._recorder.admission.admit(grant, turn, "import", previous)

    def _state(self, conversation: Conversation, turn: Turn) -> str:
        return self._store.queue.states(conversation, turn.id).get(turn.answer_id, "")
