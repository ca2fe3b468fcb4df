"""Opening a note in the person's editor."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from study_note.cli.output import say
from study_note.system import native
from study_note.text.display import printable
from study_note.text.messages import Message

_TAKE_A_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak")


def launch(path: Path, line: int) -> None:
    """Print a path, and open it with $VISUAL or $EDITOR, or else on the desktop."""
    print(printable(str(path)), flush=True)
    editor = native.shell_words(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "")
    if editor and line and os.path.basename(editor[0]) in _TAKE_A_LINE:
        editor.append(f"+{line + 1}")
    try:
        has_failed = bool(subprocess.call([*(editor or [native.OPENER]), path]))
    except OSError:
        has_failed = True
    if has_failed:
        say(Message("open.no_editor"), aside=True)
