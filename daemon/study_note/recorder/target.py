"""Finding the conversation that `--session` or `--log` names."""

from __future__ import annotations

from contextlib import closing, suppress
from pathlib import Path

from study_note.config.places import Places
from study_note.domain.values import Conversation
from study_note.hosts import Hosts
from study_note.hosts.contract import Log, LogError
from study_note.state.consent import Consent
from study_note.text.errors import StudyNoteError


def resolve(session: str | None, log: str | None) -> Log:
    if log:
        path = Path(log).expanduser().absolute()
        moved = [] if path.exists() else [known for known in _remembered() if known.path == path]
        return moved[0] if len(moved) == 1 else Hosts().resolve(session, log)
    remembered = _remembered()
    try:
        return Hosts().resolve(session, None, also=remembered)
    except LogError:
        return configured_hosts().resolve(session, None)  # settings are slow to load


def configured_hosts() -> Hosts:
    from study_note.config import settings

    return Hosts(settings.load(Places().config_file).homes)


def _remembered() -> list[Log]:
    """The conversations that we have met, whose logs may be elsewhere, or gone by now."""
    grants = Consent(Places().consent).all("on")  # these outlast a lost database
    logs = {grant.conversation: Log(grant.conversation, Path(grant.log)) for grant in grants}
    return list((logs | {log.conversation: log for log in _in_database()}).values())


def _in_database() -> list[Log]:
    from study_note.state.schema import MIGRATIONS
    from study_note.system.sqlite import Database

    if not (path := Places().database).exists() or not path.stat().st_size:
        return []
    with suppress(StudyNoteError), closing(Database(path, MIGRATIONS)) as database:
        rows = database.rows("SELECT name, json_extract(memory, '$.log') FROM conversations")
        return [Log(Conversation.parse(name), Path(log or "")) for name, log in rows]
    return []
