"""`study-note forget`: list, ask, erase."""

from __future__ import annotations

import sys

from study_note.cli.note import ask
from study_note.cli.terminal import print_json, require_agreement
from study_note.config.places import Places, shown
from study_note.recorder import forget
from study_note.recorder.alone import open_recorder
from study_note.recorder.target import resolve
from study_note.service import client
from study_note.state.queue import Backlog
from study_note.text.errors import UsageError
from study_note.text.messages import count


def run(
    session: str | None, path: str | None, *, note: bool, yes: bool, dry_run: bool, as_json: bool
) -> None:
    if not session and not path:
        raise UsageError("conversation.not_named")
    log, places = resolve(session, path), Places()
    recorder, conversation = open_recorder(places, create=False), log.conversation
    files = forget.files_of(recorder, conversation, note=note)
    backlog = recorder.store.queue.backlogs().get(conversation, Backlog())
    lines = [
        f"This switches {conversation} off, and erases:",
        *(f"  {recorder.vault.root / file}" for file in files),
        f"  the text of {count(backlog.waiting + backlog.failed, 'turn')} in the database",
        *["  the text of its cards, and your answers to them"] * note,
    ]
    out = sys.stderr if as_json else sys.stdout
    print(shown("\n".join(lines)), file=out)
    if not dry_run:
        require_agreement("Erase them?", yes=yes)
        ask(client.request("off", via="terminal", **log.address()))
        files = forget.forget(recorder, conversation, note=note)
        print(f"Erased {count(len(files), 'file')}. The host's own log is untouched.", file=out)
    if as_json:
        print_json({"erased": not dry_run, "files": [str(recorder.vault.root / f) for f in files]})
