"""The person's own Markdown, which `include` names. It is read, and never written."""

from __future__ import annotations

import posixpath
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import pairwise

from study_note.domain.values import VaultPath, digest
from study_note.text.file_names import folded
from study_note.text.line_ends import with_lf
from study_note.text.prose import formula_blocks
from study_note.vault.disk.folder import Vault
from study_note.vault.disk.head import INCLUDED, Head
from study_note.vault.format import front_matter, tags
from study_note.vault.format.card_items import Placed
from study_note.vault.format.markdown import blocks
from study_note.vault.included import card_syntax, own_cards
from study_note.vault.included.card_syntax import CardSyntax
from study_note.vault.page import Page, Passage


def matches(patterns: Iterable[str], path: VaultPath) -> bool:
    """Whether a path matches any pattern, in any case.

    `*` stays within a folder, and `**` crosses any number. A folder's name matches all of it.
    """
    return any(_matches(_parts(pattern), _parts(path)) for pattern in patterns)


def read_page(vault: Vault, path: VaultPath) -> Page | None:
    """Read an included file, with a passage for each heading. Raises `VaultError` or `OSError`."""
    if (raw := vault.read(path)) is None:
        return None
    text = with_lf(raw).removeprefix("\ufeff")
    if found := front_matter.BLOCK.match(text):
        text = "\n" * found[0].count("\n") + text[found.end() :]
    every_tag = (*front_matter.FrontMatter(raw).tags, *tags.in_text(text))
    syntax, _ = card_syntax.of(vault)  # the catalogue reports settings that cannot be read
    title = posixpath.basename(path)[: -len(".md")]
    passages = tuple(_passages(text, title, syntax if syntax.is_a_deck(path, every_tag) else None))
    return Page(path, Head("", title, "", INCLUDED + path), raw, passages, is_ours=False)


def _passages(text: str, title: str, deck_syntax: CardSyntax | None) -> Iterator[Passage]:
    lines, headings = text.split("\n"), _headings(text, title)
    cards = own_cards.cards_in(text, deck_syntax, list(headings))
    for card, first, end in reversed(cards):
        for inside in range(first + 1, end):  # a heading in a card begins no passage
            headings.pop(inside, None)
        # A title must not give away the answer of a card that is written in it.
        heading = headings.get(first, title)
        if heading != title and card.back in heading and heading not in card.front:
            headings[first] = " ".join(card.front.split())
    seen, starts = Counter[str](), [placed.first for placed in cards]
    for first, end in pairwise([*headings, len(lines)]):
        heading, body = headings[first], "\n".join(lines[first:end])
        if body.strip():
            seen[heading] += 1
            passage_id = digest(f"{heading} {seen[heading]}", 16)
            within = cards[bisect_left(starts, first) : bisect_left(starts, end)]
            placed = tuple(Placed(card, at - first, stop - first) for card, at, stop in within)
            yield Passage(passage_id, heading, body, first, own_cards=placed)


def _headings(text: str, title: str) -> dict[int, str]:
    """Map line numbers to headings. A line of `=` inside a formula makes no heading."""
    in_formulas = {at for first, last in formula_blocks(text) for at in range(first + 1, last)}
    headings = {0: title}
    for token, content in pairwise(blocks().parse(text)):
        if token.type != "heading_open" or token.level or not token.map:
            continue
        if token.map[1] - 1 not in in_formulas:
            headings[token.map[0]] = " ".join(content.content.split()) or title
    return headings


def _parts(path: str) -> list[str]:
    return [part for part in folded(path).split("/") if part.strip(".")]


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
