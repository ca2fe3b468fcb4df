"""Full-text search over the sections, in English, in unspaced Chinese, and in code."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from study_note.config.places import Places
from study_note.study.mirror import FILES, PROBLEMS, Mirror, rebuilding
from study_note.system import native
from study_note.text.language import HAN, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from study_note.vault.page import Page

MATCH_START, MATCH_END = "\x02", "\x03"
_MAX_QUERY_WORDS = 100
# FTS5 splits words at this, and we can take it out again for display.
_CUT = "\x1f"
# Private-use characters count as letters, which keeps C++ and C# apart from C.
_SIGNS = {"++": "\ue000", "#": "\ue001"}
# Chinese and Japanese have no spaces, and Korean attaches its particles to the word before them.
_UNSPACED = f"[{HAN}\u3040-\u30ff\uac00-\ud7af]+"
_MIGRATIONS = [
    FILES
    + """
    CREATE TABLE passages (id INTEGER PRIMARY KEY, file INTEGER, section TEXT, line INTEGER);
    CREATE INDEX passages_of ON passages (file);
    CREATE VIRTUAL TABLE texts USING fts5(title, body, answers, tokenize = 'porter unicode61');
    CREATE TRIGGER forget AFTER DELETE ON files BEGIN
        DELETE FROM texts WHERE rowid IN (SELECT id FROM passages WHERE file = old.id); DELETE
        FROM passages WHERE file = old.id; END
    """,
    PROBLEMS,
]


class Hit(NamedTuple):
    path: str
    section: str
    line: int
    title: str
    snippet: str  # with MATCH_START and MATCH_END around what matched


class Search(Mirror):
    """It is brought up to date when it is opened."""

    def __init__(self, places: Places) -> None:
        super().__init__(places, places.search_cache, _MIGRATIONS)
        self.root = self._vault(places)
        self.refresh()

    @rebuilding
    def find(
        self, query: str, *, topic: str = "", limit: int = 20, answers: bool = True
    ) -> list[Hit]:
        """Every word must occur. With `answers` false, no snippet shows a card's answer."""
        words = [_indexed(word) for word in query.encode(errors="replace").decode().split()]
        words = list(dict.fromkeys(filter(None, words)))[:_MAX_QUERY_WORDS]
        phrases = " ".join(
            '"' + w.replace('"', '""') + '"' for w in words if re.search(r"[^\W_]", w)
        )
        signs = [word for word in words if not re.search(r"[^\W_]", word)]  # such as && or $?
        tests = ["texts MATCH ?"] * bool(phrases) + ["instr(title || body, ?)"] * len(signs)
        if not tests:
            return []
        rows = self._db.rows(
            "SELECT texts.rowid, path, section, line FROM texts "
            "CROSS JOIN passages ON passages.id = texts.rowid CROSS JOIN files ON files.id = file "
            f"WHERE {' AND '.join(tests)} AND listed AND ? IN ('', topic) "
            f"ORDER BY {'bm25(texts, 5, 1, 1)' if phrases else 'path'} LIMIT ?",
            *filter(None, [phrases, *signs]),
            *(self.topic_named(topic), 2 * limit),
        )
        hits = [
            Hit(path, section, line, *self._excerpt(row, phrases, signs, answers))
            for row, path, section, line in rows
        ]
        # A note's bare title is worth showing only if nothing in the note matched.
        with_a_section = {hit.path for hit in hits if hit.section}
        return [h for h in hits if h.section or h.snippet or h.path not in with_a_section][:limit]

    @rebuilding
    def _vault(self, places: Places) -> Path:
        """Loading the settings is slower than a search, so this is kept until they change."""
        variables = sorted(item for item in os.environ.items() if item[0].startswith("STUDY_NOTE_"))
        source = ascii([native.stamp(places.config_file), variables, os.environ.get("HOME")])
        if not (known := self._db.value("SELECT value FROM facts WHERE name = ?", source)):
            from study_note.config import settings

            known = str(settings.load(places.config_file).notes_dir)
            with self._db.transaction():
                self._db.run("DELETE FROM facts")
                self._db.run("INSERT INTO facts VALUES (?, ?)", source, known)
        return Path(known)

    def _excerpt(self, row: int, phrases: str, signs: list[str], answers: bool) -> tuple[str, str]:
        if phrases:
            marks = f"'{MATCH_START}', '{MATCH_END}', '…', 32"
            ((title, body, answer),) = self._db.rows(
                f"SELECT title, snippet(texts, 1, {marks}), snippet(texts, 2, {marks}) FROM texts "
                "WHERE texts MATCH ? AND rowid = ?",
                *(phrases, row),
            )
            snippet = (
                answer if answers and MATCH_START in answer and MATCH_START not in body else body
            )
        else:
            ((title, body),) = self._db.rows("SELECT title, body FROM texts WHERE rowid = ?", row)
            before, sign, after = body.partition(signs[0])
            snippet = f"{before[-80:]}{MATCH_START}{sign}{MATCH_END}{after[:80]}"
        return _shown(title), _shown(snippet)

    def _derive(self, file: int, page: Page) -> None:
        from study_note.vault import contain, layout, recall

        for passage in page.passages:
            body, answers = recall.split_answers(layout.without_labels(passage.text))
            body = re.sub(r"\A#.*|^```.*|\*\*", "", body, flags=re.M)
            if body.strip() or passage.id or passage is page.passages[0]:
                insert = "INSERT INTO passages VALUES (NULL, ?, ?, ?) RETURNING id"
                row = self._db.value(insert, file, passage.id, passage.line)
                self._db.run(
                    "INSERT INTO texts (rowid, title, body, answers) VALUES (?, ?, ?, ?)",
                    *(
                        row,
                        *(_indexed(contain.restored(t)) for t in (passage.title, body, answers)),
                    ),
                )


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
