"""`study-note list`: the recent conversations of every host."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from study_note.cli.terminal import print_json
from study_note.config.places import Places
from study_note.domain.values import Conversation
from study_note.drafting.redaction import Redactor
from study_note.hosts import Hosts
from study_note.hosts.contract import Log, Preview
from study_note.recorder.alone import open_recorder
from study_note.recorder.core import Recorder
from study_note.text.errors import StudyNoteError, explain
from study_note.text.language import printable
from study_note.vault.errors import Absent


def recent(hosts: Hosts, limit: int) -> Iterator[tuple[Log, float]]:
    """Only the newest logs are opened, so thousands of old ones cost a `stat` each."""
    dated = []
    for host in hosts:
        try:
            for log in host.logs():
                with suppress(OSError):
                    dated.append((log, host.last_active(log)))
        except (StudyNoteError, OSError) as error:
            print(f"{host.label}: {explain(error)!s}", file=sys.stderr)
    dated.sort(key=lambda pair: -pair[1])
    return islice((pair for pair in dated if not _is_subagent(hosts, pair[0])), limit)


def show(limit: int, *, as_json: bool) -> None:
    recorder = open_recorder(Places(), create=False)
    with suppress(Absent):
        recorder.indexer.refresh()
    rows = [_describe(recorder, *pair) for pair in recent(recorder.hosts, limit)]
    if as_json:
        print_json(rows)
        return
    if not rows:
        print("No conversation was found. For DeepTutor, set home under [hosts.deeptutor].")
        return
    table = Table(Column("Session", no_wrap=True), "Active", "", "Title", "Note", box=None)
    for row in rows:
        name = _short_name(row["id"], [other["id"] for other in rows if other is not row])
        when, switch = row["active_at"][5:16].replace("T", " "), "on" if row["on"] else "off"
        note = (row["note"] or "").removeprefix(f"{recorder.vault.root}/")
        table.add_row(*(Text(printable(cell)) for cell in (name, when, switch, row["title"], note)))
    Console(width=None if sys.stdout.isatty() else 500).print(table)


def _is_subagent(hosts: Hosts, log: Log) -> bool:
    with suppress(StudyNoteError, OSError):
        return any(found.subagent for found in hosts[log.conversation.host].recognise(log.path))
    return False


def _describe(recorder: Recorder, log: Log, active_at: float) -> dict[str, Any]:
    conversation, store = log.conversation, recorder.store
    try:
        preview = recorder.hosts[conversation.host].preview(log)
    except (StudyNoteError, OSError):
        preview = Preview("(its log cannot be read)")
    title = Redactor(recorder.settings.secret_patterns)((preview.title or preview.question)[:2000])
    notes = store.catalogue.paths_of(conversation)
    return {
        "id": str(conversation),
        "title": " ".join(title.split())[:80],
        "on": bool(store.consent.get(conversation)),
        "note": f"{recorder.vault.root}/{notes[0]}" if notes else None,
        "log": str(log.path),
        "active_at": datetime.fromtimestamp(active_at).astimezone().isoformat(timespec="seconds"),
    }


def _short_name(name: str, others: list[str]) -> str:
    """Codex's and DeepTutor's ids begin with the time, so theirs need more characters."""
    conversation = Conversation.parse(name)
    usual = len(conversation.host) + 1 + {"dsh": 16, "claude-code": 8}.get(conversation.host, 21)
    lengths = range(usual, len(name))
    unique = (n for n in lengths if not any(other.startswith(name[:n]) for other in others))
    return name[: next(unique, None)]
