"""What the commands share in talking to a person."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from study_note.system import native
from study_note.text.errors import StudyNoteError


def _sessions(incomplete: str) -> list[str]:
    from study_note.cli.conversations import recent
    from study_note.recorder.target import configured_hosts

    names = (str(log.conversation) for log, _ in recent(configured_hosts(), 50))
    return [name for name in names if name.startswith(incomplete)]


Json = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would be done, and stop.")]
Session = Annotated[
    str | None,
    typer.Option(
        metavar="HOST:ID",
        help="The conversation. A unique prefix of its id is enough.",
        autocompletion=_sessions,
    ),
]
LogPath = Annotated[
    str | None, typer.Option("--log", metavar="PATH", help="The conversation's log file.")
]


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Yield what advances it. Meanwhile SIGTERM and SIGHUP interrupt as Ctrl-C does."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    native.treat_stop_requests_as_ctrl_c()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True)) as progress:
        bar = progress.add_task(label, total=total)
        yield lambda: progress.advance(bar)


def agrees(question: str, *, yes: bool) -> bool:
    if yes:
        return True
    try:
        return typer.confirm(question, err=True)
    except typer.Abort:
        raise StudyNoteError("prompt.no_answer") from None


def require_agreement(question: str, *, yes: bool) -> None:
    if not agrees(question, yes=yes):
        raise StudyNoteError("prompt.declined")
