"""Telling a person what a command had to go without."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable

from study_note.config.places import shown
from study_note.text.language import of_locale
from study_note.text.messages import Message


def warn(problems: Iterable[Message]) -> None:
    language = os.environ.get("STUDY_NOTE_LANGUAGE") or of_locale(os.environ.get("LANG", ""))
    for problem in problems:
        print(shown(f"! {problem.words(language)}"), file=sys.stderr)
