"""What `status` reports: facts for programs, and lines for people."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import datetime

from study_note import __version__
from study_note.control.protocol import Answer
from study_note.domain.provider import ProviderError
from study_note.domain.values import Conversation
from study_note.hosts.batches import MAX_RECORD_BYTES
from study_note.recorder.core import Recorder
from study_note.state.queue import Backlog
from study_note.study.deck import Deck
from study_note.text.errors import StudyNoteError, explain
from study_note.text.messages import Message
from study_note.vault.copies import warning as copy_warning

NO_DAEMON = Message("status.no_daemon")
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
    problems: list[Message]

    def public(self) -> dict[str, object]:
        facts = {field.name: getattr(self, field.name) for field in fields(self)}
        return facts | {"problems": [str(problem) for problem in self.problems]}


def report(recorder: Recorder, conversation: Conversation | None, *, running: bool) -> Answer:
    store, settings = recorder.store, recorder.settings
    backlogs = store.queue.backlogs()
    if conversation:
        concerned = [conversation]
    else:
        on = (grant.conversation for grant in store.consent.all("on"))
        told = store.conversations.having("notice_at", above=recorder.clock.now() - _NOTICE_SECONDS)
        concerned = sorted({*on, *backlogs, *told}, key=str)
    standings = [
        _standing(recorder, each, backlogs.get(each, Backlog()), inspect=bool(conversation))
        for each in concerned
    ]
    waiting, failed = sum(s.waiting for s in standings), sum(s.failed for s in standings)
    route, spent = route_label(recorder, conversation), store.usage.on(recorder.clock.today())
    problems = list(filter(None, map(store.message, ("notice", "index_behind"))))

    try:
        due, in_vault = _look_at_vault(recorder, besides=concerned)
    except (StudyNoteError, OSError) as error:
        due, problems = 0, [*problems, explain(error)]
    else:  # a conversation's host may upload the reply, so it is told of no other note
        problems += [] if conversation else in_vault
    problems = list({str(problem): problem for problem in problems}.values())

    limit = f"/{settings.daily_request_limit}" if settings.daily_request_limit else ""
    lines = [
        *([] if running else [NO_DAEMON]),
        *(_one(standings[0]) if conversation else _all(standings, running)),
        Message("status.folder", notes_dir=settings.notes_dir),
        Message("status.turns", waiting=waiting, failed=failed),
        Message("status.route", route=route),
        Message(
            "status.today",
            requests=spent.requests,
            limit=limit,
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
        ),
        Message("status.review", due=due),
        *_problems(problems, standings, named=not conversation),
    ]
    data = {
        "running": running,
        "pid": os.getpid() if running else None,
        "version": __version__,
        "notes_dir": str(settings.notes_dir),
        "route": str(route),
        "today": {**spent._asdict(), "limit": settings.daily_request_limit},
        "waiting": waiting,
        "failed": failed,
        "cards_due": due,
        "problems": [str(problem) for problem in problems],
        "conversations": [standing.public() for standing in standings],
    }
    return Answer(lines, data=data)


def route_label(recorder: Recorder, conversation: Conversation | None) -> Message:
    if not conversation and not recorder.settings.provider:
        return Message("route.each_hosts_own")
    try:
        return recorder.routes.choose(conversation.host if conversation else "dsh").provider.label
    except ProviderError as error:
        return Message("route.none") + error.message


def _look_at_vault(recorder: Recorder, besides: list[Conversation]) -> tuple[int, list[Message]]:
    """Count the due cards, and find the notes that have copies or cannot be read.

    A large vault is not searched for edits here; `review` does that.
    """
    root = recorder.vault.root
    recorder.vault.require()
    if not root.is_dir():
        return 0, []
    written = set(recorder.notes.lately_written.copy())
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
    grant, state = store.consent.get(conversation), store.conversations[conversation]
    problems = [words for words in (state.notice, state.log_problem) if words]
    problems += [backlog.problem] if backlog.problem else []
    note = state.notes.get(str(root), "")
    if inspect and (grant or note or store.catalogue.paths_of(conversation)):
        try:
            recorder.indexer.refresh()
            note = found.path if (found := recorder.notes.open(conversation)) else ""
        except (StudyNoteError, OSError) as error:
            problems.append(explain(error))
    paths = store.catalogue.paths_of(conversation)
    note = paths[0] if paths and note not in paths else note
    copies = [f"{root}/{path}" for path in paths if path != note]
    if copies:
        problems.append(copy_warning(f"{root}/{note}", copies))
    if grant and state.damaged:
        mib = MAX_RECORD_BYTES >> 20
        problems.append(Message("log.damaged_records", damaged=state.damaged, mib=mib))
    since = datetime.fromtimestamp(grant.since).astimezone() if grant else None
    return _Standing(
        id=str(conversation),
        on=bool(grant),
        since=since.isoformat(timespec="seconds") if since else None,
        via=grant.via if grant else None,
        topic=state.topic or None,
        note=f"{root}/{note}" if note else None,
        copies=copies,
        waiting=backlog.waiting,
        failed=backlog.failed,
        damaged_records=state.damaged,
        problems=list({str(problem): problem for problem in problems}.values()),
    )


def _one(standing: _Standing) -> Iterator[Message]:
    if standing.since:
        when, via = standing.since[:16].replace("T", " "), standing.via
        yield Message("status.on", when=when, via=via)
    else:
        yield Message("status.off")
    topic, note = standing.topic, standing.note
    yield Message("status.topic", topic=topic or Message("status.topic_by_model"))
    yield Message("status.note", note=note or Message("status.no_note"))


def _all(standings: list[_Standing], running: bool) -> Iterator[Message]:
    if running:
        yield Message("status.daemon", pid=os.getpid())
    on = sorted((s for s in standings if s.on), key=lambda s: s.since or "", reverse=True)
    yield Message("status.recording", on=len(on))
    for standing in on[:_MOST_NAMED]:
        name, when, via = standing.id, (standing.since or "")[:16].replace("T", " "), standing.via
        yield Message("status.conversation", name=name, when=when, via=via)


def _problems(
    general: list[Message], standings: list[_Standing], *, named: bool
) -> Iterator[Message]:
    yield from (Message("warning") + problem for problem in general)
    said = {str(problem) for problem in general}
    sufferers: dict[Message, list[str]] = {}
    for standing in standings:
        for problem in (p for p in standing.problems if str(p) not in said):
            sufferers.setdefault(problem, []).append(standing.id)
    for words, (first, *others) in sufferers.items():
        who = f" {first}{f' (+{len(others)})' if others else ''}:" if named else ""
        yield Message("warning.about", who=who) + words
