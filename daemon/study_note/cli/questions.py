"""`study-note import` for question files. No model is asked, so it does not ask either."""

from __future__ import annotations

from pathlib import Path

from study_note.cli.terminal import print_json
from study_note.cli.warnings import warn
from study_note.config.places import Places, shown
from study_note.recorder import question_sets
from study_note.recorder.alone import open_recorder
from study_note.study.questions.result import Unused
from study_note.text.messages import Message, count


def run(files: list[Path], *, topic: str, dry_run: bool, as_json: bool) -> int:
    recorder, reports = open_recorder(Places(), create=not dry_run), []
    for file, found in [(file, question_sets.load(file)) for file in files]:
        warn(_not_used(file, unused) for unused in found.unused)
        note = question_sets.shelve(recorder, found, topic) if found.cards and not dry_run else None
        unused = [each._asdict() | {"reason": str(each.reason)} for each in found.unused]
        reports.append(
            {"file": str(file), "questions": len(found.cards), "note": note, "unused": unused}
        )
        if not as_json:
            print(
                shown(
                    f"{file}: {count(len(found.cards), 'question')}{f', in {note}' if note else ''}"
                )
            )
    warn(filter(None, [recorder.indexer.index_problem]))
    if as_json:
        print_json(reports)
    return 0 if all(report["questions"] for report in reports) else 1


def _not_used(file: Path, unused: Unused) -> Message:
    line, last, reason = unused
    extent = Message("questions.to_line", last=last) if last > line else ""
    return Message("questions.not_used", file=file, line=line, extent=extent, reason=reason)
