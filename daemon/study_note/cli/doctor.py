"""`study-note doctor`."""

from __future__ import annotations

from study_note.app.admin import doctor
from study_note.cli.output import print_json, words
from study_note.config.places import Places


def examine(*, as_json: bool) -> int:
    findings = doctor.examine(Places())
    healthy = all(finding.ok for finding in findings)
    if as_json:
        checks = [
            {"check": check, "ok": ok, "text": words(message), "code": None if ok else message.code}
            for check, ok, message in findings
        ]
        print_json({"ok": healthy, "checks": checks})
    else:
        for check, ok, message in findings:
            print(f"{'✓' if ok else '✗'} {check}: {words(message)}")
    return 0 if healthy else 1
