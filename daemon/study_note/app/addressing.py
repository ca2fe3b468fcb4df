"""Finding the conversation that `--session` or `--log` names.

Settings are slow to load, and may be broken, so they are consulted only if the rest fails.
"""

from __future__ import annotations

from contextlib import closing, suppress
from pathlib import Path

from study_note.config.places import Places
from study_note.domain.values import Conversation
from study_note.hosts.registry import Hosts
from study_note.hosts.source import Log, LogError
from study_note.state.consent import Consent
from study_note.state.schema import MIGRATIONS
from study_note.system.sqlite import Database
from study_note.text.errors import StudyNoteError


def resolve(places: Places, session: str | None, log: str | None) -> Log:
    if log:
        path = Path(log).expanduser().absolute()
        gone = [] if path.exists() else [each for each in _known(places) if each.path == path]
        return gone[0] if len(gone) == 1 else Hosts().resolve(session, log)
    try:
        return Hosts().resolve(session, None, also=_known(places))
    except LogError:
        from study_note.app.opening import load_settings

        return Hosts(load_settings(places).homes).resolve(session, None)


def _known(places: Places) -> list[Log]:
    """List the conversations that we have met, whose logs may be elsewhere, or gone by now."""
    grants = Consent(places.consent).all("on")  # these outlast a lost database
    logs = {grant.conversation: Log(grant.conversation, Path(grant.log)) for grant in grants}
    logs |= {log.conversation: log for log in _in_database(places.database)}
    return list(logs.values())


def _in_database(path: Path) -> list[Log]:
    if not path.exists() or not path.stat().st_size:
        return []
    with suppress(StudyNoteError), closing(Database(path, MIGRATIONS)) as database:
        rows = database.rows("SELECT name, json_extract(memory, '$.log') FROM conversations")
        return [Log(Conversation.parse(name), Path(log or "")) for name, log in rows]
    return []
