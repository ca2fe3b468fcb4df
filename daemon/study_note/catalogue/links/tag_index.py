"""The tags that several notes share, for the index."""

from __future__ import annotations

from study_note.catalogue.files import Catalogue, rebuilding
from study_note.vault.disk.index import Concept

_MOST_CONCEPTS, _NOTES_FOR_EACH = 60, 6
_UNCOUNTED = "listed AND tags NOT NULL AND NOT is_counted"
_NEW_TAGS = f"FROM files INDEXED BY uncounted, json_each(tags) WHERE {_UNCOUNTED}"


class TagIndex:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue

    @rebuilding
    def most_shared(self) -> list[Concept]:
        """Return the tags that the most notes share, in alphabetical order."""
        self._count_new_notes()
        first_rows = (
            "SELECT index_row FROM tagged CROSS JOIN files ON id = file "
            "WHERE tag = counted.tag ORDER BY tagged.path LIMIT ?"
        )
        rows = self.catalogue.database.rows(
            f"SELECT tag, notes, (SELECT group_concat(index_row, char(10)) FROM ({first_rows})) "
            "FROM tag_counts counted WHERE notes > 1 ORDER BY notes DESC, tag LIMIT ?",
            *(_NOTES_FOR_EACH, _MOST_CONCEPTS),
        )
        return sorted(Concept(tag, notes, tuple(first.split("\n"))) for tag, notes, first in rows)

    @rebuilding
    def commonest(self, most: int) -> list[str]:
        self._count_new_notes()
        sql = "SELECT tag FROM tag_counts WHERE notes > 1 ORDER BY notes DESC, tag LIMIT ?"
        return self.catalogue.database.column(sql, most)

    def _count_new_notes(self) -> None:
        """Count the new notes' tags in one sorted batch, several times faster than by a trigger."""
        database = self.catalogue.database
        if not database.value(f"SELECT 1 {_NEW_TAGS} LIMIT 1"):
            return
        with database.transaction():
            rows = f"SELECT value, files.path, files.id {_NEW_TAGS} ORDER BY 1, 2"
            if database.run(f"INSERT INTO tagged {rows}"):
                database.run(
                    f"INSERT INTO tag_counts SELECT value, count(*) {_NEW_TAGS} GROUP BY value "
                    "ON CONFLICT DO UPDATE SET notes = notes + excluded.notes"
                )
                database.run(
                    f"UPDATE files INDEXED BY uncounted SET is_counted = 1 WHERE {_UNCOUNTED}"
                )
