"""What the daemon does now and then, besides recording."""

from __future__ import annotations

import asyncio
import math
import os
import re
from collections.abc import Callable
from pathlib import Path

from study_note.config.places import shown
from study_note.recorder.core import Recorder
from study_note.system import native
from study_note.system.logs import log_failure
from study_note.system.threads import in_thread
from study_note.text.language import of_locale
from study_note.text.messages import Message
from study_note.vault import audit

_ROUND_SECONDS = 30
_HOUR = 3600
_STUCK_SECONDS = 600
_STUCK = Message("notification.stuck")


async def maintain(recorder: Recorder) -> None:
    schedule: dict[Callable[[Recorder], None], float] = {
        _catch_index_up: 0,
        _raise_alarm: 0,
        _expire_audit_files: _HOUR,
        _survey_vault: _HOUR,
    }
    last_done = dict.fromkeys(schedule, -math.inf)
    while True:
        for chore, interval in schedule.items():
            if abs((now := recorder.clock.now()) - last_done[chore]) >= interval:
                last_done[chore] = now
                try:
                    await in_thread(chore, recorder)
                except Exception as error:
                    log_failure("chore_failed", error, chore=chore.__name__)
        await recorder.clock.pause(_ROUND_SECONDS, asyncio.Event())


def _catch_index_up(recorder: Recorder) -> None:
    if recorder.indexer.index_is_behind:
        recorder.indexer.write_index()


def _raise_alarm(recorder: Recorder) -> None:
    """Notify once per spell of trouble."""
    store, overdue = recorder.store, recorder.clock.now() - _STUCK_SECONDS
    backlogs = store.queue.backlogs().values()
    problems = [b.problem for b in backlogs if b.problem and (b.troubled_since or 0) <= overdue]
    already_told = store.fact("alarmed")
    store.set_fact("alarmed", bool(problems) or None)
    if problems and not already_told and recorder.settings.notifications:
        chosen = recorder.settings.language
        spoken = of_locale(os.environ.get("LANG", "")) if chosen == "auto" else chosen
        body = _impersonal(problems[0], recorder.vault.root).words(spoken)
        native.notify_desktop(_STUCK.words(spoken), shown(body))


def _impersonal(problem: Message, vault: Path) -> Message:
    """A note's name and a server's message may both quote the conversation."""

    def without_quotes(name: str, text: str) -> str:
        if name in ("detail", "said"):
            return "…"
        return re.sub(rf"(?i){re.escape(str(vault))}/.*\.md", lambda _: f"{vault}/…", text)

    return problem.with_texts(without_quotes)


def _expire_audit_files(recorder: Recorder) -> None:
    days = recorder.settings.audit_retention_days
    if days and (old := audit.older_than(recorder.vault, recorder.clock.now() - days * 86400)):
        with recorder.vault.writing() as writer:
            for path in old:
                writer.remove(path)


def _survey_vault(recorder: Recorder) -> None:
    recorder.indexer.refresh(thorough=True)
