"""`study-note demo`."""

from __future__ import annotations

from pathlib import Path

from rich.console import Console
from rich.markdown import Markdown
from rich.rule import Rule

from study_note.app.demo import record_demo
from study_note.cli.output import spoken
from study_note.text.messages import Message


def play(folder: Path) -> None:
    console = Console(highlight=False, markup=False)
    vault, note = record_demo(folder, lambda typed: console.print(f"> {typed}", style="bold"))
    for path in (note, vault / "README.md"):
        console.print("", Rule(str(path.relative_to(vault))))
        console.print(Markdown(path.read_text(encoding="utf-8"), hyperlinks=True))
    print("\n" + Message("demo.done", vault=vault).words(spoken()))
