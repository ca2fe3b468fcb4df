"""The links that the notes hold, and where each should lead now."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from study_note.catalogue.files import Catalogue, rebuilding
from study_note.catalogue.search.passages import Place
from study_note.domain.values import VaultPath
from study_note.system.sqlite import GIVEN_LIST
from study_note.vault.format import links
from study_note.vault.included import wikilinks

_PLACES = "SELECT path, section, line, title FROM passages JOIN files ON files.id = file"


class Stale(NamedTuple):
    """A link that no longer leads to its section."""

    path: VaultPath
    section: str
    target: str
    address: str
    now_at: Place | None  # None: no note has that section

    @property
    def leads_to(self) -> str:
        return links.path_in(self.address, seen_from=self.path)


class LinkIndex:
    """Queries the links of the notes whose passages have been read."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue

    @rebuilding
    def place_of(self, section: str, likely_path: str = "") -> Place | None:
        """Find a section by its id. If it was copied to several notes, prefer `likely_path`."""
        database = self.catalogue.database
        in_file = f"{_PLACES} WHERE folder = ? AND name = ? AND +section = ? AND listed"
        rows = database.rows(in_file, *posixpath.split(likely_path), section)
        rows = rows or database.rows(f"{_PLACES} WHERE section = ? AND listed LIMIT 1", section)
        return Place(*rows[0]) if rows else None

    @rebuilding
    def leading_to(self, section: str) -> dict[Place, bool]:
        """Return the sections that were given a link to this one, and whether it still stands."""
        rows = self.catalogue.database.rows(
            "SELECT address, path, links.section, line, title FROM links "
            "JOIN passages USING (file, section) JOIN files ON files.id = links.file "
            "WHERE target = ? AND listed ORDER BY began_at",
            section,
        )
        return {Place(*source): bool(address) for address, *source in rows}

    @rebuilding
    def path_with_alias(self, name: str) -> VaultPath:
        tables = "aliases JOIN files ON files.id = file"
        sql = f"SELECT path FROM {tables} WHERE aliases.name = ? AND listed"
        return VaultPath(self.catalogue.database.value(sql, wikilinks.name_of(name)) or "")

    @rebuilding
    def backlinks(self, path: VaultPath, most: int) -> list[Place]:
        """Return the passages of other files that have a wikilink to this one, or to an alias."""
        rows = self.catalogue.database.rows(
            "SELECT DISTINCT path, section, line, title FROM wikilinks "
            "JOIN passages ON passages.id = passage JOIN files ON files.id = wikilinks.file "
            "WHERE listed AND path != ?1 AND wikilinks.name IN (SELECT ?2 UNION "
            "SELECT aliases.name FROM aliases JOIN files ON files.id = file WHERE path = ?1) "
            "ORDER BY touched_at DESC LIMIT ?3",
            *(path, wikilinks.name_of(path), most),
        )
        return [Place(*row) for row in rows]

    @rebuilding
    def stale(self) -> list[Stale]:
        """List the stale links. Only those with an end that has changed are checked."""
        database, found, right = self.catalogue.database, [], []
        for row, link in self._unchecked():
            now_at = self.place_of(link.target, link.leads_to)
            address = now_at and links.address_of(now_at.path, now_at.title, seen_from=link.path)
            if address and unquote(address) == unquote(link.address):
                right.append(row)
            else:
                found.append(link._replace(now_at=now_at))
        if right:
            sql = f"UPDATE links SET checked = 1 WHERE rowid IN {GIVEN_LIST}"
            database.run(sql, json.dumps(right))
        return found

    def _unchecked(self) -> Iterator[tuple[int, Stale]]:
        for row, path, section, target, address in self.catalogue.database.rows(
            "SELECT links.rowid, path, section, target, address FROM links INDEXED BY unchecked "
            "JOIN files ON files.id = file WHERE NOT checked AND address != '' AND listed "
            "ORDER BY file"
        ):
            yield row, Stale(path, section, target, address, None)
