"""The person's own Markdown, which `include` names. It is read, and never written."""

from __future__ import annotations

import posixpath
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import pairwise

from study_note.domain.values import digest
from study_note.vault import front_matter, own_cards, tags
from study_note.vault.folder import Vault
from study_note.vault.head import FRONT_MATTER, INCLUDED, Head
from study_note.vault.markdown import blocks
from study_note.vault.note import with_lf
from study_note.vault.page import Page, Passage

_DECK_TAG = "flashcards"


def matches(patterns: Iterable[str], path: str) -> bool:
    """`*` stays within a folder, and `**` crosses any number. A folder's name takes all of it."""
    return any(_matches(_parts(pattern), _parts(path)) for pattern in patterns)


def read_page(vault: Vault, path: str) -> Page | None:
    """Each heading begins a passage. Raises `VaultError` or `OSError`."""
    if (raw := vault.read(path)) is None:
        return None
    text = with_lf(raw).removeprefix("\ufeff")
    if found := FRONT_MATTER.match(text):
        text = "\n" * found[0].count("\n") + text[found.end() :]
    every_tag = (*front_matter.of(raw).tags, *tags.in_text(text))
    is_a_deck = any(tag.partition("/")[0] == _DECK_TAG for tag in every_tag)
    title = posixpath.basename(path)[: -len(".md")]
    passages = tuple(_passages(text, title, is_a_deck))
    return Page(path, Head("", title, "", INCLUDED + path), raw, passages, is_ours=False)


def _passages(text: str, title: str, is_a_deck: bool) -> Iterator[Passage]:
    lines, headings = text.split("\n"), {0: title}
    for token, content in pairwise(blocks().parse(text)):
        if token.type == "heading_open" and token.level == 0 and token.map:
            headings[token.map[0]] = " ".join(content.content.split()) or title
    seen = Counter[str]()
    for first, end in pairwise([*headings, len(lines)]):
        heading, body = headings[first], "\n".join(lines[first:end])
        if body.strip():
            seen[heading] += 1
            passage_id = digest(f"{heading} {seen[heading]}", 16)
            cards = own_cards.cards_in(body, is_a_deck=is_a_deck)
            yield Passage(passage_id, heading, body, first, own_cards=cards)


def _parts(path: str) -> list[str]:
    parts = unicodedata.normalize("NFC", path).split("/")
    return [
        part[:-3] + ".md" if part.endswith(".MD") else part for part in parts if part.strip(".")
    ]


def _matches(pattern: list[str], path: list[str]) -> bool:
    if not pattern or not path:
        return not pattern
    first, *rest = pattern
    if first == "**":
        return any(_matches(rest, path[skipped:]) for skipped in range(len(path)))
    is_match = first == path[0] or fnmatchcase(path[0], first)
    if len(path) > 1 and not rest and first == "*":
        return False  # `diary/*` names files, and not the folders beside them
    return is_match and _matches(rest, path[1:])
