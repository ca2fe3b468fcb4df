"""Opening what the use cases need, for a command that runs in its own process."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager

from study_note.app.cleanup import tidy_up
from study_note.catalogue.files import Catalogue
from study_note.config import settings as config
from study_note.config.places import Places
from study_note.config.settings import Settings
from study_note.hosts import HOSTS
from study_note.recorder.recorder import Recorder
from study_note.service import client
from study_note.service.relays import RemoteRelays
from study_note.state.store import Store
from study_note.study.deck import Deck
from study_note.study.history.ledger import Ledger
from study_note.system import logs
from study_note.system.clock import Clock
from study_note.text.errors import StudyNoteError


def load_settings(places: Places) -> Settings:
    return config.load(places.config_file, HOSTS)


def open_catalogue(places: Places, settings: Settings) -> closing[Catalogue]:
    def was_used() -> bool:
        if not places.database.exists():
            return False
        store = Store(places)
        with closing(store.database):
            return store.conversations.have_a_note_in(str(settings.notes_dir))

    catalogue = Catalogue.of(places, settings, was_used)
    tidy_up(places, settings, catalogue, Clock())
    return closing(catalogue)


@contextmanager
def deck_of(
    catalogue: Catalogue, places: Places, settings: Settings, clock: Clock, *, briefly: bool = False
) -> Iterator[Deck]:
    """Catch up with the vault. `briefly` is for counting the due cards."""
    with closing(Ledger(places.study, catalogue.vault, clock)) as ledger:
        catalogue.vault.require()
        ledger.catch_up()
        if briefly and not ledger.version:  # no edit can make a card due that was never reviewed
            catalogue.refresh(wait=False)
        else:
            catalogue.catch_up()
        yield Deck(catalogue, ledger, settings, clock, briefly=briefly)


@contextmanager
def open_deck(places: Places, clock: Clock | None = None) -> Iterator[Deck]:
    settings = load_settings(places)
    with (
        open_catalogue(places, settings) as catalogue,
        deck_of(catalogue, places, settings, clock or Clock()) as deck,
    ):
        yield deck


def open_recorder(
    places: Places,
    settings: Settings | None = None,
    *,
    create: bool = True,
    for_import: bool = False,
) -> closing[Recorder]:
    """It works beside a daemon too. Without `create`, it changes and makes no file."""
    logs.configure(quiet=True)
    settings = settings or load_settings(places)
    daemon, vault = client.about(places), str(settings.notes_dir)
    if daemon and daemon["vault"] != vault:
        raise StudyNoteError("daemon.other_vault", vault=daemon["vault"], notes_dir=vault)
    store = Store(places, create=create, verify=not daemon)  # a daemon sees to that itself
    recorder = Recorder(places, settings, store, RemoteRelays(places), for_import=for_import)
    if create:
        tidy_up(places, settings, recorder.catalogue, recorder.clock)
    return closing(recorder)
