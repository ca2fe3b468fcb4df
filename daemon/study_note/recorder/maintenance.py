"""What the daemon does now and then, besides recording."""

from __future__ import annotations

import asyncio
import math
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from study_note.catalogue.files import Catalogue
from study_note.config import language
from study_note.config.settings import Settings
from study_note.notes.indexer import Indexer
from study_note.state.store import Store
from study_note.system import native
from study_note.system.clock import Clock
from study_note.system.logs import log_failure
from study_note.system.threads import in_thread
from study_note.text.display import shown
from study_note.text.messages import Message

_ROUND_SECONDS = 30
_HOUR = 3600
_MODEL_SECONDS = 600  # the longest that an embedding model stays loaded
_STUCK_SECONDS = 600
_STUCK = Message("notification.stuck")


async def maintain(
    settings: Settings,
    store: Store,
    catalogue: Catalogue,
    clock: Clock,
    tidy_up: Callable[[], None],
) -> None:
    indexer = Indexer(catalogue, store)
    tasks: list[tuple[Callable[[], object], float]] = [
        (indexer.catch_up, 0),
        (partial(_raise_alarm, settings, store, clock), 0),
        (tidy_up, _HOUR),
        (indexer.follow_edits, _HOUR),
        (indexer.link_waiting, 0),
        (partial(setattr, catalogue, "encoder", None), _MODEL_SECONDS),
        (native.release_free_memory, 0),
    ]
    last_done: dict[object, float] = {}
    while True:
        for task, interval in tasks:
            if abs(clock.now() - last_done.get(task, -math.inf)) >= interval:
                last_done[task] = clock.now()
                try:
                    await in_thread(task)
                except Exception as error:
                    log_failure("task_failed", error)
        await clock.pause(_ROUND_SECONDS, asyncio.Event())


def _raise_alarm(settings: Settings, store: Store, clock: Clock) -> None:
    """Show one desktop notification when turns have been stuck for ten minutes."""
    overdue = clock.now() - _STUCK_SECONDS
    backlogs = store.queue.backlogs().values()
    problems = [b.problem for b in backlogs if b.problem and (b.troubled_since or 0) <= overdue]
    already_told = store.fact("alarmed")
    store.set_fact("alarmed", bool(problems) or None)
    if problems and not already_told and settings.notifications:
        spoken = language.chosen()
        body = _impersonal(problems[0], settings.notes_dir).words(spoken)
        native.notify_desktop(_STUCK.words(spoken), shown(body))


def _impersonal(problem: Message, vault: Path) -> Message:
    """Remove note names and server text from a problem, since they may quote the conversation."""

    def without_quotes(name: str, text: str) -> str:
        if name in ("detail", "said"):
            return "…"
        return re.sub(rf"(?i){re.escape(str(vault))}[/\\].*\.md", lambda _: f"{vault}/…", text)

    return problem.with_texts(without_quotes)
