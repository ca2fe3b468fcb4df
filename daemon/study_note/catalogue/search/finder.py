"""Finding passages: those with every word of a query, and those that come close to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from study_note.catalogue.files import Catalogue, rebuilding
from study_note.catalogue.search import words
from study_note.catalogue.search.passages import PassageIndex
from study_note.catalogue.search.query import AnyWord, EveryWord
from study_note.domain.values import VaultPath
from study_note.text.display import MATCH_END, MATCH_START
from study_note.vault.format import escaping

_BY_COLUMN = "bm25(texts, 5, 3, 2, 1, 1)"
_CANDIDATES = 200
_MOST_SIMILAR = 10
_FEWEST_CHARACTERS = 3
_WEIGHT_OF_MEANING = 0.85
_OPENING_CHARS = 160
_JOINED = "CROSS JOIN passages ON passages.id = {} CROSS JOIN files ON files.id = file"


class Hit(NamedTuple):
    path: VaultPath
    section: str
    line: int
    title: str
    snippet: str  # with MATCH_START and MATCH_END around what matched


@dataclass(frozen=True, slots=True)
class Scope:
    """Which passages to search."""

    topic: str = ""
    tag: str = ""
    since: float = 0

    def as_sql(self) -> tuple[str, list[object]]:
        tests: list[str] = ["listed"]
        values: list[object] = []
        if self.topic:
            tests.append("topic = ? COLLATE NOCASE")
            values.append(self.topic)
        if self.tag:
            tests.append("(instr(passages.tags, ?) OR instr(passages.tags, ?))")
            values += [f" {self.tag} ", f" {self.tag}/"]
        if self.since:
            tests.append("touched_at >= ?")
            values.append(self.since)
        return " AND ".join(tests), values


class Search:
    """Searches the passages in a scope. With `answers` false, no snippet shows a card's answer."""

    def __init__(self, catalogue: Catalogue, scope: Scope, *, answers: bool = True) -> None:
        self.catalogue, self._answers = catalogue, answers
        self._test, self._values = scope.as_sql()

    @rebuilding
    def with_every_word(self, typed: str, limit: int) -> list[Hit]:
        PassageIndex(self.catalogue).read_new_notes()
        query = EveryWord.of(typed)
        if not query.phrases and not query.signs:
            return []
        tests = [self._test, *("instr(texts.title || body, ?)" for _ in query.signs)]
        values, order = [*self._values, *query.signs], "path"
        if query.phrases:
            tests.append("texts MATCH ?")
            values.append(query.phrases)
            order = _BY_COLUMN
        with self.catalogue.database.snapshot():
            passages = self.catalogue.database.column(
                f"SELECT texts.rowid FROM texts {_JOINED.format('texts.rowid')} "
                f"WHERE {' AND '.join(tests)} ORDER BY {order} LIMIT ?",
                *(*values, 2 * limit),
            )
            return self._hits(passages, query, limit, besides=[])

    @rebuilding
    def similar(
        self, typed: str, limit: int, besides: list[Hit], by_meaning: Mapping[int, float]
    ) -> list[Hit]:
        """Find passages close to a query. `by_meaning` has embedding scores from 0 to 1, if any."""
        PassageIndex(self.catalogue).read_new_notes()
        with self.catalogue.database.snapshot():
            query = AnyWord.of(typed, self.catalogue.database)
            scores = self._by_words(query, len(besides) + _CANDIDATES)
            if by_meaning:
                scores = _blended(scores, {p: by_meaning[p] for p in self._in_scope(by_meaning)})
            ranked = sorted(scores, key=lambda passage: -scores[passage])
            to_mark = EveryWord(query.in_texts, [])
            return self._hits(ranked, to_mark, min(limit, _MOST_SIMILAR), besides)

    @rebuilding
    def latest(self, limit: int) -> list[Hit]:
        PassageIndex(self.catalogue).read_new_notes()
        with self.catalogue.database.snapshot():
            passages = self.catalogue.database.column(
                "SELECT passages.id FROM passages JOIN files ON files.id = file "
                f"WHERE {self._test} AND section != '' "
                "ORDER BY touched_at DESC, path, line LIMIT ?",
                *(*self._values, limit),
            )
            return self._hits(passages, EveryWord("", []), limit, besides=[])

    def _by_words(self, query: AnyWord, most: int) -> dict[int, float]:
        """Add up BM25 on the whole text, on the subject, and on the subject's characters."""
        scores: dict[int, float] = defaultdict(float)
        if query.known:
            for passage, score in self._best("texts", _BY_COLUMN, query.in_texts, most):
                scores[passage] += score / 2
            for passage, score in self._best("subjects", "bm25(subjects)", query.in_subjects, most):
                scores[passage] += score
        if query.characters:
            best = self._best("subjects", "bm25(subjects)", query.in_characters, most)
            for passage, score in best:
                if passage in scores or self._has_most_of(passage, query.characters):
                    scores[passage] += score
        return scores

    def _best(self, table: str, rank: str, match: str, most: int) -> list[tuple[int, float]]:
        return self.catalogue.database.rows(
            f"SELECT {table}.rowid, -{rank} FROM {table} {_JOINED.format(f'{table}.rowid')} "
            f"WHERE {table} MATCH ? AND {self._test} ORDER BY 2 DESC LIMIT ?",
            *(match, *self._values, most),
        )

    def _has_most_of(self, passage: int, characters: list[str]) -> bool:
        sql = "SELECT characters FROM subjects WHERE rowid = ?"
        shared = set(characters) & set(self.catalogue.database.value(sql, passage))
        return len(shared) >= max(_FEWEST_CHARACTERS, len(characters) / 2)

    def _in_scope(self, passages: Iterable[int]) -> list[int]:
        return self.catalogue.database.column(
            f"SELECT value FROM json_each(?) {_JOINED.format('value')} WHERE {self._test}",
            *(str(list(passages)), *self._values),
        )

    def _hits(
        self, passages: list[int], query: EveryWord, limit: int, besides: list[Hit]
    ) -> list[Hit]:
        places = self.catalogue.database.rows(
            "SELECT value, files.path, section, line, title "
            f"FROM json_each(?) {_JOINED.format('value')}",
            str(passages),
        )
        taken = {(hit.path, hit.line) for hit in besides}
        with_a_section = {hit.path for hit in besides} | {row[1] for row in places if row[2]}
        hits: list[Hit] = []
        for passage, path, section, line, title in places:
            if len(hits) == limit:
                break
            if (path, line) in taken:
                continue
            snippet = self._snippet(passage, query)
            # A note's bare title is worth showing only if nothing in the note matched.
            if section or snippet or path not in with_a_section:
                title = words.shown(words.indexed(escaping.restored(title)))
                hits.append(Hit(path, section, line, title, snippet))
        return hits

    def _snippet(self, passage: int, query: EveryWord) -> str:
        """Return the text around what matched, or else the passage's opening."""
        database, marks = self.catalogue.database, f"'{MATCH_START}', '{MATCH_END}', '…', 32"
        if query.phrases:
            for body, answer in database.rows(
                f"SELECT snippet(texts, 3, {marks}), snippet(texts, 4, {marks}) FROM texts "
                "WHERE texts MATCH ? AND rowid = ?",
                *(query.phrases, passage),
            ):
                only_an_answer_matched = MATCH_START in answer and MATCH_START not in body
                return words.shown(answer if self._answers and only_an_answer_matched else body)
        body = database.value("SELECT body FROM texts WHERE rowid = ?", passage)
        if query.signs:
            before, sign, after = body.partition(query.signs[0])
            return words.shown(f"{before[-80:]}{MATCH_START}{sign}{MATCH_END}{after[:80]}")
        body = words.shown(body)
        return body if len(body) <= _OPENING_CHARS else f"{body[:_OPENING_CHARS]}…"


def _blended(by_words: Mapping[int, float], by_meaning: Mapping[int, float]) -> dict[int, float]:
    best = max(by_words.values(), default=1)
    return {
        passage: (1 - _WEIGHT_OF_MEANING) * by_words.get(passage, 0) / best
        + _WEIGHT_OF_MEANING * by_meaning.get(passage, 0)
        for passage in {*by_words, *by_meaning}
    }
