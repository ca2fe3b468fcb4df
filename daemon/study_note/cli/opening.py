"""Finding a note by a few words, and opening it in the person's editor."""

from __future__ import annotations

import os
import shlex
import subprocess
from pathlib import Path

from study_note.app.library import queries
from study_note.app.resources import load_settings, open_catalogue
from study_note.cli.output import say, warn
from study_note.config.places import Places
from study_note.system import native
from study_note.text.display import printable
from study_note.text.messages import Message

_TAKE_A_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak")


def open_note(words: str) -> None:
    """With no words, open the note that changed last."""
    with open_catalogue(Places(), load_settings(Places())) as catalogue:
        found = queries.search(catalogue, words, limit=1)
        warn(found.problems)
        hit = queries.best_hit(found) if words else None
        path = found.root / hit.path if hit else queries.latest_note(catalogue)
    launch(path, hit.line if hit else 0)


def launch(path: Path, line: int) -> None:
    """Use $VISUAL or $EDITOR, else the desktop. The path is printed in any case."""
    print(printable(str(path)), flush=True)
    editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "")
    if editor and line and os.path.basename(editor[0]) in _TAKE_A_LINE:
        editor.append(f"+{line + 1}")
    try:
        has_failed = bool(subprocess.call([*(editor or [native.OPENER]), path]))
    except OSError:
        has_failed = True
    if has_failed:
        say(Message("open.no_editor"), aside=True)
