"""The `/note` commands. A conversation, a terminal and a script all end up here."""

from __future__ import annotations

import asyncio
import math
import re
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from study_note.config.places import shown
from study_note.control import PATIENCE_SECONDS
from study_note.control.protocol import Answer, Command, reply
from study_note.domain.values import Conversation
from study_note.hosts.contract import QUIET_SECONDS
from study_note.recorder import status
from study_note.recorder.core import Recorder
from study_note.recorder.optin import NO_TURN, OptIn
from study_note.state.queue import Backlog
from study_note.system.logs import log_failure
from study_note.system.threads import in_thread
from study_note.text import language
from study_note.text.errors import StudyNoteError, UsageError, explain
from study_note.text.messages import Message

MAX_LAST = 1000
_MOMENT = 1.0  # how long a conversation is kept waiting for a log to be read
_TAKE_AN_ARGUMENT = ("on", "topic", "last")
_WARNING = Message("warning")
_USAGE = Message("command.usage")
_COMMAND_IN_A_REPLY = re.compile(
    r"(?<![^\s：，。；（])/note(?= (?:on|off|status|sync|topic|last|undo|new|reindex)\b)"
)
_SPELLINGS = {
    "terminal": "study-note",
    "python": "study-note",
    "codex": "!study-note",
    "codex-hook": "note",
}


