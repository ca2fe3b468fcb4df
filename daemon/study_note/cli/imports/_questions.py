"""`study-note import` for question files. It sends nothing, so it needs no confirmation."""

from __future__ import annotations

from pathlib import Path

from study_note.app.imports.question_files import (
    ImportedQuestions,
    Unused,
    import_questions,
    read_questions,
)
from study_note.app.resources import open_library
from study_note.cli.output import print_json, say, warn
from study_note.config.places import Places
from study_note.text.messages import Message


def run(files: list[Path], *, topic: str, dry_run: bool, as_json: bool) -> int:
    reports = []
    with open_library(Places(), create=not dry_run) as library:
        for file, found in [(file, read_questions(file)) for file in files]:
            warn(_not_used(file, unused) for unused in found.unused)
            notes, remarks = ImportedQuestions([], [])
            if found.cards and not dry_run:
                notes, remarks = import_questions(library, file, found, topic)
            reports.append(
                {
                    "file": str(file),
                    "questions": len(found.cards),
                    "note": str(notes[0]) if notes else None,
                    "notes": list(map(str, notes)),
                    "unused": [
                        each._asdict() | {"reason": str(each.reason)} for each in found.unused
                    ],
                    "remarks": list(map(str, remarks)),
                }
            )
            if not as_json:
                where = (
                    Message("questions.in_note", note=", ".join(map(str, notes))) if notes else ""
                )
                say(Message("questions.found", file=file, number=len(found.cards), where=where))
            say(*remarks, aside=as_json)
        warn(filter(None, [library.indexer.problem]))
    if as_json:
        print_json(reports)
    return 0 if all(report["questions"] for report in reports) else 1


def _not_used(file: Path, unused: Unused) -> Message:
    line, last, reason = unused
    extent = Message("questions.to_line", last=last) if last > line else ""
    return Message("questions.not_used", file=file, line=line, extent=extent, reason=reason)
