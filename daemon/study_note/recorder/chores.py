"""What the daemon does now and then, besides recording."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable

from study_note.logs import log_failure
from study_note.recorder.core import Recorder
from study_note.threads import in_thread
from study_note.vault import audit

_ROUND_SECONDS = 15
_HOUR = 3600


async def keep_house(recorder: Recorder) -> None:
    schedule: dict[Callable[[Recorder], None], float] = {
        _catch_index_up: 0,
        _expire_audit_files: _HOUR,
        _survey_vault: _HOUR,
    }
    last_done = dict.fromkeys(schedule, -math.inf)
    while True:
        for chore, interval in schedule.items():
            if (now := recorder.clock.now()) - last_done[chore] >= interval:
                last_done[chore] = now
                try:
                    await in_thread(chore, recorder)
                except Exception as error:
                    log_failure("chore_failed", error, chore=chore.__name__)
        await recorder.clock.pause(_ROUND_SECONDS, asyncio.Event())


def _catch_index_up(recorder: Recorder) -> None:
    if recorder.survey.index_is_behind:
        recorder.survey.write_index()


def _expire_audit_files(recorder: Recorder) -> None:
    days = recorder.settings.audit_retention_days
    if days and (old := audit.older_than(recorder.vault, recorder.clock.now() - days * 86400)):
        with recorder.vault.writing() as writer:
            for path in old:
                writer.remove(path)


def _survey_vault(recorder: Recorder) -> None:
    recorder.survey.refresh(thorough=True)
