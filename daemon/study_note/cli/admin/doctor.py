"""`study-note doctor`."""

from __future__ import annotations

import typer

from study_note.app.admin import doctor
from study_note.cli.options import Json
from study_note.cli.output import print_json, words
from study_note.config.places import Places
from study_note.control.delivery import deliver


def command(json: Json = False) -> None:
    """Check everything, with no paid request, and say how to fix what fails."""
    findings = doctor.examine(Places(), deliver)
    healthy = all(finding.ok for finding in findings)
    if json:
        checks = [
            {"check": check, "ok": ok, "text": words(message), "code": None if ok else message.code}
            for check, ok, message in findings
        ]
        print_json({"ok": healthy, "checks": checks})
    else:
        for check, ok, message in findings:
            print(f"{'✓' if ok else '✗'} {check}: {words(message)}")
    raise typer.Exit(0 if healthy else 1)
