"""`study-note list`."""

from __future__ import annotations

import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from study_note.app.recording.conversation_details import is_daemon_running
from study_note.app.recording.conversations import Listed, list_conversations
from study_note.app.resources import open_library
from study_note.cli.options import Json
from study_note.cli.output import print_json, say, words
from study_note.config.places import Places
from study_note.text.display import full_path, printable
from study_note.text.messages import Message

_HEADINGS = (
    Message("list.session"),
    Message("list.active"),
    Message("list.title"),
    Message("list.note"),
)


def command(
    limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 20,
    page: Annotated[int, typer.Option(min=1, help="Which page of that many.")] = 1,
    match: Annotated[
        str, typer.Option(metavar="WORDS", help="Only those with all these words in their title.")
    ] = "",
    json: Json = False,
) -> None:
    """Show the recent conversations, imports and pastes, with their switch and note."""
    with open_library(Places(), create=False) as library:
        rows, has_more, problems = list_conversations(library, limit, page=page, words=match)
    is_stopped = any(row.is_on for row in rows) and not is_daemon_running(library.places)
    say(*problems, *[Message("status.no_daemon")] * is_stopped, aside=True)
    if json:
        print_json([_facts(row, library.vault.root) for row in rows])
        return
    if not rows:
        say(Message("import.no_match") if match or page > 1 else Message("list.none"))
        return
    session, active, title, note = map(words, _HEADINGS)
    table = Table(Column(session, no_wrap=True), active, "", title, note, box=None)
    for row in rows:
        switch = words(Message("list.on") if row.is_on else Message("list.off"))
        cells = (row.short_name, _when(row), switch * row.is_live, _title(row), row.note)
        table.add_row(*(Text(printable(cell)) for cell in cells))
    Console(width=None if sys.stdout.isatty() else 500).print(table)
    if has_more:
        say(Message("list.more", page=page + 1), aside=True)


def _when(row: Listed) -> str:
    moment = datetime.fromtimestamp(row.active_at)
    return f"{moment:%m-%d %H:%M}" if moment.year == datetime.now().year else f"{moment:%Y-%m-%d}"


def _facts(row: Listed, vault: Path) -> dict[str, object]:
    active_at = datetime.fromtimestamp(row.active_at, UTC).astimezone()
    return {
        "id": str(row.log.conversation),
        "title": _title(row),
        "on": row.is_on,
        "note": full_path(vault, row.note) if row.note else None,
        "log": str(row.log.path) if row.log.path.name else None,
        "active_at": active_at.isoformat(timespec="seconds"),
    }


def _title(row: Listed) -> str:
    return words(Message("list.unreadable")) if row.title is None else row.title
