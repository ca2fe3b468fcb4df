"""The lines that several answers end with."""

from __future__ import annotations

from study_note.app.resources import Recorder
from study_note.text.messages import Message


def warned_of(problem: Message | None) -> list[Message]:
    return [Message("warning") + problem] if problem else []


def unless_running(recorder: Recorder) -> list[Message]:
    return [] if recorder.is_daemon else [Message("status.no_daemon")]
