"""What is being exported, and writing it out without harming anyone's file."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from study_note.catalogue.note_cards import StudyCard
from study_note.config.settings import Settings
from study_note.study.deck import Deck
from study_note.system.files import write_atomically
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message
from study_note.vault.errors import VaultError
from study_note.vault.page import Page, read_page


class Selection:
    def __init__(
        self,
        deck: Deck,
        settings: Settings,
        paths: list[str],
        *,
        topic: str,
        one_note: bool,
        force: bool,
    ) -> None:
        self.deck, self.settings, self.topic, self.one_note = deck, settings, topic, one_note
        self._force, vault = force, deck.catalogue.vault
        self.pages: list[Page] = []
        for path in paths:
            try:
                self.pages += filter(None, [read_page(vault, path)])
            except (OSError, VaultError):  # the deck has this among its problems
                if one_note:
                    raise
        read = {page.path for page in self.pages}
        unmerged = deck.cards.other_than(deck.ledger.merged())
        self.cards = [card for card in unmerged if card.path in read]
        self.remarks: list[Message] = []  # what a target has to tell the person
        self.suspended = deck.set_aside()

    def numbered_cards(self) -> list[tuple[int, StudyCard]]:
        """The cards that are fit to be asked, each with the number that it keeps for good."""
        with self.deck.ledger.transaction():
            fit = (card for card in self.cards if card.id not in self.suspended)
            return sorted(((self.deck.remember(card), card) for card in fit), key=lambda n: n[0])

    def save(self, out: str, data: bytes) -> str:
        path = Path(out).expanduser().absolute()
        self.save_all(path.parent, {path.name: data})
        return str(path)

    def save_all(self, folder: Path, files: Mapping[str, bytes], *, prune: str = "") -> None:
        """Write every file or none. Below `prune`, our files from earlier exports are removed."""
        ledger, folder = self.deck.ledger, folder.resolve()
        marks = ledger.export_marks(os.path.join(folder, ""))

        def is_ours(path: Path) -> bool:
            is_plain = path.is_file() and not path.is_symlink()
            return is_plain and _mark(path.read_bytes()) in marks.get(str(path), "")

        paths = {folder / name: data for name, data in files.items()}
        for path in paths:
            if path.is_dir():
                raise StudyNoteError("export.is_folder", path=path)
            if os.path.lexists(path) and not is_ours(path) and not self._force:
                raise StudyNoteError("export.not_ours", path=path)
        # The old mark stays beside the new one, in case this is interrupted.
        ledger.mark_exports(
            {str(p): f"{_mark(data)} {marks.get(str(p), '')[:16]}" for p, data in paths.items()}
        )
        for path, data in paths.items():
            write_atomically(path, data)
        for path in {Path(name) for name in marks} - paths.keys():
            if prune and path.parent == folder / prune and is_ours(path):
                path.unlink()


def _mark(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
