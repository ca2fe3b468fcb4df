"""Finding a note by a few words, and opening it in the person's editor."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from study_note.cli.warnings import warn
from study_note.config.places import Places
from study_note.study.search import Search
from study_note.system import native
from study_note.text.errors import StudyNoteError
from study_note.text.language import printable

_TAKE_A_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak")


def find(words: str) -> tuple[Path, int]:
    """Return a note and a line in it, from 0; with no words, the note that changed last."""
    with closing(Search(Places())) as search:
        warn(search.problems())
        if not words:
            notes = [search.root / path for path in search.paths()]
            if not notes:
                raise StudyNoteError("open.no_note", root=search.root)
            return max(notes, key=os.path.getmtime), 0
        for hit in search.find(words, limit=1):
            return search.root / hit.path, hit.line
    raise StudyNoteError("open.no_match")


def launch(path: Path, line: int) -> None:
    """Use $VISUAL or $EDITOR, else the desktop. The path is printed in any case."""
    print(printable(str(path)), flush=True)
    editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "")
    desktop = shutil.which(native.OPENER)
    if editor and line and os.path.basename(editor[0]) in _TAKE_A_LINE:
        editor.append(f"+{line + 1}")
    try:
        opened = (editor or desktop) and not subprocess.call([*(editor or [str(desktop)]), path])
    except OSError:
        opened = False
    if not opened:
        print("Nothing here could open it. Set EDITOR to your editor.", file=sys.stderr)
