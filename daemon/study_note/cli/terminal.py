"""The options, questions and progress bar that several commands share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from study_note.cli.output import words
from study_note.config.places import Places
from study_note.system import native
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message


def _sessions(incomplete: str) -> list[str]:
    from study_note.app.recording.conversations import recent_logs
    from study_note.app.resources import load_settings
    from study_note.hosts.registry import Hosts

    logs, _ = recent_logs(Hosts(load_settings(Places()).homes), 50)
    names = (str(log.conversation) for log, _ in logs)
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


@contextmanager
def progress_bar(label: Message, total: int) -> Iterator[Callable[[], None]]:
    """Yield what advances it. Meanwhile SIGTERM and SIGHUP interrupt as Ctrl-C does."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    native.treat_stop_requests_as_ctrl_c()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True)) as progress:
        bar = progress.add_task(words(label), total=total)
        yield lambda: progress.advance(bar)


def agrees(question: Message, *, yes: bool) -> bool:
    if yes:
        return True
    try:
        return typer.confirm(words(question), err=True)
    except typer.Abort:
        raise StudyNoteError("prompt.no_answer") from None


def typed_answer(question: Message, *, otherwise: Message | None = None) -> str:
    try:
        return str(typer.prompt(words(question), "", show_default=False, err=True)).strip()
    except typer.Abort:
        raise StudyNoteError(otherwise or Message("prompt.no_answer")) from None


def require_agreement(question: Message, *, yes: bool) -> None:
    if not agrees(question, yes=yes):
        raise StudyNoteError("prompt.declined")
