"""`study-note forget`: list, ask, erase."""

from __future__ import annotations

from study_note.app.recording.erasure import forget, what_is_stored
from study_note.app.recording.lookup import resolve
from study_note.cli.output import print_json, say
from study_note.cli.terminal import require_agreement
from study_note.config.places import Places
from study_note.text.errors import UsageError
from study_note.text.messages import Message


def run(
    session: str | None, path: str | None, *, note: bool, yes: bool, dry_run: bool, as_json: bool
) -> None:
    if not session and not path:
        raise UsageError("conversation.not_named")
    places = Places()
    log = resolve(places, session, path)
    files, turns, index_copies = what_is_stored(places, log.conversation, note=note)
    items: list[object] = [*files, Message("forget.queued_text", turns=turns)]
    if note:
        items.append(Message("forget.cards"))
    items += [Message("forget.index_copy", path=path) for path in index_copies]
    left: list[Message] = []
    say(Message("forget.will_erase", conversation=log.conversation), aside=as_json)
    say(*(Message("indented", text=item) for item in items), aside=as_json)
    if not dry_run:
        require_agreement(Message("forget.question"), yes=yes)
        files, left = forget(places, log, note=note)
        say(Message("forget.done", files=len(files)), aside=as_json)
        say(*(Message("indented", text=each) for each in left), aside=as_json)
    if as_json:
        print_json(
            {"erased": not dry_run, "files": list(map(str, files)), "left": list(map(str, left))}
        )
