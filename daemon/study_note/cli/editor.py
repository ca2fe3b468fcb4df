"""Opening a note in the person's editor."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from study_note.cli.output import say
from study_note.system import native
from study_note.text.display import printable
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message

_TAKE_A_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak")


def launch(path: Path, line: int) -> None:
    """Print a path, and open it with $VISUAL or $EDITOR, or else on the desktop."""
    print(printable(str(path)), flush=True)
    editor = native.shell_words(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "")
    if editor and line and Path(editor[0]).stem in _TAKE_A_LINE:
        editor.append(f"+{line + 1}")
    try:
        is_opened = _run(editor, path) if editor else native.open_on_desktop(path)
    except OSError:
        is_opened = False
    if not is_opened:
        say(Message("open.no_editor"), aside=True)


def _run(editor: list[str], path: Path) -> bool:
    try:
        command = native.command_for(native.find_program(editor[0]) or editor[0])
    except StudyNoteError:  # a batch file, which would take the note's name for shell text
        return native.open_on_desktop(path)
    return not subprocess.call([*command, *editor[1:], path])
