"""Which sections of other notes are about the same thing."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from study_note.catalogue.files import Catalogue, rebuilding
from study_note.catalogue.links.link_index import LinkIndex
from study_note.catalogue.links.pair import Pair
from study_note.catalogue.links.subject import Subject
from study_note.catalogue.search import words
from study_note.catalogue.search.embeddings import Embeddings
from study_note.catalogue.search.encoder import NoModel
from study_note.catalogue.search.passages import Place
from study_note.vault.format import layout
from study_note.vault.format.note import Section

_MOST_LINKS = 3
_CANDIDATES = 12
_MOST_RANKED = 400  # sections, so that a turn takes as long in a large vault as in a small one
_IMAGINED_SECTIONS = 30  # added to the count, so that no word seems common in a tiny vault
_MODEL_READS = 50  # the most sections to embed before looking for one's links


class Neighbour(NamedTuple):
    place: Place
    began_at: float
    closeness: float  # from 0 to 1
    is_close: bool
    asks_the_same: bool


class Closeness:
    """Finds the sections close to a given one, among those that the catalogue has read."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue

    def links_for(self, section: Section, note: str) -> list[Neighbour]:
        """Choose up to three sections to link to, except any whose link back the person deleted."""
        incoming = LinkIndex(self.catalogue).leading_to(section.id)
        close = (each for each in self.neighbours(section, note) if each.is_close)
        return [each for each in close if incoming.get(each.place, True)][:_MOST_LINKS]

    @rebuilding
    def neighbours(self, section: Section, note: str) -> list[Neighbour]:
        """Return the likeliest sections outside the note with that identity, closest first."""
        subject, by_meaning = Subject.of(section), self._by_meaning(section)
        spread = self._spread_of(subject.weights)
        candidates = {*self._sharing_rare_terms(subject, spread, note), *by_meaning}
        rows = self.catalogue.database.rows(
            "SELECT value, subject, began_at, files.path, section, line, title FROM json_each(?) "
            "CROSS JOIN linkable ON linkable.id = value CROSS JOIN passages ON passages.id = value "
            "CROSS JOIN files ON files.id = file WHERE listed AND identity != ? AND section != ?",
            *(str(sorted(candidates)), note, section.id),
        )
        others = {row[0]: Subject(**json.loads(row[1])) for row in rows}
        spread |= self._spread_of({term for other in others.values() for term in other.weights})
        size = self._spread_of([""])[""] + _IMAGINED_SECTIONS
        rarity = {term: math.log(size / max(sections, 1)) for term, sections in spread.items()}
        found = []
        for passage, _, began_at, *place in rows:
            pair = Pair(subject, others[passage], rarity, by_meaning.get(passage, 0))
            verdict = pair.closeness, pair.is_close, pair.asks_the_same
            found.append(Neighbour(Place(*place), began_at, *verdict))
        return sorted(found, key=lambda each: (not each.asks_the_same, -each.closeness, each.place))

    def _spread_of(self, terms: Iterable[str]) -> dict[str, int]:
        sql = (
            "SELECT value, coalesce(sections, 0) FROM json_each(?) LEFT JOIN spread ON term = value"
        )
        return dict(self.catalogue.database.rows(sql, json.dumps(list(terms))))

    def _sharing_rare_terms(self, subject: Subject, spread: dict[str, int], note: str) -> list[int]:
        rare: list[str] = []
        sections = 0
        for term in sorted({*subject.named, *subject.question}, key=lambda t: (spread[t], t)):
            sections += spread[term]
            if sections > _MOST_RANKED:
                break
            rare += [term] if spread[term] else []
        if not rare:
            return []
        return self.catalogue.database.column(
            "SELECT subjects.rowid FROM subjects "
            "CROSS JOIN linkable ON linkable.id = subjects.rowid "
            "CROSS JOIN passages ON passages.id = linkable.id CROSS JOIN files ON files.id = file "
            "WHERE subjects MATCH ? AND listed AND identity != ? "
            "ORDER BY bm25(subjects), path, line LIMIT ?",
            *(f"{{named asked}}: ({words.any_of(rare)})", note, _CANDIDATES),
        )

    def _by_meaning(self, section: Section) -> dict[int, float]:
        if self.catalogue.model_folder:
            with suppress(NoModel):  # `search` and `doctor` report this
                meanings = Embeddings(self.catalogue)
                meanings.read(_MODEL_READS)
                asked = layout.title_of(section.body), layout.question_of(section.body)
                return meanings.close_to_question(*asked)
        return {}
