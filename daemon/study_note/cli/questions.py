"""`study-note import` for question files. No model is asked, so it does not ask either."""

from __future__ import annotations

import sys
from pathlib import Path

from study_note.cli.terminal import print_json
from study_note.cli.warnings import warn
from study_note.language import count
from study_note.places import Places, shown
from study_note.recorder import question_sets
from study_note.recorder.alone import open_recorder

SUFFIXES = (".md", ".markdown", ".txt")


def run(files: list[Path], *, topic: str, dry_run: bool, as_json: bool) -> int:
    recorder, reports = open_recorder(Places(), create=not dry_run), []
    for file, found in [(file, question_sets.load(file)) for file in files]:
        for line, reason in found.unused:
            print(f"{file}, line {line}: not used: {reason}.", file=sys.stderr)
        note = question_sets.shelve(recorder, found, topic) if found.cards and not dry_run else None
        unused = [{"line": line, "reason": reason} for line, reason in found.unused]
        reports.append(
            {"file": str(file), "questions": len(found.cards), "note": note, "unused": unused}
        )
        if not as_json:
            print(
                shown(
                    f"{file}: {count(len(found.cards), 'question')}{f', in {note}' if note else ''}"
                )
            )
    warn(filter(None, [recorder.survey.index_problem]))
    if as_json:
        print_json(reports)
    return 0 if all(report["questions"] for report in reports) else 1
