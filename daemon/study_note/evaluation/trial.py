"""Playing dialogues through the recorder's own parts, in a scratch vault."""

from __future__ import annotations

import os
import time
from collections.abc import AsyncGenerator, Iterator
from dataclasses import dataclass

from study_note.config.settings import Settings
from study_note.domain.provider import Relays
from study_note.domain.values import Conversation, Draft, Turn, Usage
from study_note.drafting.frame import TurnInput
from study_note.drafting.routine import is_routine
from study_note.evaluation.dialogues import Action, Dialogue
from study_note.hosts import every_host, host_named
from study_note.models.routes import Routes, host_for_any_provider
from study_note.models.service import Models
from study_note.notes.library import Library
from study_note.recorder.logs.enqueuer import with_previous
from study_note.recorder.queue.drafter import Drafter, TurnPermit
from study_note.recorder.queue.job_runner import JobRunner
from study_note.recorder.queue.workers import Workers
from study_note.recorder.recorder import Recorder
from study_note.state.consent import Grant
from study_note.state.queue import Job
from study_note.state.usage import DailyUsage
from study_note.text.errors import StudyNoteError, UsageError
from study_note.text.messages import Message
from study_note.vault.disk import audit


class Stopped(StudyNoteError):
    """The trial cannot go on because of the route or a limit, not because of the model."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """What came of one turn that was put to the model."""

    dialogue: str
    number: int
    label: Action | None
    is_right: bool
    brief: TurnInput | None
    draft: Draft | None  # None: the turn failed
    problem: Message | None
    requests: int
    usage: Usage
    seconds: float


def route_for(settings: Settings, host: str, provider: str, model: str) -> tuple[Settings, str]:
    """Return settings in which one route serves all, and the host to play the dialogues as."""
    if host:
        host_named(host)  # refuses an unknown one
    configured = settings.choice_for(host)
    if host and not provider and (model or not configured.provider):
        provider = "host"  # a key that happens to be configured must not pay for this
    provider = provider or configured.provider or ""
    model = model or (configured.model if provider == configured.provider else "") or ""
    if not provider or not (model or provider == "offline"):
        raise UsageError("eval.no_model")
    programs = [each.name for each in every_host() if each.writes_unattended]
    if provider == "host" and host not in programs:
        raise UsageError("eval.no_host", programs=" or --host ".join(programs))
    hosts = {
        name: own.model_copy(update={"provider": None}) for name, own in settings.hosts.items()
    }
    chosen = {"provider": provider, "model": model, "hosts": hosts}
    return settings.model_copy(update=chosen), host or host_for_any_provider()


def turns_of(dialogue: Dialogue) -> Iterator[Turn]:
    """Yield a dialogue's turns except routine ones. Chores stay, to see if the model skips them."""
    for number, said in enumerate(dialogue.history, 1):
        turn = Turn(str(number), str(number), said.user, said.bot, time.time(), number=number)
        if not is_routine(turn, follows_recorded_turn=number > 1):
            yield turn


class Trial:
    """Plays dialogues to a note model. The requests count towards the real daily `usage`."""

    def __init__(
        self, library: Library, host: str, relays: Relays, usage: DailyUsage, prompt: str
    ) -> None:
        settings, self.host = library.settings, host
        models = Models(
            settings, Routes(settings, relays, os.environ), library.vault, usage, library.clock
        )
        self.recorder, self.drafter = Recorder(library, models), _Observed(settings, models, prompt)
        jobs = JobRunner(library, self.drafter)
        self._workers = Workers(library.store, jobs.work, library.clock, imports=True)

    async def play(self, dialogues: list[Dialogue]) -> AsyncGenerator[Result]:
        """Yield each turn's result. Requests go one at a time, so that each is timed alone."""
        try:
            for position, dialogue in enumerate(dialogues, 1):
                conversation = Conversation(self.host, f"eval-{position}")
                grant = self.recorder.opt_in.once(conversation, via="eval")
                for turn, previous in with_previous(list(turns_of(dialogue))):
                    self.recorder.enqueuer.admit(grant, turn, "import", previous)
                    yield await self._result(grant, dialogue, turn, str(dialogue.id or position))
        finally:
            await self._workers.close()
            self.recorder.library.indexer.catch_up()

    async def _result(self, grant: Grant, dialogue: Dialogue, turn: Turn, name: str) -> Result:
        conversation, queue, number = grant.conversation, self.recorder.store.queue, int(turn.id)
        self.drafter.brief = self.drafter.made = None
        began = time.monotonic()
        await self._workers.settle(conversation)
        seconds = time.monotonic() - began
        is_stuck = queue.next(conversation, imports=True) is not None
        problem = next(iter(queue.drop_imports(conversation)), None)
        if is_stuck:
            raise Stopped(problem or Message("eval.interrupted"))
        attempts = audit.usage_of(self.recorder.library.vault, conversation, turn)
        draft, label = self.drafter.made, dialogue.label_of(number - 1)
        updates = dialogue.history[number - 1].updates
        is_right = False
        if draft and draft.decision.action == label:
            is_right = self._is_about(conversation, draft.decision.section_id, updates)
        return Result(
            dialogue=name,
            number=number,
            label=label,
            is_right=is_right,
            brief=self.drafter.brief,
            draft=draft,
            problem=problem,
            requests=len(attempts),
            usage=Usage(
                sum(usage.input_tokens for usage in attempts),
                sum(usage.output_tokens for usage in attempts),
            ),
            seconds=seconds,
        )

    def _is_about(self, conversation: Conversation, section_id: str, number: int | None) -> bool:
        """Whether a section holds the turn with this number. True if the number is None."""
        found = self.recorder.library.notes.open(conversation)
        section = found.note.section(section_id) if found else None
        sources = section.sources if section else []
        return number is None or any(source["number"] == number for source in sources)


class _Observed(Drafter):
    brief: TurnInput | None = None
    made: Draft | None = None

    async def draft(self, job: Job, brief: TurnInput, permit: TurnPermit) -> Draft:
        self.brief = brief
        self.made = await super().draft(job, brief, permit)
        return self.made
