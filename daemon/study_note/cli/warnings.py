"""Telling a person what a command had to go without."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable

from study_note.language import Text, of_locale
from study_note.places import shown


def warn(problems: Iterable[Text]) -> None:
    language = os.environ.get("STUDY_NOTE_LANGUAGE") or of_locale(os.environ.get("LANG", ""))
    for problem in problems:
        print(shown(f"! {problem[language]}"), file=sys.stderr)
