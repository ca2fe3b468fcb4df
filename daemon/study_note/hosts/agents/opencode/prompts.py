"""What the person asked, out of a message in the user's role."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import PureWindowsPath

from study_note.domain.values import well_formed

# Plugins that do not mark their text as synthetic mark it in these ways.
_FROM_A_PLUGIN = re.compile(r"\A\s*\[SYSTEM (?:DIRECTIVE|REMINDER)\b|^<!-- OMO_INTERNAL_", re.M)
_REMINDER = re.compile(r"^<(system[-_]reminder)>.*?</\1>[ \t]*$", re.M | re.S)
_LOST_FILE = re.compile(r"^\[Attachment unavailable after migration: (.*) \(.*\)\]$", re.M)


def question_in(texts: Iterable[str], attached: Iterable[str]) -> str:
    """Return the typed words, or else the names of what was attached. Empty if it is no prompt."""
    typed, names = [], list(attached)
    for text in texts:
        if _FROM_A_PLUGIN.search(text):
            continue
        names += map(file_named, _LOST_FILE.findall(text))
        typed.append(_LOST_FILE.sub("", _REMINDER.sub("", text)))
    words = "\n\n".join(filter(str.strip, typed)).strip()
    return well_formed(words or " ".join(names))


def file_named(name: str | None) -> str:
    return f"[{PureWindowsPath(name or 'attachment').name}]"
