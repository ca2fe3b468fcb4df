"""Notes from existing logs. An import works its own turns, so stopping it stops the spending."""

from __future__ import annotations

import asyncio
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from study_note.domain.provider import ProviderError
from study_note.domain.values import Answerer, Conversation, Turn, in_order
from study_note.drafting.routine import is_routine
from study_note.hosts.contract import Log
from study_note.recorder import coverage
from study_note.recorder.core import Recorder
from study_note.recorder.optin import OptIn
from study_note.recorder.workers import SIDE_BY_SIDE, Workers
from study_note.state.consent import Grant, Withdrawn
from study_note.state.queue import Job
from study_note.system.threads import in_thread
from study_note.text.errors import StudyNoteError, explain


@dataclass
class Plan:
    logs_found: int = 0
    conversations: list[Conversation] = field(default_factory=list)  # those with nothing new too
    turns: dict[Conversation, list[Turn]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(map(len, self.turns.values()))


class Importer:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._store = recorder, recorder.store

    def plan(self, paths: Iterable[Path]) -> Plan:
        """Read the logs, and change nothing. One bad log does not stop the others."""
        plan, logs = Plan(), dict[Conversation, list[Log]]()
        for path in paths:
            for log in self._logs_under(path, plan):
                plan.logs_found += 1
                if not log.subagent:
                    logs.setdefault(log.conversation, []).append(log)
        for conversation, its_logs in logs.items():
            try:
                if turns := self._wanted(conversation, its_logs, plan):
                    plan.turns[conversation] = turns
                plan.conversations.append(conversation)
            except (StudyNoteError, OSError) as error:
                plan.problems.append(str(explain(error)))
        return plan

    async def destinations(self, plan: Plan) -> tuple[Counter[str], list[str]]:
        """Count the requests for each destination, and say why any cannot be reached."""
        asked = Counter[tuple[str, Answerer]]()
        for conversation, wanted in plan.turns.items():
            endpoint = self._store.consent.endpoint_of(conversation)
            asked.update((conversation.host, Answerer.of(t, endpoint)) for t in wanted)
        requests, obstacles = Counter[str](), list[str]()
        for (host, answerer), turns in asked.items():
            try:
                route = self._recorder.routes.choose(host, answerer)
                requests[str(route.provider.label)] += turns * route.provider.sends_text
                await route.provider.prepare()
            except ProviderError as error:
                obstacles.append(str(error.message))
        return requests, list(dict.fromkeys(obstacles))

    def pin(self, plan: Plan, topic: str) -> None:
        """Have the notes that will be written, and those already there, go into a topic."""
        notes = self._recorder.notes
        for conversation in plan.conversations:
            try:
                if conversation in plan.turns or self._store.catalogue.paths_of(conversation):
                    notes.pin(conversation, topic)
            except (StudyNoteError, OSError) as error:
                plan.problems.append(str(explain(error)))
        if self._recorder.indexer.index_is_behind:
            self._recorder.indexer.try_to_write_index()

    async def run(self, plan: Plan, advance: Callable[[], None]) -> Counter[str]:
        """Return how many turns were written, skipped or left; `plan.problems` says why."""
        recorder, outcomes = self._recorder, Counter[str]()
        slots = asyncio.Semaphore(SIDE_BY_SIDE)

        async def work(job: Job) -> None:
            await recorder.jobs.work(job)
            if self._state(job.conversation, job.turn) != "waiting":
                advance()

        async def take(conversation: Conversation, turns: list[Turn]) -> None:
            async with slots:
                try:
                    await in_thread(self._enqueue, grants[conversation], turns)
                    await workers.settle(conversation)
                finally:
                    await workers.stop(conversation)
                    plan.problems += map(str, self._store.queue.drop_imports(conversation))
            states = (self._state(conversation, turn) for turn in turns)
            outcomes.update(s if s in ("written", "skipped") else "left" for s in states)

        # All consent is stored first, so that an `off` also stops a conversation yet to be begun.
        grants = {each: await in_thread(self._grant, each) for each in plan.turns}
        workers = Workers(self._store, work, recorder.clock, imports=True)
        async with asyncio.TaskGroup() as group:
            for conversation, turns in plan.turns.items():
                group.create_task(take(conversation, turns))
        return outcomes

    def _logs_under(self, path: Path, plan: Plan) -> Iterator[Log]:
        hosts = self._recorder.hosts
        if not path.is_dir():
            yield from hosts.logs_in(path)
            return
        for folder, subfolders, names in os.walk(path.absolute()):
            subfolders[:] = sorted(set(subfolders) - {".git", "node_modules"})
            for name in sorted(names):
                try:
                    yield from hosts.recognise(Path(folder, name))
                except (StudyNoteError, OSError) as error:
                    plan.problems.append(str(explain(error)))

    def _wanted(self, conversation: Conversation, logs: list[Log], plan: Plan) -> list[Turn]:
        host, latest = self._recorder.hosts[conversation.host], dict[str, Turn]()
        state, left_out = self._store.conversations[conversation], set[str]()
        for log in logs:
            tail = host.tail(log)
            # A later answer replaces the earlier one.
            latest |= {turn.id: turn for turn in in_order(tail.poll()) if not turn.carried}
            left_out |= {*tail.rewound, *coverage.while_off(state, host, log)}
            if tail.unfamiliar:
                plan.problems.append(f"{log.path} has records in an unknown format. Upgrade.")
        consent = self._store.consent
        unsettled_off = consent.get(conversation, "off")
        off_at = consent.switched_off_at(conversation) if unsettled_off else float("inf")
        lessons: list[Turn] = []
        for turn in sorted(latest.values(), key=lambda turn: turn.place):
            was_off = turn.after_off or state.paused_at(turn.began_at) or turn.began_at >= off_at
            routine = is_routine(turn, follows_recorded_turn=bool(lessons))
            if not (turn.inherited or turn.id in left_out or was_off or routine or turn.tutoring):
                lessons.append(turn)
        fresh = self._untaken(conversation, lessons)
        found = self._recorder.notes.open(conversation) if fresh else None
        return [turn for turn in fresh if not (found and found.note.holder_of(turn))]

    def _untaken(self, conversation: Conversation, turns: list[Turn]) -> list[Turn]:
        """What was written to another vault is missing from this one, unless its note came too."""
        vaults = self._store.conversations[conversation].notes
        is_elsewhere = bool(vaults) and str(self._recorder.vault.root) not in vaults
        new_vault = is_elsewhere and not self._recorder.notes.open(conversation)
        is_untaken = self._store.queue.is_untaken
        return [turn for turn in turns if is_untaken(conversation, turn.id, new_vault=new_vault)]

    def _grant(self, conversation: Conversation) -> Grant:
        self._recorder.reader.read(conversation)  # settles an earlier `off`
        return OptIn(self._recorder).once(conversation, via="import", endpoint="")

    def _enqueue(self, grant: Grant, turns: list[Turn]) -> None:
        untaken = self._untaken(grant.conversation, turns)
        with suppress(Withdrawn), self._store.transaction():
            self._store.consent.require(grant.conversation, "once", grant.since)
            for turn in untaken:
                self._recorder.reader.enqueue(grant, turn, "import")

    def _state(self, conversation: Conversation, turn: Turn) -> str:
        return self._store.queue.states(conversation, turn.id).get(turn.answer_id, "")
