"""Proposing topics for the notes in the inbox, from their words alone, and moving them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from study_note.catalogue.files import Catalogue
from study_note.catalogue.links.closeness import Closeness
from study_note.catalogue.search.passages import PassageIndex
from study_note.catalogue.search.words import terms_of
from study_note.domain.values import Conversation, VaultPath
from study_note.notes.library import Library
from study_note.text.errors import FORESEEN, explain
from study_note.text.language import HAN
from study_note.text.messages import Message
from study_note.text.prose import masked
from study_note.text.terms import telling_words
from study_note.vault.disk import topics
from study_note.vault.errors import VaultError
from study_note.vault.format import escaping, tags
from study_note.vault.page import Page, read_page

_SECTIONS_COMPARED = 5  # of a long note
_KINDRED = 0.08  # two notes this close are taken to mean the same by a shared word
_NO_FIELD = frozenset(
    terms_of(
        "basics introduction overview guide notes error problem question answer function value "
        "type data code file method time number list system model test fix find change "
        "问题 方法 原因 作用 使用 原理 基础 概念 含义 计算 区别"
    )
)


class Move(NamedTuple):
    path: VaultPath
    title: str
    conversation: str


class Proposal(NamedTuple):
    topic: str
    is_new: bool
    notes: list[Move]


class FilingPlan(NamedTuple):
    proposals: list[Proposal]
    left: int  # notes for which nothing fits


class _Note(NamedTuple):
    move: Move
    names: set[str]  # what its subject or its field might be called
    tags: set[str]  # those of the names that the note model chose
    close: Counter[VaultPath]  # the paths of the notes that it would link to, with their closeness
    kindred: set[VaultPath]


def plan(library: Library) -> FilingPlan:
    """Propose topics for the inbox's notes, preferring those that exist.

    A new topic needs two notes, and is named with a word or tag that they share.
    """
    catalogue, root = library.catalogue, library.vault.root
    catalogue.refresh(thorough=True)
    PassageIndex(catalogue).read_new_notes()
    notes = {page.path: _described(catalogue, page) for page in _unfiled(library)}
    known = [topic for topic in topics.existing(root) if not topics.is_inbox(topic)]
    chosen = {path: topic for path, note in notes.items() if (topic := _existing(note, known))}
    while group := _largest_group([note for path, note in notes.items() if path not in chosen]):
        name, paths = group
        if not topics.is_inbox(topic := topics.proposed(name, root, may_be_new=True)):
            chosen |= dict.fromkeys(paths, topic)
        for note in notes.values():
            note.names.discard(name)
    for path, note in notes.items():
        followed = (chosen[other] for other, _ in note.close.most_common() if other in chosen)
        if path not in chosen and (topic := next(followed, "")):
            chosen[path] = topic

    moves = defaultdict(list)
    for path, topic in sorted(chosen.items()):
        moves[topic].append(notes[path].move)
    proposals = [Proposal(topic, topic not in known, moves[topic]) for topic in sorted(moves)]
    return FilingPlan(proposals, len(notes) - len(chosen))


def carry_out(library: Library, proposals: list[Proposal]) -> tuple[int, list[Message]]:
    """Move the proposed notes. Return how many moved, and the problems."""
    moved, problems = 0, []
    for topic, _, notes in proposals:
        for note in notes:
            try:
                _move(library, note, topic)
                moved += 1
            except FORESEEN as error:
                problems.append(explain(error))
    return moved, problems + list(filter(None, [library.indexer.catch_up()]))


def renamed(library: Library, proposal: Proposal, typed: str) -> Proposal:
    known = topics.existing(library.vault.root)
    topic = topics.from_typed(typed, known)
    return proposal._replace(topic=topic, is_new=topic not in known)


def _move(library: Library, note: Move, topic: str) -> None:
    target = topics.path_in(library.vault.root, topic, note.path)
    with library.vault.writing() as writer:
        library.indexer.mark_behind()
        writer.move(note.path, target)
        if note.conversation:
            library.notes.remember(Conversation.parse(note.conversation), target)


def _unfiled(library: Library) -> Iterator[Page]:
    """Yield the inbox's notes, except those that were pinned there."""
    for path in library.catalogue.paths(topics.INBOX):
        with suppress(VaultError, OSError):  # the catalogue reports this
            page = read_page(library.vault, path) if "/" in path else None
            owner = Conversation.parse(page.head.conversation) if page else None
            if page and owner and not topics.is_inbox(library.store.conversations[owner].topic):
                yield page


