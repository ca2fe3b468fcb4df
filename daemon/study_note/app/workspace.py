"""What a front that runs for long keeps open, and keeps true to the settings and the vault."""

from __future__ import annotations

from contextlib import ExitStack

from study_note.app.opening import deck_of, open_recorder
from study_note.config.places import Places
from study_note.recorder.core import Recorder
from study_note.study.deck import Deck
from study_note.system import native


class Workspace:
    """Call `catch_up` before each use. Uses must not overlap."""

    recorder: Recorder
    deck: Deck

    def __init__(self, places: Places) -> None:
        self.places = places
        self._open = ExitStack()
        self._settings_stamp: object = "unread"

    def catch_up(self) -> None:
        stamp = native.stamp(self.places.config_file)
        if stamp != self._settings_stamp or self.recorder.store.is_lost:
            self._reopen()
            self._settings_stamp = stamp
        self.deck.catalogue.catch_up()
        self.deck.ledger.catch_up()

    def close(self) -> None:
        self._settings_stamp = "unread"
        self._open.close()

    def _reopen(self) -> None:
        self.close()
        self.recorder = recorder = self._open.enter_context(open_recorder(self.places))
        recorder.catalogue.watch_for_edits()
        deck = deck_of(recorder.catalogue, self.places, recorder.settings, recorder.clock)
        self.deck = self._open.enter_context(deck)
