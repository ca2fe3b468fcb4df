"""What is being exported."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from study_note.catalogue.cards.note_cards import StudyCard
from study_note.catalogue.concepts.concept_index import Concept, concepts_of
from study_note.catalogue.concepts.spelling import form_of
from study_note.catalogue.search.passages import PassageIndex
from study_note.config.settings import Settings
from study_note.domain.values import VaultPath
from study_note.export.own_files import OwnFiles
from study_note.study.deck import Deck
from study_note.system.files import with_stored_name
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
        among: set[str] | None = None,
    ) -> None:
        self.deck, self.settings, self.topic, self.one_note = deck, settings, topic, one_note
        self._force, vault = force, deck.catalogue.vault
        self.pages: list[Page] = []
        for path in paths:
            try:
                self.pages += filter(None, [read_page(vault, path)])
            # The deck names a damaged note. One that is only held stops the export, which would
            # otherwise replace a whole one and say nothing.
            except VaultError:
                if one_note:
                    raise
        self._passages = {each.id: each for page in self.pages for each in page.passages}
        read = {page.path for page in self.pages}
        deck.find_every_twin()
        unmerged = deck.cards.other_than(deck.ledger.merged())
        self.cards = [card for card in unmerged if card.path in read]
        if among is not None:
            self.cards = [card for card in self.cards if deck.twins.lead_of(card.id) in among]
        self.remarks: list[Message] = []  # what a target has to tell the person
        self.is_whole = not (topic or one_note) and among is None
        twins, held = deck.twins, {card.id for card in self.cards}
        aside = deck.set_aside() - twins.spares
        self.suspended = {card for card in held if twins.lead_of(card) in aside}
        self.spares = {card for card in held & twins.spares if twins.lead_of(card) in held}

    def numbered_cards(self) -> list[tuple[int, StudyCard]]:
        """List one card for each point, but no suspended one, each with its permanent number."""
        with self.deck.ledger.transaction():
            left_out = self.suspended | self.spares
            fit = (card for card in self.cards if card.id not in left_out)
            return sorted(((self.deck.remember(card), card) for card in fit), key=lambda n: n[0])

    def concepts(self) -> list[tuple[Concept, list[str]]]:
        """List the concepts of the exported notes, each with the ids of its sections among them."""
        catalogue, paths = self.deck.catalogue, {page.path for page in self.pages}
        found = []
        for concept in concepts_of(catalogue).all:
            in_order = sorted(concept.passages, key=lambda each: (each not in concept.main, each))
            places = PassageIndex(catalogue).places_of(in_order)
            if sections := [place.section for place in places if place.path in paths]:
                found.append((self._as_named_in(concept, sections), sections))
        return found

    def _as_named_in(self, concept: Concept, sections: list[str]) -> Concept:
        """Leave out the names that only other notes, or included files, have for a concept."""
        held = (p.section for p in map(self._passages.get, sections) if p and p.section)
        given = (n for s in held for names in (*s.named_concepts, s.tags) for n in names)
        forms = set(map(form_of, given))
        name, *aliases = [n for n in concept.names if form_of(n) in forms] or concept.names[:1]
        return replace(concept, name=name, aliases=aliases)

    def save(self, out: str, data: bytes) -> str:
        path = with_stored_name(Path(out).expanduser().absolute())
        self.save_all(path.parent, {path.name: data})
        return str(path)

    def save_all(self, folder: Path, files: Mapping[str, bytes], *, prune: str = "") -> None:
        OwnFiles(self.deck.ledger, folder, force=self._force).save(files, prune=prune)
