"""`study-note demo`."""

from __future__ import annotations

import os
import shlex
import sys
from pathlib import Path

from rich.console import Console
from rich.markdown import Markdown
from rich.rule import Rule

from study_note.app.admin.demo import record_demo, variables_for
from study_note.cli.output import spoken
from study_note.cli.terminal import agrees
from study_note.text.messages import Message


def play(folder: Path) -> None:
    console = Console(highlight=False, markup=False)
    vault, note = record_demo(folder, lambda typed: console.print(f"> {typed}", style="bold"))
    for path in (note, vault / "README.md"):
        console.print("", Rule(str(path.relative_to(vault))))
        console.print(Markdown(path.read_text(encoding="utf-8"), hyperlinks=True))
    print("\n" + Message("demo.done", vault=vault).words(spoken()))
    variables = variables_for(folder)
    command = " ".join(f"{name}={shlex.quote(value)}" for name, value in variables.items())
    print(Message("demo.web", command=command + " study-note web").words(spoken()))
    if sys.stdin.isatty() and sys.stdout.isatty() and agrees(Message("demo.open_now"), yes=False):
        from study_note.cli import web

        os.environ.update(variables)
        web.run(0, open_browser=True)
