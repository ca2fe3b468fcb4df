"""`study-note import` for question files. No model is asked, so it does not ask either."""

from __future__ import annotations

from pathlib import Path

from study_note.cli.terminal import print_json
from study_note.cli.warnings import warn
from study_note.language import Text, count
from study_note.places import Places, shown
from study_note.recorder import question_sets
from study_note.recorder.alone import open_recorder
from study_note.study.questions.result import Unused


def run(files: list[Path], *, topic: str, dry_run: bool, as_json: bool) -> int:
    recorder, reports = open_recorder(Places(), create=not dry_run), []
    for file, found in [(file, question_sets.load(file)) for file in files]:
        warn(_not_used(file, unused) for unused in found.unused)
        note = question_sets.shelve(recorder, found, topic) if found.cards and not dry_run else None
        unused = [each._asdict() | {"reason": each.reason.en} for each in found.unused]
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


def _not_used(file: Path, unused: Unused) -> Text:
    line, last, reason = unused
    extent = Text(f" (to line {last})", f"（至第 {last} 行）") if last > line else Text("")
    return Text(
        f"{file}, line {line}: not used{extent.en}: {reason.en}.",
        f"{file} 第 {line} 行{extent.zh}未使用：{reason.zh}。",
    )
