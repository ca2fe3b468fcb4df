"""`study-note import` for question files. No model is asked, so it does not ask either."""

from __future__ import annotations

from pathlib import Path

from study_note.app.opening import open_recorder
from study_note.app.questions import import_questions, read_questions
from study_note.cli.output import print_json, say, warn
from study_note.config.places import Places
from study_note.study.questions.result import Unused
from study_note.text.messages import Message


def run(files: list[Path], *, topic: str, dry_run: bool, as_json: bool) -> int:
    reports = []
    with open_recorder(Places(), create=not dry_run) as recorder:
        catalogue, indexer, settings = recorder.catalogue, recorder.indexer, recorder.settings
        for file, found in [(file, read_questions(file)) for file in files]:
            warn(_not_used(file, unused) for unused in found.unused)
            note, number = None, len(found.cards)
            if number and not dry_run:
                note = str(import_questions(catalogue, indexer, settings, found, topic))
            unused = [each._asdict() | {"reason": str(each.reason)} for each in found.unused]
            reports.append({"file": str(file), "questions": number, "note": note, "unused": unused})
            if not as_json:
                where = Message("questions.in_note", note=note) if note else ""
                say(Message("questions.found", file=file, number=number, where=where))
        warn([indexer.problem] if indexer.problem else [])
    if as_json:
        print_json(reports)
    return 0 if all(report["questions"] for report in reports) else 1


def _not_used(file: Path, unused: Unused) -> Message:
    line, last, reason = unused
    extent = Message("questions.to_line", last=last) if last > line else ""
    return Message("questions.not_used", file=file, line=line, extent=extent, reason=reason)
