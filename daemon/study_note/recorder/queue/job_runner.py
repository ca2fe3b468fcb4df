"""Taking one queued turn to its outcome: draft, note, index."""

from __future__ import annotations

from study_note.domain.values import Draft
from study_note.drafting.frame import TurnInput
from study_note.hosts.registry import way_back_to
from study_note.notes.forgotten import Forgotten
from study_note.notes.library import Library
from study_note.recorder.queue import retry
from study_note.recorder.queue.drafter import Drafter, TurnPermit
from study_note.state.consent import Grant, Withdrawn
from study_note.state.queue import Job, Outcome
from study_note.state.store import Store
from study_note.system.logs import log, log_failure
from study_note.system.threads import in_thread
from study_note.vault.disk import topics
from study_note.vault.format import compose


class JobRunner:
    def __init__(self, library: Library, drafter: Drafter) -> None:
        self._store, self._notes, self._indexer = library.store, library.notes, library.indexer
        self._forgotten, self._clock, self._drafter = library.forgotten, library.clock, drafter

    async def work(self, job: Job) -> None:
        """Make one attempt, and store what came of it."""
        try:
            await self._attempt(job, permit_for(job, self._store, self._forgotten))
        except Withdrawn:
            await in_thread(self._drop, job)
        except Exception as error:
            log_failure("turn_not_done", error, conversation=job.conversation.key, job=job.number)
            later, problem, failed = retry.judge(job, error, self._clock.now())
            await in_thread(self._store.queue.put_back, later, problem, failed=failed)

    async def _attempt(self, job: Job, permit: TurnPermit) -> None:
        brief = await in_thread(self._brief, job, permit)
        if brief is None:
            return
        if not (draft := job.draft):
            draft = await self._drafter.draft(job, brief, permit)
            await in_thread(self._store.queue.keep_draft, job, draft)
        await in_thread(self._write, job, draft, permit)

    def _brief(self, job: Job, permit: TurnPermit) -> TurnInput | None:
        """Gather the model's input for a turn.

        If no request is needed, finish it and return None.
        """
        permit()
        conversation, turn = job.conversation, job.turn
        found = self._notes.open(conversation)
        if found and found.note.holder_of(turn, this_answer=True):
            self._notes.confirm(conversation, found.path)
            self._finish(job, "written")
            return None
        holder = found.note.holder_of(turn) if found else None
        earlier_outcomes = self._store.queue.states(conversation, turn.id).values()
        was_taken_out = not holder and {"written", "undone"} & set(earlier_outcomes)
        if was_taken_out and job.origin != "last":
            self._finish(job, "dropped")
            return None
        return TurnInput(
            turn=turn,
            sections=compose.context_of(found.note) if found else (),
            topics=topics.existing(self._notes.vault.root),
            pinned_topic=self._store.conversations[conversation].topic,
            must_keep=job.origin == "last" or turn.chosen,
            revises=holder.id if holder else "",
            skipped=turn.previous if self._was_skipped(job) else None,
        )

    def _was_skipped(self, job: Job) -> bool:
        """Whether the previous turn was skipped, or has no outcome, like an import's chores."""
        if not (previous := job.turn.previous):
            return False
        outcomes = self._store.queue.states(job.conversation, previous.turn_id).values()
        return set(outcomes) <= {"skipped"}

    def _write(self, job: Job, draft: Draft, permit: TurnPermit) -> None:
        if draft.decision.action == "skip":
            self._finish(job, "skipped")
        else:
            self._notes.write(
                job.conversation, job.turn, draft, way_back_to(job.conversation), permit
            )
            self._finish(job, "written")

    def _finish(self, job: Job, outcome: Outcome) -> None:
        # An import writes the index once, at its end.
        if outcome == "written" and job.origin != "import":
            self._indexer.catch_up()
        self._store.queue.finish(job, outcome)
        log.info("turn_done", outcome=outcome, conversation=job.conversation.key, job=job.number)

    def _drop(self, job: Job) -> None:
        self._forgotten.take_up()
        # While the `.off` file is there, the reader will drop the turn and tell the person.
        if self._store.consent.get(job.conversation, "off"):
            raise Withdrawn
        self._store.queue.finish(job, "dropped")


def permit_for(job: Job, store: Store, forgotten: Forgotten) -> TurnPermit:
    def permit() -> Grant:
        forgotten.require_no_new_mark(job.conversation)
        return store.consent.require(job.conversation, job.consent_kind, job.granted_at)

    return permit
