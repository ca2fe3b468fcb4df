"""What a long-running front keeps open, refreshed when the settings or the vault change."""

from __future__ import annotations

from contextlib import ExitStack

from study_note.app.cleanup import tidy_up
from study_note.app.resources import deck_of, open_library
from study_note.config.places import Places
from study_note.notes.library import Library
from study_note.study.deck import Deck
from study_note.system import file_stamps
from study_note.text.errors import FORESEEN, explain
from study_note.text.messages import Message
from study_note.vault.disk import forget_marks

_TIDY_SECONDS = 3600


class Workspace:
    """An open library and deck. Call `catch_up` before each use, and do not overlap uses."""

    library: Library
    deck: Deck

    def __init__(self, places: Places) -> None:
        self.places = places
        self.problems: list[Message] = []  # why the settings in use are not the file's
        self._open: ExitStack | None = None
        self._settings_stamp: object = None
        self._tidied_at = 0.0
        self._marks: set[forget_marks.Mark] = set()  # of what was forgotten, here or elsewhere

    def catch_up(self) -> None:
        """Apply changes of the settings and the vault. Invalid settings leave the old in force."""
        if self._open and self.library.store.is_lost:
            self.close()
        stamp = file_stamps.stamp(self.places.config_file)
        if not self._open or stamp != self._settings_stamp or self.problems:
            try:
                self._reopen()
                self._settings_stamp, self.problems = stamp, []
            except FORESEEN as error:
                if not self._open:
                    raise
                self.problems = [explain(error) + Message("web.keeps_settings")]
        self.deck.catalogue.catch_up()
        self.deck.ledger.catch_up()
        self.deck.notice_exams()
        now, marks = self.deck.clock.now(), forget_marks.marks(self.library.vault)
        if abs(now - self._tidied_at) > _TIDY_SECONDS or marks != self._marks:
            tidy_up(self.places, self.library.settings, self.deck.catalogue, self.deck.clock)
            self._tidied_at, self._marks = now, marks

    def close(self) -> None:
        if self._open:
            self._open.close()
        self._open = None

    def _reopen(self) -> None:
        with ExitStack() as opening:
            library = opening.enter_context(open_library(self.places))
            library.catalogue.watch_for_edits()
            self.library, self.deck = library, opening.enter_context(deck_of(library))
            self.close()
            self._open, self._tidied_at = opening.pop_all(), self.deck.clock.now()
