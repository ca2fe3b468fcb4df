"""The passages' vectors, with which an embedding model finds what was said in other words."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from study_note.catalogue.files import Catalogue, rebuilding
from study_note.catalogue.search import words
from study_note.catalogue.search.encoder import Encoder
from study_note.catalogue.search.passages import PassageIndex

_SCALE = 254  # a vector is stored as signed bytes; hardly any of its numbers is beyond a half
_WEIGHTS = (0.7, 0.3)  # a query is more like a question than like its answer
_BATCH = 50
_CANDIDATES = 200
_LEAST_CLOSE = 0.25  # unrelated texts seldom reach this
_OPENING_CHARS = 700
_UNREAD = (
    "FROM passages p WHERE section != '' AND NOT EXISTS "
    "(SELECT 1 FROM vectors WHERE digest = p.digest AND model = ?)"
)


class Embeddings:
    """Computes and searches the passages' embeddings. Raises `NoModel`.

    Each passage has two vectors: one of its question, and one of its opening.
    """

    def __init__(self, catalogue: Catalogue) -> None:
        assert catalogue.model_folder
        self.catalogue = catalogue
        catalogue.encoder = self._encoder = catalogue.encoder or Encoder(catalogue.model_folder)

    @rebuilding
    def count_unread(self) -> int:
        PassageIndex(self.catalogue).read_new_notes()
        sql = f"SELECT count(DISTINCT digest) {_UNREAD}"
        return int(self.catalogue.database.value(sql, self._encoder.name))

    @rebuilding
    def read(self, most: int = -1, advance: Callable[[], None] = lambda: None) -> None:
        """Work out the vectors that are missing, the latest passage's first."""
        database, model = self.catalogue.database, self._encoder.name
        sql = f"SELECT max(id), digest {_UNREAD} GROUP BY digest ORDER BY 1 DESC LIMIT ?"
        unread = database.rows(sql, model, most)
        for first in range(0, len(unread), _BATCH):
            rows = []
            for passage, digest in unread[first : first + _BATCH]:
                sql = "SELECT title, concepts, question, body FROM texts WHERE rowid = ?"
                for texts in database.rows(sql, passage):  # none, if it has just changed
                    rows.append((digest, model, self._stored(*map(words.shown, texts))))
                advance()
            with database.transaction():
                database.run_many("REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    @rebuilding
    def close_to_query(self, query: str) -> dict[int, float]:
        vector = self._encoder.encode(query)
        passages, vectors = self._all()
        return _closest(passages, _cosines(vectors, vector) @ _WEIGHTS)

    @rebuilding
    def close_to_question(self, title: str, question: str) -> dict[int, float]:
        vector = self._encoder.encode(_asked(title, question))
        passages, vectors = self._all()
        return _closest(passages, _cosines(vectors[:, :1], vector)[:, 0])

    def _stored(self, title: str, concepts: str, question: str, body: str) -> bytes:
        import numpy

        opening = "\n".join(filter(None, [title, concepts, body[:_OPENING_CHARS]]))
        asked = _asked(title, question) if question else opening
        both = numpy.array([self._encoder.encode(asked), self._encoder.encode(opening)])
        return bytes((both * _SCALE).round().clip(-127, 127).astype(numpy.int8))

    def _all(self) -> tuple[list[int], Any]:
        import numpy

        sql = "SELECT id, numbers FROM vectors CROSS JOIN passages USING (digest) WHERE model = ?"
        rows = self.catalogue.database.rows(sql, self._encoder.name)
        numbers = numpy.frombuffer(b"".join(row[1] for row in rows), numpy.int8)
        return [row[0] for row in rows], numbers.reshape(-1, 2, self._encoder.size)


def _asked(title: str, question: str) -> str:
    return question if title.rstrip("?？") in question else f"{title}. {question}"


def _cosines(vectors: Any, vector: Any) -> Any:
    import numpy

    return numpy.einsum("pvn,n->pv", vectors, vector, dtype=numpy.float32) / _SCALE


def _closest(passages: list[int], cosines: Any) -> dict[int, float]:
    best = cosines.argsort()[-_CANDIDATES:]
    return {passages[at]: float(cosines[at]) for at in best if cosines[at] >= _LEAST_CLOSE}
