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

from study_note import language
from study_note.control import PATIENCE_SECONDS
from study_note.control.protocol import Answer, Command, reply
from study_note.errors import StudyNoteError, UsageError, explain
from study_note.hosts.contract import QUIET_SECONDS
from study_note.language import Text, count
from study_note.logs import log_failure
from study_note.places import shown
from study_note.recorder import status
from study_note.recorder.core import Recorder
from study_note.recorder.optin import NO_TURN, OptIn
from study_note.state.queue import Backlog
from study_note.threads import in_thread
from study_note.values import Conversation

MAX_LAST = 1000
_MOMENT = 1.0  # how long a conversation is kept waiting for a log to be read
_TAKE_AN_ARGUMENT = ("on", "topic", "last")
_WARNING = Text("!", "! ")
_USAGE = Text(
    "Usage: /note on [topic] | off | status | sync | topic NAME | last [N] | undo | new | reindex",
    "用法：/note on [主题] | off | status | sync | topic 名称 | last [N] | undo | new | reindex",
)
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
    """`stir` tells the daemon's watcher about a conversation. Without it, no daemon runs."""

    def __init__(self, recorder: Recorder, stir: Callable[[Conversation], None] | None) -> None:
        self._recorder, self._store, self._stir = recorder, recorder.store, stir
        self._opt_in = OptIn(recorder)
        self._switching: dict[Conversation, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._on_sent_at: dict[Conversation, float] = {}
        self._off_sent_at: dict[Conversation, float] = {}
        self._unfinished: set[asyncio.Task[Any]] = set()

    async def obey(self, command: Command, warnings: tuple[Text, ...] = ()) -> dict[str, Any]:
        try:
            answer = await self._dispatch(command)
        except Exception as error:
            if not isinstance(error, StudyNoteError):
                log_failure("command_failed", error, command=command.command[:20])
            kind = "usage" if isinstance(error, UsageError) else "failed"
            answer = Answer([explain(error)], ok=False, data={"error": kind})
        if "problems" in answer.data:
            answer.data["problems"] += [warning.en for warning in warnings]
        spoken = await in_thread(self._language, command)
        lines = [*answer.lines, *(_WARNING + warning for warning in warnings)]
        text = shown("\n".join(line[spoken] for line in lines))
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
            raise UsageError.saying(_USAGE)
        if word == "status":
            return await self._status(conversation)
        if word == "reindex":
            return await self._reindex(command)
        if word not in handlers:
            raise UsageError.saying(_USAGE)
        if not conversation:
            raise UsageError(
                "Name the conversation with --session HOST:ID or --log PATH.",
                "请用 --session 宿主:ID 或 --log 路径 指定对话。",
            )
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
        folder = self._recorder.vault.root / self._store.memories[conversation].topic
        lines = [
            Text(f"Recording is on. Notes go to {folder}.", f"记录已开启。笔记保存到 {folder}。"),
            Text(f"Written by: {route.en}", f"撰写模型：{route.zh}"),
            Text("A fork or a cleared conversation starts off.", "分叉或清空后的对话默认不记录。"),
        ]
        if grant.blank:
            lines.append(
                Text(
                    "Ask something within ten minutes, or this lapses.",
                    "请在十分钟内提问，否则本次开启会失效。",
                )
            )
        return Answer(lines + troubles + ([] if self._stir else [status.NO_DAEMON]))

    async def _off(self, conversation: Conversation, command: Command) -> Answer:
        await self._switch_off(conversation, command)
        notice = self._store.memories[conversation].notice
        lines = [Text("Recording is off.", "记录已关闭。"), *([Text(*notice)] if notice else [])]
        return Answer(lines, data={"confirmed": True})

    async def _status(self, conversation: Conversation | None) -> Answer:
        if conversation:
            await self._for_a_moment(self._recorder.read(conversation))
            self._watch(conversation)
        running = self._stir is not None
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
            raise StudyNoteError(
                "Recording is off. Type /note on to start, or /note last to keep the last answer.",
                "记录未开启。输入 /note on 开始记录，或用 /note last 补记上一个回答。",
            )
        await (hurry() if command.wait else self._for_a_moment(hurry()))
        return await self._outcome(conversation, command)

    async def _last(self, conversation: Conversation, command: Command) -> Answer:
        typed, recorder = command.argument.strip() or "1", self._recorder
        if not (typed.isdecimal() and len(typed) < 9 and 1 <= int(typed) <= MAX_LAST):
            raise UsageError(
                f"Write /note last N, with N from 1 to {MAX_LAST}.",
                f"请写成 /note last N，N 为 1 到 {MAX_LAST}。",
            )
        async with self._switching[conversation]:
            await self._catch_up(conversation)
            self._claim(conversation, command)
            endpoint = await self._endpoint(conversation, command)
            await in_thread(self._opt_in.last, conversation, command, endpoint, int(typed))
        recorder.drafter.resume_routes()
        recorder.intake.taken.pop(conversation, None)
        if not command.wait:
            await self._for_a_moment(recorder.read(conversation))
        elif await recorder.read(conversation):
            await recorder.clock.pause(QUIET_SECONDS, asyncio.Event())
            await recorder.read(conversation)
        self._watch(conversation)
        backlog = await self._backlog(conversation)
        data = {"waiting": backlog.waiting, "failed": backlog.failed}
        if (taken := recorder.intake.taken.get(conversation)) and not taken.found:
            return Answer([NO_TURN], ok=False, data=data)
        if taken and not taken.queued:
            nothing = Text(
                "Nothing to add: the note has those turns, or they were only acknowledgements. "
                "A larger N reaches further back.",
                "没有可补记的内容：这些问答已在笔记中，或只是简单应答。N 更大可追溯更早的问答。",
            )
            return Answer([nothing], data=data)
        if taken is None and not self._store.memories[conversation].log_problem:
            later = Text("It will be recorded once the answer ends.", "回答结束后即会记录。")
            return Answer([later, *([] if self._stir else [status.NO_DAEMON])], data=data)
        return await self._outcome(conversation, command)

    async def _topic(self, conversation: Conversation, command: Command) -> Answer:
        if not command.argument.strip():
            raise UsageError("Name the topic: /note topic NAME", "请指定主题：/note topic 名称")
        topic = await in_thread(self._recorder.shelf.pin, conversation, command.argument)
        troubles = await self._update_index()
        return Answer([Text(f"Topic: {topic}", f"主题：{topic}"), *troubles], data={"topic": topic})

    async def _undo(self, conversation: Conversation, _: Command) -> Answer:
        await in_thread(self._recorder.shelf.undo, conversation)
        troubles = await self._update_index()
        return Answer([Text("The latest change was undone.", "已撤销最近一次改动。"), *troubles])

    async def _new(self, conversation: Conversation, command: Command) -> Answer:
        await in_thread(self._recorder.shelf.require_gone, conversation)
        await self._switch_off(conversation, command)
        await in_thread(self._recorder.shelf.let_go, conversation)
        troubles = await self._update_index()
        done = Text(
            "The old note is forgotten, and recording is off. Type /note on to start another.",
            "已忘记旧笔记，记录已关闭。输入 /note on 另起一份。",
        )
        return Answer([done, *troubles])

    async def _reindex(self, command: Command) -> Answer:
        work = in_thread(self._recorder.survey.write_index, thorough=True)
        notes = await (work if command.wait else self._for_a_moment(work))
        if notes is None:
            return Answer([Text("The index is being rebuilt.", "正在重建索引。")])
        await self._recorder.unstall()
        done = Text(f"The index lists {count(notes, 'note')}.", f"索引已更新，共 {notes} 份笔记。")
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
        if unreadable := self._store.memories[conversation].log_problem:
            return Answer([Text(*unreadable)], ok=False, data=data)
        if not waiting and not failed:
            done = Text("The note is up to date.", "笔记已是最新。")
            return Answer([done, *troubles], ok=not troubles, data=data)
        if not command.wait:
            busy = Text(f"Recording {count(waiting, 'turn')}.", f"正在记录 {waiting} 轮问答。")
            busy = busy + problem if problem else busy
            return Answer([busy, *([] if self._stir else [status.NO_DAEMON])], data=data)
        left = Text(f"{waiting} waiting, {failed} failed.", f"{waiting} 轮等待，{failed} 轮失败。")
        lines = [left + problem if problem else left]
        if not self._store.consent.get(conversation):
            lines.append(
                Text("While off, retry with /note last N.", "记录关闭时，请用 /note last N 重试。")
            )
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
            raise StudyNoteError("A later /note off won.", "之后的 /note off 已生效。")
        if time.time() - sent_at > PATIENCE_SECONDS:
            raise StudyNoteError("This command came too late. Repeat it.", "命令已过期，请重试。")
        self._on_sent_at[conversation] = sent_at

    async def _endpoint(self, conversation: Conversation, command: Command) -> str:
        """A terminal does not know dsh's endpoint, but with one dsh running there is no doubt."""
        known = command.endpoint or self._store.consent.endpoint_of(conversation)
        if known or command.host != "dsh":
            return known
        endpoints = await self._recorder.switchboard.endpoints()
        return endpoints[0] if len(endpoints) == 1 else ""

    async def _update_index(self) -> list[Text]:
        """Return a warning if that fails: the command itself has been carried out by then."""
        survey = self._recorder.survey
        if survey.index_is_behind:
            await in_thread(survey.try_to_write_index)
        return [_WARNING + problem] if (problem := survey.index_problem) else []

    def _vault_trouble(self) -> list[Text]:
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
        await asyncio.wait([task], timeout=_MOMENT if self._stir else None)
        return task.result() if task.done() else None

    def _watch(self, conversation: Conversation) -> None:
        if self._stir:
            self._stir(conversation)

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
