"""Asking DeepTutor for its capabilities, which differ between versions and plugins."""

from __future__ import annotations

import re
import time

from study_note.hosts.agents.deeptutor.output import json_in
from study_note.hosts.agents.deeptutor.program import DeepTutor
from study_note.text.errors import StudyNoteError

_FRESH_SECONDS = 300
_TABLE_ROW = re.compile(r"^[│|]\s*(\S+)\s*[│|]\s*capability\s*[│|]", re.M)


class Capabilities:
    def __init__(self) -> None:
        self._ready: dict[str, bool] = {}
        self._asked_at: float | None = None

    def of(self, tutor: DeepTutor) -> dict[str, bool]:
        """Map each capability to whether it is ready. The result is cached for five minutes."""
        if self._asked_at is None or time.monotonic() - self._asked_at > _FRESH_SECONDS:
            self._ready, self._asked_at = discover(tutor), time.monotonic()
        return self._ready


def discover(tutor: DeepTutor) -> dict[str, bool]:
    modules = tutor.run(["module", "list"])
    if modules.code:  # before 1.7 there are no modules, and every capability is in a table
        return dict.fromkeys(_TABLE_ROW.findall(tutor.run(["plugin", "list"]).output), True)
    try:
        listed = json_in(modules.output)
        return {name: bool(each["ready"]) for each in listed for name in each["capabilities"]}
    except (StudyNoteError, KeyError, TypeError):
        return {}  # any name is then passed on, and `doctor` reports this
