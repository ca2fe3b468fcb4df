"""What `setup` shows of an edit before it asks."""

from __future__ import annotations

import difflib
from collections.abc import Iterator

from study_note.drafting.redaction import Redactor
from study_note.system.edits import Edit


def changed_lines(edit: Edit) -> list[str]:
    """List what an edit adds and removes, each with its sign and with secrets masked."""
    changes = () if edit.within else _changes(edit.before or "", edit.after or "")
    return [f"{sign} {Redactor()(line)}" for sign, line in changes]


def _changes(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Yield only the text that differs, even within a line, since the rest may hold a key."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    for kind, start, end, first, last in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if kind == "equal":
            continue
        gone, added = "".join(old[start:end]), "".join(new[first:last])
        same_start = _length_in_common(gone, added)
        gone, added = gone[same_start:], added[same_start:]
        same_end = _length_in_common(gone[::-1], added[::-1])
        for sign, text in (("-", gone), ("+", added)):
            yield from ((sign, line) for line in text[: len(text) - same_end].splitlines() if line)


def _length_in_common(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
