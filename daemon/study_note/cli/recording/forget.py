"""`study-note forget`: list, ask, erase."""

from __future__ import annotations

from typing import Annotated

import typer

from study_note.app.recording.erasure import forget, what_is_stored
from study_note.app.recording.lookup import resolve
from study_note.cli.options import DryRun, Json, LogPath, Session, Yes
from study_note.cli.output import print_json, say
from study_note.cli.prompts import require_agreement
from study_note.config.places import Places
from study_note.text.errors import UsageError
from study_note.text.messages import Message


def command(
    session: Session = None,
    log: LogPath = None,
    note: Annotated[bool, typer.Option("--note", help="Delete its note too.")] = False,
    yes: Yes = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Switch a conversation off, erase what is stored about it, and keep it out from now on."""
    if not (session or log):
        raise UsageError("conversation.not_named")
    places = Places()
    found = resolve(places, session, log)
    files, turns, index_copies = what_is_stored(places, found.conversation, note=note)
    items: list[object] = [*files, Message("forget.queued_text", turns=turns)]
    if note:
        items.append(Message("forget.cards"))
    items += [Message("forget.index_copy", path=path) for path in index_copies]
    left: list[Message] = []
    if not (files or turns):  # the name may be mistyped
        say(Message("forget.nothing_stored", conversation=found.conversation), aside=json)
    say(Message("forget.will_erase", conversation=found.conversation), aside=json)
    say(*(Message("indented", text=item) for item in items), aside=json)
    if not dry_run:
        require_agreement(Message("forget.question"), yes=yes)
        files, left = forget(places, found, note=note)
        say(Message("forget.done", files=len(files)), aside=json)
        say(*(Message("indented", text=each) for each in left), aside=json)
    if json:
        print_json(
            {"erased": not dry_run, "files": list(map(str, files)), "left": list(map(str, left))}
        )
