"""Full-text search over the sections, in English, in unspaced Chinese, and in code."""

from __future__ import annotations

import re
from typing import NamedTuple

from study_note.catalogue.contents import fill
from study_note.catalogue.files import Catalogue, rebuilding
from study_note.text.display import MATCH_END, MATCH_START, printable
from study_note.text.language import HAN
from study_note.vault import contain, layout, recall
from study_note.vault.page import Page

_MAX_QUERY_WORDS = 100
# FTS5 splits words at this, and we can take it out again for display.
_CUT = "\x1f"
# Private-use characters count as letters, which keeps C++ and C# apart from C.
_SIGNS = {"++": "\ue000", "#": "\ue001"}
# Chinese and Japanese have no spaces, and Korean attaches its particles to the word before them.
_UNSPACED = f"[{HAN}\u3040-\u30ff\uac00-\ud7af]+"


class Hit(NamedTuple):
    path: str
    section: str
    line: int
    title: str
    snippet: str  # with MATCH_START and MATCH_END around what matched


class _Words(NamedTuple):
    section: str
    line: int
    title: str
    body: str
    answers: str


class _Query(NamedTuple):
    phrases: str  # for FTS5
    signs: list[str]  # words with no letter, such as && or $?, which FTS5 cannot find

    @classmethod
    def parse(cls, typed: str) -> _Query:
        words = map(_indexed, typed.encode(errors="replace").decode().split())
        distinct = list(dict.fromkeys(filter(None, words)))[:_MAX_QUERY_WORDS]
        signs = [word for word in distinct if not re.search(r"[^\W_]", word)]
        escaped = (word.replace('"', '""') for word in distinct if word not in signs)
        return cls(" ".join(f'"{word}"' for word in escaped), signs)


class WordIndex:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue

    @rebuilding
    def read_new_notes(self) -> None:
        fill(self.catalogue, "has_words", _words_of, self._store)

    @rebuilding
    def find(self, typed: str, *, topic: str, limit: int, answers: bool = True) -> list[Hit]:
        """Every word must occur. With `answers` false, no snippet shows a card's answer."""
        self.read_new_notes()
        query = _Query.parse(typed)
        if not query.phrases and not query.signs:
            return []
        with self.catalogue.database.snapshot():
            matches = self._matches(query, topic, 2 * limit)
            with_a_section = {path for _, path, section, _ in matches if section}
            hits: list[Hit] = []
            for passage, path, section, line in matches:
                hit = Hit(path, section, line, *self._excerpt(passage, query, answers))
                # A note's bare title is worth showing only if nothing in the note matched.
                if section or hit.snippet or path not in with_a_section:
                    hits.append(hit)
                if len(hits) == limit:
                    break
        return hits

    def _matches(self, query: _Query, topic: str, limit: int) -> list[tuple[int, str, str, int]]:
        tests = ["instr(title || body, ?)" for _ in query.signs]
        values, order = list(query.signs), "path"
        if query.phrases:
            tests.append("texts MATCH ?")
            values.append(query.phrases)
            order = "bm25(texts, 5, 1, 1)"
        return self.catalogue.database.rows(
            "SELECT texts.rowid, path, section, line FROM texts "
            "CROSS JOIN passages ON passages.id = texts.rowid CROSS JOIN files ON files.id = file "
            f"WHERE {' AND '.join(tests)} AND listed AND ? COLLATE NOCASE IN ('', topic) "
            f"ORDER BY {order} LIMIT ?",
            *(*values, topic, limit),
        )

    def _excerpt(self, passage: int, query: _Query, answers: bool) -> tuple[str, str]:
        """Return a passage's title, and the text around what matched."""
        database = self.catalogue.database
        if not query.phrases:
            ((title, body),) = database.rows(
                "SELECT title, body FROM texts WHERE rowid = ?", passage
            )
            before, sign, after = body.partition(query.signs[0])
            return _shown(title), _shown(
                f"{before[-80:]}{MATCH_START}{sign}{MATCH_END}{after[:80]}"
            )
        marks = f"'{MATCH_START}', '{MATCH_END}', '…', 32"
        ((title, body, answer),) = database.rows(
            f"SELECT title, snippet(texts, 1, {marks}), snippet(texts, 2, {marks}) FROM texts "
            "WHERE texts MATCH ? AND rowid = ?",
            *(query.phrases, passage),
        )
        only_an_answer_matched = MATCH_START in answer and MATCH_START not in body
        return _shown(title), _shown(answer if answers and only_an_answer_matched else body)

    def _store(self, file: int, passages: list[_Words]) -> None:
        database = self.catalogue.database
        for words in passages:
            insert = "INSERT INTO passages VALUES (NULL, ?, ?, ?) RETURNING id"
            passage = database.value(insert, file, words.section, words.line)
            database.run(
                "INSERT INTO texts (rowid, title, body, answers) VALUES (?, ?, ?, ?)",
                *(passage, words.title, words.body, words.answers),
            )


def _words_of(page: Page) -> list[_Words]:
    found = []
    for passage in page.passages:
        body, answers = recall.split_answers(layout.without_labels(passage.text))
        body = re.sub(r"\A#.*|^```.*|\*\*", "", body, flags=re.MULTILINE)
        if body.strip() or passage.id or passage is page.passages[0]:
            texts = (_indexed(contain.restored(text)) for text in (passage.title, body, answers))
            found.append(_Words(passage.id, passage.line, *texts))
    return found


def _indexed(text: str) -> str:
    """Make each character of such a script a word, so that any run of them is a phrase."""
    text = printable(text)
    if not text.isascii():
        text = re.sub(_UNSPACED, lambda run: _CUT.join(["", *run[0], ""]), text)
    return re.sub(r"(?<=[A-Za-z])(\+\+|#)(?![A-Za-z])", lambda m: _SIGNS[m[1]] + _CUT, text)


def _shown(text: str) -> str:
    for sign, stand_in in _SIGNS.items():
        text = text.replace(stand_in, sign)
    return " ".join(text.replace(_CUT, "").split())
