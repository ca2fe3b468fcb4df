"""Reading what DeepTutor prints. Its log lines may stand before and between the JSON."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from study_note.hosts.reading.jsonl import Record, decode
from study_note.text.errors import StudyNoteError


class TutorAnswer(NamedTuple):
    text: str
    session: str


def json_in(output: str) -> Any:
    for start in re.finditer(r"^[\[{]", output, re.M):
        with suppress(ValueError):
            value, end = json.JSONDecoder().raw_decode(output, start.start())
            if not output[end:].partition("\n")[0].strip():
                return value
    raise StudyNoteError("deeptutor.drifted", shape="--format json")


def events_in(output: str) -> list[Record]:
    return list(filter(None, map(decode, output.encode().split(b"\n"))))


def stage_in(line: str) -> str:
    """Name what a run is doing, in DeepTutor's own word for it."""
    event = decode(line.encode()) or {}
    return str(event.get("stage") or event.get("type") or "")


def answer_in(events: list[Record], otherwise: str) -> TutorAnswer:
    """Return the answer in a run's events, or raise with their last error or `otherwise`.

    DeepTutor exits 0 when a turn fails, so only the closing event shows success.
    """

    def of_kind(kind: str) -> list[Record]:
        return [event for event in events if event.get("type") == kind]

    session = next((str(event["session_id"]) for event in events if event.get("session_id")), "")
    endings = [(event.get("metadata") or {}).get("status") for event in of_kind("done")]
    errors = [str(event.get("content")) for event in of_kind("error")]
    results = [(event.get("metadata") or {}).get("response") for event in of_kind("result")]
    text = next(filter(None, reversed(results)), None)
    text = text or "".join(str(event.get("content") or "") for event in of_kind("content"))
    if endings[-1:] != ["completed"] or not str(text).strip():
        said = errors[-1][:300] if errors else otherwise
        raise StudyNoteError("deeptutor.turn_failed", said=said, session=session or "-")
    return TutorAnswer(str(text), session)


def narrowed(output: str) -> str:
    """Shorten the padding that DeepTutor prints because we set `COLUMNS` very wide."""
    return re.sub(r"([ ─━])\1{40,}", r"\1\1", output)
