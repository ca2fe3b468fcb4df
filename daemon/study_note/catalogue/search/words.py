"""Words as the full-text index holds them."""

from __future__ import annotations

import re
import sqlite3
import threading
from collections.abc import Iterable
from functools import cache

from study_note.text.display import printable
from study_note.text.language import UNSPACED
from study_note.text.terms import telling_words

# FTS5 splits words at this, and we can take it out again for display.
_CUT = "\x1f"
# Private-use characters count as letters, which keeps C++ and C# apart from C.
_SIGNS = {"++": "\ue000", "#": "\ue001"}
_MOST_REMEMBERED = 20_000

_stems: dict[str, str] = {}
_stemming = threading.Lock()


def indexed(text: str) -> str:
    """Make each character of an unspaced script a word, so that any run of them is a phrase."""
    text = printable(text)
    if not text.isascii():
        text = re.sub(f"[{UNSPACED}]+", lambda run: _CUT.join(["", *run[0], ""]), text)
    if "++" not in text and "#" not in text:
        return text
    return re.sub(r"(?<=[A-Za-z])(\+\+|#)(?![A-Za-z])", lambda m: _SIGNS[m[1]] + _CUT, text)


def shown(text: str) -> str:
    for sign, stand_in in _SIGNS.items():
        text = text.replace(stand_in, sign)
    return " ".join(text.replace(_CUT, "").split())


def quoted(phrase: str) -> str:
    return '"' + phrase.replace('"', '""') + '"'


def any_of(phrases: Iterable[str]) -> str:
    return " OR ".join(map(quoted, phrases))


def terms_of(text: str) -> list[str]:
    """Return the stems of a text's telling words."""
    return stems(telling_words(text))


def characters_of(terms: Iterable[str]) -> list[str]:
    """List the terms' CJK characters, since a reworded Chinese word often keeps one of them."""
    return re.findall(f"[{UNSPACED}]", "".join(terms))


def stems(words: list[str]) -> list[str]:
    """Stem words with SQLite's own tokenizer, so that they match its index exactly."""
    with _stemming:
        if len(_stems) > _MOST_REMEMBERED:
            _stems.clear()
        new = [word for word in set(words) if word not in _stems and _is_english(word)]
        if new:
            stemmer = _stemmer()
            stemmer.execute("INSERT INTO words VALUES (?)", [" ".join(new)])
            found = stemmer.execute("SELECT offset, term FROM stems")
            _stems.update((new[position], stem) for position, stem in found)
            stemmer.rollback()
        return [_stems.get(word, word) for word in words]


def _is_english(word: str) -> bool:
    return word.isascii() and word.isalpha() and len(word) < 64


@cache
def _stemmer() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    connection.execute("CREATE VIRTUAL TABLE words USING fts5(text, tokenize = 'porter ascii')")
    connection.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
    return connection
