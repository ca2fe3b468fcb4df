"""A concept's guide: one lesson that a model writes from the concept's sections."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from study_note.app.library.sending import Sender, Source, numbered, sources_at
from study_note.catalogue.concepts.concept_index import Concept, concepts_of
from study_note.catalogue.concepts.members import members_of
from study_note.catalogue.files import Catalogue
from study_note.catalogue.search.passages import PassageIndex
from study_note.domain.provider import InvalidReply
from study_note.domain.values import VaultPath, digest
from study_note.drafting.from_notes.citations import Guide, Statement, supported
from study_note.drafting.redaction import Redactor
from study_note.notes.library import Library
from study_note.text import language
from study_note.text.messages import Message
from study_note.vault.disk import topics
from study_note.vault.disk.head import GUIDE, INCLUDED
from study_note.vault.format import tags
from study_note.vault.format.note import Note, parse
from study_note.vault.study import guides

__all__ = ["Guide"]

_MOST_SOURCES = 30


class GuideFile(NamedTuple):
    path: VaultPath
    is_stale: bool  # its concept's sections have changed since it was written


class GuidePlan(NamedTuple):
    name: str
    sources: list[Source]
    left_out: int  # sections that there was no room for
    basis: str
    language: str
    kept_headings: list[str]
    replaces: bool

    @property
    def message(self) -> dict[str, object]:
        facts = {"concept": self.name, "language": {"zh": "Chinese"}.get(self.language, "English")}
        return {**facts, "kept_headings": self.kept_headings, "sources": numbered(self.sources)}

    def remarks(self) -> list[Message]:
        left_out = Message("guide.left_out", sections=self.left_out)
        return [*[left_out] * bool(self.left_out), *[Message("guide.replaces")] * self.replaces]


class Written(NamedTuple):
    path: VaultPath
    dropped: int  # statements whose citations were not true

    def remarks(self) -> list[Message]:
        return [Message("citations.dropped", statements=self.dropped)] if self.dropped else []


def guide_of(catalogue: Catalogue, concept: Concept) -> GuideFile | None:
    if not (found := _opened(catalogue, concept)):
        return None
    return GuideFile(found[0], found[1].meta.get("basis") != _basis_of(catalogue, concept))


def concept_of(catalogue: Catalogue, path: VaultPath) -> Concept | None:
    """Return the concept that a note is the guide of, if any."""
    name = catalogue.guides().get(path)
    return concepts_of(catalogue).find(name) if name else None


def plan(library: Library, typed: str, sender: Sender | None) -> GuidePlan:
    """Choose a guide's sources. With no `sender`, an agent is to write it."""
    (catalogue := library.catalogue).catch_up()
    concept = concepts_of(catalogue).named(typed)
    passages = members_of(catalogue, concept).all
    sources = sources_at(library, passages[:_MOST_SOURCES])
    sources = sender.fitting(sources) if sender else sources
    old, chosen = _opened(catalogue, concept), library.settings.language
    spoken = Counter(language.detect(source.text) for source in sources).most_common(1)
    by_name = language.detect(typed) if not typed.isascii() else spoken[0][0] if spoken else "en"
    return GuidePlan(
        name=concept.name if typed.isascii() == concept.name.isascii() else typed.strip(),
        sources=sources,
        left_out=len(passages) - len(sources),
        basis=_basis_of(catalogue, concept),
        language=by_name if chosen == "auto" else chosen,
        kept_headings=guides.kept_headings(old[1]) if old else [],
        replaces=bool(old),
    )


def write(library: Library, planned: GuidePlan, sender: Sender) -> Written:
    notes = (source.note for source in planned.sources)
    guide = sender.ask("guide", planned.message, Guide, notes, lambda g: _checked(g, planned))
    return save(library, planned, guide)


def save(library: Library, planned: GuidePlan, guide: Guide) -> Written:
    """Check a guide's citations, and write what they bear out. Raises `InvalidReply` if nothing."""
    parts, catalogue = _checked(guide, planned), library.catalogue
    mask, sources = Redactor(library.settings.secret_patterns), planned.sources
    writing = guides.Writing(
        [(mask(heading), [_item(s, sources, mask) for s in said]) for heading, said in parts],
        planned.basis,
        {guides.name_of(source.place.path): digest(source.note, 32) for source in sources},
    )
    catalogue.catch_up()
    with library.vault.writing() as writer:
        found = _opened(catalogue, concepts_of(catalogue).named(planned.name))
        path, note = found or _begun(library, planned)
        library.indexer.mark_behind()
        writer.replace(path, guides.renewed(note, writing), expected=note.text if found else None)
    library.indexer.catch_up()
    given = sum(len(part.statements) for part in guide.parts) + len(guide.disagreements)
    return Written(path, given - sum(len(said) for _, said in parts))


def _checked(guide: Guide, planned: GuidePlan) -> list[tuple[str, list[Statement]]]:
    texts = [source.text for source in planned.sources]
    parts = [(part.heading or planned.name, part.statements) for part in guide.parts]
    parts.append((guides.DISAGREEMENTS.words(planned.language), [*guide.disagreements]))
    kept = [(heading, true) for heading, said in parts if (true := supported(said, texts))]
    if not kept:
        raise InvalidReply("citations.none_true")
    return kept


def _item(statement: Statement, sources: Sequence[Source], mask: Redactor) -> str:
    cited = {each.source: sources[each.source - 1].place for each in statement.citations}
    links = (guides.link_to(place.path, place.plain_title, n) for n, place in sorted(cited.items()))
    return guides.item(mask(statement.text), mask(statement.block), links)


def _opened(catalogue: Catalogue, concept: Concept) -> tuple[VaultPath, Note] | None:
    concepts, vault = concepts_of(catalogue), catalogue.vault
    for path, name in catalogue.guides().items():
        if concepts.find(name) is concept and (text := vault.read(path)):
            return path, parse(text, vault.root / path)
    return None


def _begun(library: Library, planned: GuidePlan) -> tuple[VaultPath, Note]:
    """Make an empty guide, in the topic that most of its sources are in."""
    ours = (each.place.topic for each in planned.sources if not each.note.startswith(INCLUDED))
    topic = next((topic for topic, _ in Counter(ours).most_common()), topics.INBOX)
    identity, today = GUIDE + (tags.named(planned.name) or planned.name), library.clock.today()
    title = Message("guide.title", name=planned.name).words(planned.language)
    name = topics.note_name(title, digest(identity, 32), today)
    path = topics.path_in(library.vault.root, topic, name)
    return path, guides.new(identity, title, today, planned.language)


def _basis_of(catalogue: Catalogue, concept: Concept) -> str:
    return PassageIndex(catalogue).digest_of(list(concept.passages))
