"""What `status` reports: facts for programs, and lines for people."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import datetime

from study_note import __version__
from study_note.control.protocol import Answer
from study_note.errors import StudyNoteError, explain
from study_note.hosts.batches import MAX_RECORD_BYTES
from study_note.language import Text, count
from study_note.providers.contract import ProviderError
from study_note.recorder.core import Recorder
from study_note.state.queue import Backlog
from study_note.study.deck import Deck
from study_note.values import Conversation
from study_note.vault.copies import warning as copy_warning

NO_DAEMON = Text(
    "The daemon is not running, so nothing is recorded until you start it: study-note run",
    "守护进程没有运行，启动之前不会记录：study-note run",
)
_MOST_NAMED = 10
_NOTICE_SECONDS = 86400


@dataclass(frozen=True, slots=True, kw_only=True)
class _Standing:
    id: str
    on: bool
    since: str | None
    via: str | None
    topic: str | None
    note: str | None
    copies: list[str]
    waiting: int
    failed: int
    damaged_records: int
    problems: list[Text]

    def public(self) -> dict[str, object]:
        facts = {field.name: getattr(self, field.name) for field in fields(self)}
        return facts | {"problems": [problem.en for problem in self.problems]}


def report(recorder: Recorder, conversation: Conversation | None, *, running: bool) -> Answer:
    store, settings = recorder.store, recorder.settings
    backlogs = store.queue.backlogs()
    if conversation:
        concerned = [conversation]
    else:
        on = (grant.conversation for grant in store.consent.all("on"))
        told = store.memories.having("notice_at", above=recorder.clock.now() - _NOTICE_SECONDS)
        concerned = sorted({*on, *backlogs, *told}, key=str)
    standings = [
        _standing(recorder, each, backlogs.get(each, Backlog()), inspect=bool(conversation))
        for each in concerned
    ]
    waiting, failed = sum(s.waiting for s in standings), sum(s.failed for s in standings)
    route, spent = route_label(recorder, conversation), store.meter.on(recorder.clock.today())
    facts = (store.fact("notice"), store.fact("index_behind"))
    problems = [Text(*words) for words in facts if isinstance(words, list)]

    try:
        due, in_vault = _look_at_vault(recorder, besides=concerned)
    except (StudyNoteError, OSError) as error:
        due, problems = 0, [*problems, explain(error)]
    else:  # a conversation's host may upload the reply, so it is told of no other note
        problems += [] if conversation else in_vault
    problems = list({problem.en: problem for problem in problems}.values())

    limit = f"/{settings.daily_request_limit}" if settings.daily_request_limit else ""
    lines = [
        *([] if running else [NO_DAEMON]),
        *(_one(standings[0]) if conversation else _all(standings, running)),
        Text(f"Folder: {settings.notes_dir}", f"目录：{settings.notes_dir}"),
        Text(
            f"Turns: {waiting} waiting, {failed} failed", f"问答：{waiting} 轮等待，{failed} 轮失败"
        ),
        Text(f"Route: {route.en}", f"模型：{route.zh}"),
        Text(
            f"Today: {spent.requests}{limit} requests, "
            f"{spent.input_tokens:,} tokens in, {spent.output_tokens:,} out",
            f"今日：{spent.requests}{limit} 次请求，"
            f"输入 {spent.input_tokens:,}、输出 {spent.output_tokens:,} 个 token",
        ),
        Text(f"Review: {count(due, 'card')} due", f"复习：{due} 张卡片到期"),
        *_problems(problems, standings, named=not conversation),
    ]
    data = {
        "running": running,
        "pid": os.getpid() if running else None,
        "version": __version__,
        "notes_dir": str(settings.notes_dir),
        "route": route.en,
        "today": {**spent._asdict(), "limit": settings.daily_request_limit},
        "waiting": waiting,
        "failed": failed,
        "cards_due": due,
        "problems": [problem.en for problem in problems],
        "conversations": [standing.public() for standing in standings],
    }
    return Answer(lines, data=data)


def route_label(recorder: Recorder, conversation: Conversation | None) -> Text:
    if not conversation and not recorder.settings.provider:
        return Text("each host's own model and login", "各宿主自己的模型和登录")
    try:
        return recorder.routes.choose(conversation.host if conversation else "dsh").provider.label
    except ProviderError as error:
        return Text("none yet, so turns will wait.", "暂无，各轮会等待。") + error.text


def _look_at_vault(recorder: Recorder, besides: list[Conversation]) -> tuple[int, list[Text]]:
    """Count the due cards, and find the notes that have copies or cannot be read.

    A large vault is not searched for edits here; `review` does that.
    """
    root = recorder.vault.root
    recorder.vault.require()
    if not root.is_dir():
        return 0, []
    written = set(recorder.shelf.lately_written.copy())
    with Deck(recorder.places, recorder.settings, recorder.clock, suspect=written) as deck:
        problems = deck.cards.problems()
        catalogue = recorder.store.catalogue
        reported = {str(each) for each in besides if len(catalogue.paths_of(each)) > 1}
        for identity, (note, *copies) in deck.cards.copies().items():
            if identity not in reported:
                problems.append(copy_warning(f"{root}/{note}", [f"{root}/{c}" for c in copies]))
        return len(deck.due()), problems


def _standing(
    recorder: Recorder, conversation: Conversation, backlog: Backlog, *, inspect: bool
) -> _Standing:
    """Opening the note to `inspect` it is too slow to do for every conversation."""
    store, root = recorder.store, recorder.vault.root
    grant, memory = store.consent.get(conversation), store.memories[conversation]
    problems = [Text(*words) for words in (memory.notice, memory.log_problem) if words]
    problems += [backlog.problem] if backlog.problem else []
    note = memory.notes.get(str(root), "")
    if inspect and (grant or note or store.catalogue.paths_of(conversation)):
        try:
            recorder.survey.refresh()
            note = found.path if (found := recorder.shelf.open(conversation)) else ""
        except (StudyNoteError, OSError) as error:
            problems.append(explain(error))
    paths = store.catalogue.paths_of(conversation)
    note = paths[0] if paths and note not in paths else note
    copies = [f"{root}/{path}" for path in paths if path != note]
    if copies:
        problems.append(copy_warning(f"{root}/{note}", copies))
    if grant and memory.damaged:
        mib = MAX_RECORD_BYTES >> 20
        problems.append(
            Text(
                f"Passed over {count(memory.damaged, 'log record')}, damaged or over {mib} MiB.",
                f"已跳过 {memory.damaged} 条损坏或超过 {mib} MiB 的日志记录。",
            )
        )
    since = datetime.fromtimestamp(grant.since).astimezone() if grant else None
    return _Standing(
        id=str(conversation),
        on=bool(grant),
        since=since.isoformat(timespec="seconds") if since else None,
        via=grant.via if grant else None,
        topic=memory.topic or None,
        note=f"{root}/{note}" if note else None,
        copies=copies,
        waiting=backlog.waiting,
        failed=backlog.failed,
        damaged_records=memory.damaged,
        problems=list({problem.en: problem for problem in problems}.values()),
    )


def _one(standing: _Standing) -> Iterator[Text]:
    if standing.since:
        when, via = standing.since[:16].replace("T", " "), standing.via
        yield Text(
            f"Recording: on since {when}, through {via}", f"记录：开（{when} 起，经由 {via}）"
        )
    else:
        yield Text("Recording: off", "记录：关")
    topic, note = standing.topic, standing.note
    yield Text(f"Topic: {topic or 'chosen by the model'}", f"主题：{topic or '由模型选择'}")
    yield Text(f"Note: {note or 'none yet'}", f"笔记：{note or '暂无'}")


def _all(standings: list[_Standing], running: bool) -> Iterator[Text]:
    if running:
        yield Text(f"Daemon: running, pid {os.getpid()}", f"守护进程：运行中，pid {os.getpid()}")
    on = sorted((s for s in standings if s.on), key=lambda s: s.since or "", reverse=True)
    yield Text(f"Recording: {count(len(on), 'conversation')}", f"记录中：{len(on)} 个对话")
    for standing in on[:_MOST_NAMED]:
        name, when, via = standing.id, (standing.since or "")[:16].replace("T", " "), standing.via
        yield Text(f"  {name} since {when}, through {via}", f"  {name}（{when} 起，经由 {via}）")


def _problems(general: list[Text], standings: list[_Standing], *, named: bool) -> Iterator[Text]:
    yield from (Text("!", "! ") + problem for problem in general)
    said = {problem.en for problem in general}
    sufferers: dict[tuple[str, str], list[str]] = {}
    for standing in standings:
        for problem in (p for p in standing.problems if p.en not in said):
            sufferers.setdefault((problem.en, problem.zh), []).append(standing.id)
    for words, (first, *others) in sufferers.items():
        who = f" {first}{f' (+{len(others)})' if others else ''}:" if named else ""
        yield Text(f"!{who}", f"!{who} ") + Text(*words)
