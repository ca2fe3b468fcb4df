"""What is being exported."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from study_note.catalogue.cards.note_cards import StudyCard
from study_note.config.settings import Settings
from study_note.domain.values import VaultPath
from study_note.export.own_files import OwnFiles
from study_note.study.deck import Deck
from study_note.text.messages import Message
from study_note.vault.errors import VaultError
from study_note.vault.page import Page, read_page


class Selection:
    def __init__(
        self,
        deck: Deck,
        settings: Settings,
        paths: list[VaultPath],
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
            except (OSError, VaultError):  # the deck reports this as a problem
                if one_note:
                    raise
        read = {page.path for page in self.pages}
        unmerged = deck.cards.other_than(deck.ledger.merged())
        self.cards = [card for card in unmerged if card.path in read]
        self.remarks: list[Message] = []  # what a target has to tell the person
        self.suspended = deck.set_aside()

    def numbered_cards(self) -> list[tuple[int, StudyCard]]:
        """List the cards that are not suspended, each with its permanent number."""
        with self.deck.ledger.transaction():
            fit = (card for card in self.cards if card.id not in self.suspended)
            return sorted(((self.deck.remember(card), card) for card in fit), key=lambda n: n[0])

    def save(self, out: str, data: bytes) -> str:
        path = Path(out).expanduser().absolute()
        self.save_all(path.parent, {path.name: data})
        return str(path)

    def save_all(self, folder: Path, files: Mapping[str, bytes], *, prune: str = "") -> None:
        OwnFiles(self.deck.ledger, folder, force=self._force).save(files, prune=prune)
