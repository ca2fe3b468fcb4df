"""Obsidian's `[[links]]`, which people write in their own files and in our notes."""

from __future__ import annotations

import re
from collections.abc import Iterator

from study_note.text.prose import masked

# `df[["a"]]`, `[[ -f x ]]` and `[[1, 2]]` are code, but `[[2026-01-05]]` names a daily note.
WIKILINK = re.compile(
    r"(?<![A-Za-z0-9_\\])(?P<embeds>!?)\[\[(?![\s\"'])"
    r"(?=\d{4}-\d\d|\d{8}|(?![\d\s,.-]+\]))"
    r"(?P<target>[^\[\]|\n]{1,300}?)(?:\\?\|(?P<words>[^\[\]\n]{1,300}))?\]\]"
)
BLOCK_ID = re.compile(r"(?:^|[ \t\n])(\^[A-Za-z][A-Za-z0-9-]+|\^[0-9a-z]{6})\Z")


def found_in(text: str) -> Iterator[re.Match[str]]:
    """Yield the wikilinks that are outside code and formulas."""
    return WIKILINK.finditer(masked(text, keep_formulas=True) if "[[" in text else "")


def name_of(target: str) -> str:
    """Return the name by which a link and a file or an alias are matched."""
    return target.partition("#")[0].strip().rpartition("/")[2].casefold().removesuffix(".md")


def anchor_of(place: str) -> str:
    """Name a heading or a `^block` in a page's address.

    Only letters and digits count, since they are what Obsidian's and GitHub's links agree on.
    """
    kind = "b" if place.startswith("^") else "h"
    return f"{kind}-{''.join(filter(str.isalnum, place.casefold()))}"
