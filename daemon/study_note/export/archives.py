"""Copies of the notes, put into a host's own store."""

from __future__ import annotations

from study_note.domain.values import digest
from study_note.export.selection import Selection
from study_note.hosts import host_named
from study_note.hosts.contracts.archive import Archive, Document
from study_note.text.messages import Message


def export(selection: Selection, host: str, name: str, *, as_knowledge: bool) -> Message:
    archive: Archive = host_named(host).load("archive")(selection.settings.homes.get(host))
    documents = [
        Document(digest(page.head.identity, 16), page.path, page.head.title, page.markdown)
        for page in selection.pages
    ]
    return archive.index(name, documents) if as_knowledge else archive.store(name, documents)
