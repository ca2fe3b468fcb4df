"""Browsing, searching, reading and editing the notes."""

from __future__ import annotations

import mimetypes
from contextlib import suppress

from starlette.responses import Response

from study_note.app.library import note_views, queries, section_edits
from study_note.domain.values import VaultPath
from study_note.text.errors import FORESEEN, explain
from study_note.text.messages import Message
from study_note.web.visit import Visit

_MOST_HITS = 30


def notes(visit: Visit) -> Response:
    catalogue, query, topic, tag = (
        visit.workspace.deck.catalogue,
        visit["q"],
        visit["topic"],
        visit["tag"],
    )
    page, found, listed = max(visit.number("page"), 1), None, []
    if query.strip() or tag:
        found = queries.search(
            catalogue, query[:1000], queries.Filters(topic, tag), limit=_MOST_HITS
        )
    else:
        listed = note_views.notes_in(catalogue, topic, page)
    overview = note_views.overview(catalogue)
    total = overview.topics.get(topic, 0) if topic else sum(overview.topics.values())
    return visit.page(
        "notes.html",
        query=query,
        topic=topic,
        tag=tag,
        page=page,
        has_more=page * note_views.PAGE_SIZE < total,
        overview=overview,
        found=found,
        notes=listed,
    )


def note(visit: Visit) -> Response:
    return visit.page(
        "note.html", note=note_views.note(visit.workspace.deck.catalogue, VaultPath(visit["path"]))
    )


def follow(visit: Visit) -> Response:
    """Redirect to a link's note. A wikilink to a missing note leads to a search for its words."""
    catalogue, wikilink = visit.workspace.deck.catalogue, visit["wikilink"]
    try:
        path, section = note_views.follow(
            catalogue, visit["origin"], wikilink or visit["link"], is_a_wikilink=bool(wikilink)
        )
    except note_views.NotFound:
        if not wikilink:
            raise
        return visit.go_to("/notes", q=wikilink)
    return visit.go_to("/note", path=path, at=section)


def image(visit: Visit) -> Response:
    content = note_views.image(visit.workspace.deck.catalogue, visit["origin"], visit["name"])
    # An SVG that is opened directly could run scripts, so it is sandboxed.
    policy = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}
    return Response(content, headers=policy, media_type=mimetypes.guess_type(visit["name"])[0])


def edit(visit: Visit) -> Response:
    section = _editable(visit)
    return _editor(visit, section, section.text, section.version)


def save(visit: Visit) -> Response:
    catalogue, section_id, typed = visit.workspace.deck.catalogue, visit["section"], visit["text"]
    if visit["action"] == "combine":
        now = _editable(visit)
        both = section_edits.combined(now.text, typed)
        return _editor(visit, now, both, now.version, notice=Message("web.combined"))
    try:
        path = section_edits.save(
            catalogue,
            *(VaultPath(visit["path"]), section_id, _part(visit), visit["version"], typed),
            is_sure=visit["action"] == "delete",
        )
    except FORESEEN as error:  # on any failure, show the typed text again
        section = None
        with suppress(*FORESEEN):
            section = _editable(visit)
        return _editor(visit, section, typed, section.version if section else "", error=error)
    visit.drop_draft()
    return visit.go_to("/note", Message("web.saved"), path=path, at=section_id)


def undo(visit: Visit) -> Response:
    problem = section_edits.undo_revision(
        visit.workspace.library, VaultPath(visit["path"]), visit["change"]
    )
    return visit.go_to("/note", problem or Message("undo.done"), path=VaultPath(visit["path"]))


def _part(visit: Visit) -> section_edits.Part:
    return "understanding" if visit["part"] == "understanding" else "section"


def _editable(visit: Visit) -> section_edits.Editable:
    catalogue = visit.workspace.deck.catalogue
    return section_edits.editable(
        catalogue, VaultPath(visit["path"]), visit["section"], _part(visit)
    )


def _editor(
    visit: Visit,
    section: section_edits.Editable | None,
    typed: str,
    version: str,
    *,
    error: Exception | None = None,
    notice: Message | None = None,
) -> Response:
    visit.site.notices += [notice] if notice else []
    return visit.page(
        "edit.html",
        409 if error else 200,
        path=section.path if section else VaultPath(visit["path"]),
        id=visit["section"],
        part=_part(visit),
        section=section,
        typed=typed,
        version=version,
        is_posted=bool(error or notice),
        problem=explain(error) if error else None,
        has_changed=bool(error and section and section.version != visit["version"]),
        would_delete=isinstance(error, section_edits.WouldDelete),
    )