class Commands:
    """`notice` tells the daemon's watcher about a conversation. Without it, no daemon runs."""

    def __init__(self, recorder: Recorder, notice: Callable[[Conversation], None] | None) -> None:
        self._recorder, self._store, self._notice = recorder, recorder.store, notice
        self._opt_in = OptIn(recorder)
        self._switching: dict[Conversation, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._on_sent_at: dict[Conversation, float] = {}
        self._off_sent_at: dict[Conversation, float] = {}
        self._unfinished: set[asyncio.Task[Any]] = set()

    async def obey(self, command: Command, warnings: tuple[Message, ...] = ()) -> dict[str, Any]:
        try:
            answer = await self._dispatch(command)
        except Exception as error:
            if not isinstance(error, StudyNoteError):
                log_failure("command_failed", error, command=command.command[:20])
            kind = "usage" if isinstance(error, UsageError) else "failed"
            answer = Answer([explain(error)], ok=False, data={"error": kind})
        if "problems" in answer.data:
            answer.data["problems"] += [str(warning) for warning in warnings]
        spoken = await in_thread(self._language, command)
        lines = [*answer.lines, *(_WARNING + warning for warning in warnings)]
        text = shown("\n".join(line.words(spoken) for line in lines))
        text = _COMMAND_IN_A_REPLY.sub(_SPELLINGS.get(command.via, "/note"), text)
        return reply(answer.ok, text, answer.data)

    async def _dispatch(self, command: Command) -> Answer:
        word, conversation = command.command.lower() or "status", command.conversation
        handlers: dict[str, Callable[[Conversation, Command], Awaitable[Answer]]] = {
            "on": self._on,
            "off": self._off,
            "sync": self._sync,
            "topic": self._topic,
            "last": self._last,
            "undo": self._undo,
            "new": self._new,
        }
        if conversation:
            self._recorder.hosts[conversation.host]  # refuses an unknown one
        if word == "_routes":
            return await self._check_routes(command.argument.split())
        if word == "help":
            return Answer([_USAGE])
        # Words after `off` never stop it from working.
        if command.argument.strip() and word not in (*_TAKE_AN_ARGUMENT, "off"):
            raise UsageError(_USAGE)
        if word == "status":
            return await self._status(conversation)
        if word == "reindex":
            return await self._reindex(command)
        if word not in handlers:
            raise UsageError(_USAGE)
        if not conversation:
            raise UsageError("conversation.not_named")
        return await handlers[word](conversation, command)

    async def _on(self, conversation: Conversation, command: Command) -> Answer:
        async with self._switching[conversation]:
            await self._catch_up(conversation)
            self._claim(conversation, command)
            endpoint = await self._endpoint(conversation, command)
            grant = await in_thread(self._opt_in.on, conversation, command, endpoint)
        troubles = await self._update_index() or await in_thread(self._vault_trouble)
        await self._recorder.unstall()
        self._watch(conversation)
        route = status.route_label(self._recorder, conversation)
        folder = self._recorder.vault.root / self._store.conversations[conversation].topic
        lines = [
            Message("on.done", folder=folder),
            Message("on.written_by", route=route),
            Message("on.forks_start_off"),
        ]
        if grant.blank:
            lines.append(Message("on.lapses"))
        return Answer(lines + troubles + ([] if self._notice else [status.NO_DAEMON]))

    async def _off(self, conversation: Conversation, command: Command) -> Answer:
        await self._switch_off(conversation, command)
        notice = self._store.conversations[conversation].notice
        lines = [Message("off.done"), *([notice] if notice else [])]
        return Answer(lines, data={"confirmed": True})

    async def _status(self, conversation: Conversation | None) -> Answer:
        if conversation:
            await self._for_a_moment(self._recorder.read(conversation))
            self._watch(conversation)
        running = self._notice is not None
        return await in_thread(status.report, self._recorder, conversation, running=running)

    async def _sync(self, conversation: Conversation, command: Command) -> Answer:
        async def hurry() -> None:
            await self._recorder.read(conversation, hurry=True)
            self._recorder.drafter.resume_routes()
            await in_thread(self._store.queue.retry_now, conversation)
            await self._recorder.unstall()
            self._watch(conversation)

        await self._catch_up(conversation)
        if not self._store.consent.get(conversation):
            raise StudyNoteError("sync.is_off")
        await (hurry() if command.wait else self._for_a_moment(hurry()))
        return await self._outcome(conversation, command)

    async def _last(self, conversation: Conversation, command: Command) -> Answer:
        typed, recorder = command.argument.strip() or "1", self._recorder
        if not (typed.isdecimal() and len(typed) < 9 and 1 <= int(typed) <= MAX_LAST):
            raise UsageError("last.bad_number", max_last=MAX_LAST)
        async with self._switching[conversation]:
            await self._catch_up(conversation)
            self._claim(conversation, command)
            endpoint = await self._endpoint(conversation, command)
            await in_thread(self._opt_in.last, conversation, command, endpoint, int(typed))
        recorder.drafter.resume_routes()
        recorder.reader.taken.pop(conversation, None)
        if not command.wait:
            await self._for_a_moment(recorder.read(conversation))
        elif await recorder.read(conversation):
            await recorder.clock.pause(QUIET_SECONDS, asyncio.Event())
            await recorder.read(conversation)
        self._watch(conversation)
        backlog = await self._backlog(conversation)
        data = {"waiting": backlog.waiting, "failed": backlog.failed}
        if (taken := recorder.reader.taken.get(conversation)) and not taken.found:
            return Answer([NO_TURN], ok=False, data=data)
        if taken and not taken.queued:
            nothing = Message("last.nothing_to_add")
            return Answer([nothing], data=data)
        if taken is None and not self._store.conversations[conversation].log_problem:
            later = Message("last.when_answered")
            return Answer([later, *([] if self._notice else [status.NO_DAEMON])], data=data)
        return await self._outcome(conversation, command)

    async def _topic(self, conversation: Conversation, command: Command) -> Answer:
        if not command.argument.strip():
            raise UsageError("topic.not_named")
        topic = await in_thread(self._recorder.notes.pin, conversation, command.argument)
        troubles = await self._update_index()
        return Answer([Message("topic.done", topic=topic), *troubles], data={"topic": topic})

    async def _undo(self, conversation: Conversation, _: Command) -> Answer:
        await in_thread(self._recorder.notes.undo, conversation)
        troubles = await self._update_index()
        return Answer([Message("undo.done"), *troubles])

    async def _new(self, conversation: Conversation, command: Command) -> Answer:
        await in_thread(self._recorder.notes.require_gone, conversation)
        await self._switch_off(conversation, command)
        await in_thread(self._recorder.notes.let_go, conversation)
        troubles = await self._update_index()
        done = Message("new.done")
        return Answer([done, *troubles])

    async def _reindex(self, command: Command) -> Answer:
        work = in_thread(self._recorder.indexer.write_index, thorough=True)
        notes = await (work if command.wait else self._for_a_moment(work))
        if notes is None:
            return Answer([Message("reindex.under_way")])
        await self._recorder.unstall()
        done = Message("reindex.done", notes=notes)
        return Answer([done], data={"notes": notes})

    async def _check_routes(self, hosts: list[str]) -> Answer:
        checks = (self._recorder.routes.check(host, PATIENCE_SECONDS - 2) for host in hosts)
        return Answer([], data=dict(zip(hosts, await asyncio.gather(*checks), strict=True)))

    async def _outcome(self, conversation: Conversation, command: Command) -> Answer:
        """Report on the queue: once it is worked, unless the caller is a conversation."""
        if command.wait:
            await self._recorder.workers.settle(conversation)
        troubles = await self._update_index()
        waiting, failed, problem, _ = await self._backlog(conversation)
        data = {"waiting": waiting, "failed": failed}
        if unreadable := self._store.conversations[conversation].log_problem:
            return Answer([unreadable], ok=False, data=data)
        if not waiting and not failed:
            done = Message("sync.up_to_date")
            return Answer([done, *troubles], ok=not troubles, data=data)
        if not command.wait:
            busy = Message("sync.under_way", waiting=waiting)
            busy = busy + problem if problem else busy
            return Answer([busy, *([] if self._notice else [status.NO_DAEMON])], data=data)
        left = Message("sync.left", waiting=waiting, failed=failed)
        lines = [left + problem if problem else left]
        if not self._store.consent.get(conversation):
            lines.append(Message("sync.retry_with_last"))
        return Answer(lines, ok=False, data=data)

    async def _backlog(self, conversation: Conversation) -> Backlog:
        return (await in_thread(self._store.queue.backlogs)).get(conversation, Backlog())

    async def _switch_off(self, conversation: Conversation, command: Command) -> None:
        sent_at = self._off_sent_at[conversation] = command.sent_at or time.time()
        async with self._switching[conversation]:
            if sent_at < _if_past(self._on_sent_at.get(conversation)):
                return
            await in_thread(self._store.consent.switch_off, conversation)
            await self._recorder.workers.stop(conversation)
            await in_thread(self._opt_in.note_log, conversation, command)
            await self._recorder.read(conversation)
        self._watch(conversation)

    async def _catch_up(self, conversation: Conversation) -> None:
        """Settle an `off` that the daemon missed, or a lapse, before acting on the switch."""
        grant = self._store.consent.get(conversation)
        if not grant or grant.blank:
            await self._recorder.read(conversation)

    def _claim(self, conversation: Conversation, command: Command) -> None:
        """Of `on` and `off`, the one sent later wins: a frozen daemon meets them in any order."""
        sent_at = command.sent_at or time.time()
        if sent_at <= _if_past(self._off_sent_at.get(conversation)):
            raise StudyNoteError("command.later_off_won")
        if time.time() - sent_at > PATIENCE_SECONDS:
            raise StudyNoteError("command.too_late")
        self._on_sent_at[conversation] = sent_at

    async def _endpoint(self, conversation: Conversation, command: Command) -> str:
        """A terminal does not know dsh's endpoint, but with one dsh running there is no doubt."""
        known = command.endpoint or self._store.consent.endpoint_of(conversation)
        if known or command.host != "dsh":
            return known
        endpoints = await self._recorder.relays.endpoints()
        return endpoints[0] if len(endpoints) == 1 else ""

    async def _update_index(self) -> list[Message]:
        """Return a warning if that fails: the command itself has been carried out by then."""
        indexer = self._recorder.indexer
        if indexer.index_is_behind:
            await in_thread(indexer.try_to_write_index)
        return [_WARNING + problem] if (problem := indexer.index_problem) else []

    def _vault_trouble(self) -> list[Message]:
        try:
            self._recorder.vault.require()
        except (StudyNoteError, OSError) as error:
            return [_WARNING + explain(error)]
        return []

    async def _for_a_moment(self, work: Awaitable[Any]) -> Any:
        """Return the result if it comes at once; otherwise let the work go on, and return None."""
        task = asyncio.ensure_future(work)
        self._unfinished.add(task)
        task.add_done_callback(self._unfinished.discard)
        await asyncio.wait([task], timeout=_MOMENT if self._notice else None)
        return task.result() if task.done() else None

    def _watch(self, conversation: Conversation) -> None:
        if self._notice:
            self._notice(conversation)

    def _language(self, command: Command) -> str:
        if (chosen := self._recorder.settings.language) != "auto":
            return chosen
        with suppress(Exception):  # a reply in the wrong language is better than none
            if known := self._opt_in.language_of(command):
                return known
        typed_chinese = language.detect(command.argument) == "zh"
        return "zh" if typed_chinese else language.of_locale(command.locale)


def _if_past(moment: float | None) -> float:
    """A moment that lies ahead was noted before the clock was set back, and orders nothing."""
    return moment if moment and moment <= time.time() else -math.inf
