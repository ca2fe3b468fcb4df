"""Asking the person, reading what they give, and showing progress."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import typer

from study_note.cli.output import words
from study_note.cli.typed_paths import typed_path
from study_note.system import native
from study_note.text.decoding import decode
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message


@contextmanager
def progress_bar(label: Message, total: int) -> Iterator[Callable[[], None]]:
    """Show a progress bar, and yield a function that advances it.

    From then on, any request to stop interrupts as Ctrl-C does.
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    native.treat_stop_requests_as_ctrl_c()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True)) as progress:
        bar = progress.add_task(words(label), total=total)
        yield lambda: progress.advance(bar)


def first_reading(notes: int) -> AbstractContextManager[Callable[[], None]]:
    """Show a person at a terminal that a large vault is being read, which happens once."""
    if not sys.stderr.isatty():
        return nullcontext(lambda: None)
    return progress_bar(Message("catalogue.reading"), notes)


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


def pressed_key(choices: Collection[str]) -> str | None:
    """Wait for one of some keys; Enter counts as a space. Without a terminal, a line is a key.

    Returns None when the input ends.
    """
    while typed := native.read_key() if sys.stdin.isatty() else sys.stdin.readline():
        if (key := typed.strip().lower() or " ") in choices:
            return key
    return None


def require_agreement(question: Message, *, yes: bool) -> None:
    if not agrees(question, yes=yes):
        raise StudyNoteError("prompt.declined")


def text_of(file: str, *, most_bytes: int, too_long: StudyNoteError) -> str:
    """Read a text file, or standard input if its name is `-`."""
    is_piped = file == "-"
    opened = nullcontext(sys.stdin.buffer) if is_piped else native.open_to_read(typed_path(file))
    with opened as source:
        data = source.read(most_bytes + 1)
    if len(data) > most_bytes:
        raise too_long
    try:
        return decode(data)
    except UnicodeDecodeError:
        raise type(too_long)("file.not_utf8", file="stdin" if is_piped else file) from None
