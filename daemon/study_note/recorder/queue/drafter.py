"""One attempt at a decision: the route, the daily limit, the audit file, the deadline."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from study_note.config.settings import Settings
from study_note.domain.provider import Provider, ProviderError, Suspended, Transient
from study_note.domain.values import Answerer, Decision, Draft, Reply, Request, Usage
from study_note.drafting.frame import Brief, Framing, frame
from study_note.drafting.prompt import system_prompt
from study_note.drafting.redaction import Redactor
from study_note.models.routes import Route, Routes
from study_note.state.consent import Grant
from study_note.state.queue import Job
from study_note.state.usage import DailyUsage
from study_note.system.clock import Clock
from study_note.system.threads import cancel, in_thread
from study_note.text import language
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message
from study_note.vault.disk.audit import AuditFile
from study_note.vault.disk.folder import Vault, Writer

Permit = Callable[[], Grant]  # raises `Withdrawn`

_SUSPENSION_SECONDS = 3600
_CONSENT_CHECK_SECONDS = 0.1


class LimitReached(StudyNoteError):
    pass


class _Ending(NamedTuple):
    outcome: str
    usage: Usage
    problem: Message | None


class Drafter:
    def __init__(
        self, settings: Settings, routes: Routes, vault: Vault, usage: DailyUsage, clock: Clock
    ) -> None:
        self.own_prompt = ""  # `eval` may try another
        self._settings, self._routes, self._vault = settings, routes, vault
        self._usage, self._clock = usage, clock
        self._redact = Redactor(settings.secret_patterns)
        self._suspended: dict[str, tuple[float, Message]] = {}

    def resume_routes(self) -> None:
        self._suspended.clear()

    def room_for_imports(self) -> float:
        limit, spent = self._limit_for("import"), self._usage.on(self._clock.today())
        return math.inf if limit is None else max(limit - spent.requests, 0)

    def limit_of_imports(self) -> Message:
        """Say why an import makes no more requests today."""
        return Message("limit.reached_by_import", limit=self._settings.daily_request_limit)

    async def draft(self, job: Job, brief: Brief, permit: Permit) -> Draft:
        # An idle daemon goes without these.
        from study_note.drafting import decision
        from study_note.drafting.grounding import grounded

        turn, endpoint = job.turn, (await in_thread(permit)).endpoint
        route = self._routes.choose(job.conversation.host, Answerer.of(turn, endpoint))
        since, reason = self._suspended.get(route.name, (0, None))
        if reason and abs(self._clock.now() - since) < _SUSPENSION_SECONDS:
            raise Suspended(reason)
        framed = await in_thread(frame, brief, self._framing(route), self._redact)

        def read(reply: Reply) -> Decision:
            return decision.parse(
                reply.text,
                section_ids=[section.id for section in brief.sections],
                may_skip=not brief.must_keep,
                source=framed.request.user,
                redact=self._redact,
            )

        await route.provider.prepare()
        if route.provider.sends_text:
            decided = await self._ask(job, route, framed.request, read, permit)
            if not framed.additions:
                decided = decision.as_a_strict_record(decided)
            decided = await in_thread(grounded, decided, brief, framed.seen)
        else:
            decided = await in_thread(read, await route.provider.complete(framed.request))
        chosen = self._settings.language
        return Draft(
            decided,
            language=language.detect(turn.question, turn.answer) if chosen == "auto" else chosen,
            seen=framed.seen,
            cut=framed.cut,
            extracted=not route.provider.sends_text,
        )

    async def _ask(
        self,
        job: Job,
        route: Route,
        request: Request,
        read: Callable[[Reply], Decision],
        permit: Permit,
    ) -> Decision:
        day = self._clock.today()
        audit = AuditFile(job.conversation, job.turn, route.provider.describe(request), request)
        await in_thread(self._reserve, day, job.origin)
        sent, usage, outcome, problem = False, Usage(), "cancelled", None
        try:
            async with asyncio.timeout(self._settings.timeout_ms / 1000):
                await in_thread(self._in_vault, audit.write, permit)
                await in_thread(permit)
                sent = True
                reply = await _while_permitted(route.provider, request, permit)
            usage, outcome = reply.usage, "invalid"
            decided = await in_thread(read, reply)
            outcome = decided.action
            return decided
        except TimeoutError:
            outcome, limit = "timeout", self._settings.timeout_ms
            raise Transient("request.timeout", limit=limit) from None
        except ProviderError as error:
            # A server's message may echo a key.
            error.message = error.message.with_texts(lambda _, text: self._redact(text))
            sent, usage = error.was_sent, error.usage
            outcome, problem = f"error: {error}", error.message
            if isinstance(error, Suspended):
                self._suspended[route.name] = self._clock.now(), error.message
            raise
        finally:
            ending = _Ending(outcome, usage, problem) if sent else None
            await in_thread(self._account, day, audit, permit, ending)

    def _limit_for(self, origin: str) -> int | None:
        """An import leaves a fifth of the day's requests for live turns."""
        limit = self._settings.daily_request_limit
        if not limit:
            return None
        return limit * 4 // 5 if origin == "import" else limit

    def _reserve(self, day: date, origin: str) -> None:
        if self._usage.reserve(day, self._limit_for(origin)):
            return
        limit = self._settings.daily_request_limit
        if origin == "import":
            raise LimitReached(self.limit_of_imports())
        raise LimitReached("limit.reached", limit=limit)

    def _account(self, day: date, audit: AuditFile, permit: Permit, ending: _Ending | None) -> None:
        """With no ending, nothing was sent. A failure here must not waste a paid reply."""
        with suppress(Exception):
            if ending is None:
                self._usage.refund(day)
            elif ending.usage != Usage():
                self._usage.count_tokens(day, ending.usage)
        with suppress(StudyNoteError, OSError):
            if ending is None:
                self._in_vault(audit.withdraw, permit)
            else:
                self._in_vault(lambda writer: audit.conclude(writer, *ending), permit)

    def _in_vault(self, change: Callable[[Writer], None], permit: Permit) -> None:
        with self._vault.writing(permit) as writer:
            change(writer)

    def _framing(self, route: Route) -> Framing:
        additions, new_topics = self._settings.additions, self._settings.create_topics
        return Framing(
            prompt=self.own_prompt or system_prompt(additions=additions, new_topics=new_topics),
            additions=additions,
            new_topics=new_topics,
            input_bytes=route.max_input_bytes,
            output_bytes=self._settings.max_output_bytes,
            output_tokens=self._settings.max_output_tokens,
            full_sections=self._settings.recent_sections,
            message_chars=self._settings.max_message_chars,
        )


async def _while_permitted(provider: Provider, request: Request, permit: Permit) -> Reply:
    """An `off` that never reached this process still stops its request."""
    call = asyncio.create_task(provider.complete(request))
    try:
        while not (await asyncio.wait([call], timeout=_CONSENT_CHECK_SECONDS))[0]:
            await in_thread(permit)
        return call.result()
    finally:
        await cancel([call])