def _described(catalogue: Catalogue, page: Page) -> _Note:
    sections = [passage.section for passage in page.passages if passage.section]
    close, kindred = Counter[VaultPath](), set()
    for section in sections[:_SECTIONS_COMPARED]:
        for each in Closeness(catalogue).neighbours(section, page.head.identity):
            if each.is_close:
                close[each.place.path] += round(100 * each.closeness)
            if each.closeness >= _KINDRED:
                kindred.add(each.place.path)
    titles = [page.head.title, *(passage.title for passage in page.passages)]
    every_tag = [tags.as_typed(tag) for section in sections for tag in section.tags]
    names = {*every_tag, *_words_in(" , ".join(every_tag))}
    prose = masked(page.markdown, keep_formulas=True)
    names |= {word for word in _words_in(" , ".join(titles)) if _names_a_subject(word, prose)}
    pairs = re.findall(r"(?=\b([a-z]{3,} [a-z]{3,})\b)", " , ".join(titles).lower())
    phrases = (p for p in pairs if len(telling_words(p)) == 2 and prose.lower().count(p) > 2)
    names |= {phrase.replace(" ", "-") for phrase in phrases if names & set(phrase.split())}
    move = Move(page.path, escaping.restored(page.head.title), page.head.conversation)
    return _Note(move, names, set(every_tag), close, kindred)


def _words_in(text: str) -> Iterator[str]:
    """Yield a text's candidate topic names. In Chinese, try every run of 2 to 4 characters."""
    telling = set(telling_words(text))
    yield from (word for word in telling if word.isascii() and len(word) > 2 and word[0].isalpha())
    for run in re.findall(f"[{HAN}]+", text):
        pieces = (run[at : at + n] for n in (2, 3, 4) for at in range(len(run) - n + 1))
        yield from (piece for piece in pieces if {piece[:2], piece[-2:]} <= telling)


def _names_a_subject(word: str, prose: str) -> bool:
    """Whether a title's word is used as a noun or a name in its note, unlike `know` or `import`."""
    if not word.isascii():
        return True
    after_an_article = rf"(?i:\b(?:an?|the|of|in|with|about|between|is|are) {re.escape(word)}s?\b)"
    as_a_name = rf"(?<=[a-z,] )(?=[A-Z])(?i:{re.escape(word)})\b"
    as_a_verb = rf"(?i)\b(?:I|you|we|to|can|should|please|don['’]t|me) {re.escape(word)}\b"
    uses = len(re.findall(f"{after_an_article}|{as_a_name}", prose))
    return uses > len(re.findall(as_a_verb, prose))


def _existing(note: _Note, known: list[str]) -> str:
    votes, named = Counter[str](), set(terms_of(" ".join(note.names)))
    for path, closeness in note.close.items():
        votes[topics.of_path(path)] += closeness
    for topic in known:
        if (terms := set(terms_of(topic))) and terms <= named:
            votes[topic] += 50
    return next((topic for topic, _ in votes.most_common() if topic in known), "")


def _largest_group(notes: list[_Note]) -> tuple[str, list[VaultPath]] | None:
    """Return the name that the most related notes share, and their paths, or None.

    Ties go to a tag, and then to the longer name.
    """
    bearers = defaultdict(list)
    for note in notes:
        for name in note.names:
            bearers[name].append(note)
    groups = {}
    for name, named in bearers.items():
        if len(named) > 1 and not set(terms_of(name)) <= _NO_FIELD:
            paths = {note.move.path for note in named}
            akin = {p for n in named if n.kindred & paths for p in (n.move.path, *n.kindred)}
            groups[name] = sorted(paths & akin)

    def merit(name: str) -> tuple[int, int, int]:
        return len(groups[name]), sum(name in note.tags for note in bearers[name]), len(name)

    best = max(sorted(groups), key=merit, default="")
    return (best, groups[best]) if best and groups[best] else None
