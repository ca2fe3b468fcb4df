"""Finding the conversation that `--session` or `--log` names.

Settings are slow to load, and may be broken, so they are consulted only if the rest fails.
"""

from __future__ import annotations

from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from study_note.config.places import Places
from study_note.domain.values import Conversation
from study_note.hosts import HOSTS
from study_note.hosts.contracts.source import Log, LogError
from study_note.hosts.registry import Hosts
from study_note.state.consent import Consent
from study_note.state.schema import MIGRATIONS
from study_note.system.sqlite import Database
from study_note.text.errors import FORESEEN, StudyNoteError

if TYPE_CHECKING:
    from study_note.config.settings import Settings


def resolve(places: Places, session: str | None, log: str | None) -> Log:
    if log:
        path = Path(log).expanduser().absolute()
        gone = [] if path.exists() else [each for each in _known(places) if each.path == path]
        return gone[0] if len(gone) == 1 else Hosts().resolve(session, log)
    typed = Conversation.parse(session or "")
    known = [each for each in _known(places) if typed.id in each.conversation.id]
    with suppress(LogError):
        found = Hosts().resolve(session, None, also=known)
        if found.path.name or found in known:
            return found
    from study_note.app.resources import load_settings

    settings = load_settings(places)
    hosts = Hosts(settings.homes)
    with suppress(LogError):
        if (found := hosts.resolve(session, None)).path.name:
            return found
    stored = (each for each in _stored(places, settings, typed) if typed.id in each.id)
    return hosts.resolve(session, None, also=[*(Log(each, Path()) for each in stored), *known])


def _stored(places: Places, settings: Settings, typed: Conversation) -> list[Conversation]:
    """List the conversations that only the vault or the study history knows of.

    These come from another computer. A forgotten one is found only by its whole name.
    """
    from study_note.catalogue.files import Catalogue
    from study_note.study.history import erasure
    from study_note.vault.disk import audit, forget_marks

    names = erasure.notes_in(places.study)
    with closing(Catalogue.of(places, settings, lambda: False, create=False)) as catalogue:
        with suppress(*FORESEEN):
            catalogue.refresh()
        names += catalogue.identities()
        is_forgotten = any(mark.key == typed.key for mark in forget_marks.marks(catalogue.vault))
        names += [str(typed)] if is_forgotten or audit.files(catalogue.vault, typed) else []
    return [each for each in map(Conversation.parse, names) if each.host in HOSTS]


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
