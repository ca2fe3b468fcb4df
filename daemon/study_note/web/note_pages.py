"""Browsing, searching, reading and editing the notes."""

from __future__ import annotations

import mimetypes
from contextlib import suppress

from starlette.responses import Response

from study_note.app import reading, revising, searching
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
        found = searching.search(
            catalogue, query[:1000], searching.Filters(topic, tag), limit=_MOST_HITS
        )
    else:
        listed = reading.notes_in(catalogue, topic, page)
    overview = reading.overview(catalogue)
    total = overview.topics.get(topic, 0) if topic else sum(overview.topics.values())
    return visit.page(
        "notes.html",
        query=query,
        topic=topic,
        tag=tag,
        page=page,
        has_more=page * reading.PAGE_SIZE < total,
        overview=overview,
        found=found,
        notes=listed,
    )


def note(visit: Visit) -> Response:
    return visit.page("note.html", note=reading.note(visit.workspace.deck.catalogue, visit["path"]))


def follow(visit: Visit) -> Response:
    """A wikilink to a note that does not exist searches for its words."""
    catalogue, wikilink = visit.workspace.deck.catalogue, visit["wikilink"]
    try:
        path, section = reading.follow(
            catalogue, visit["origin"], wikilink or visit["link"], is_a_wikilink=bool(wikilink)
        )
    except reading.NotFound:
        if not wikilink:
            raise
        return visit.go_to("/notes", q=wikilink)
    return visit.go_to("/note", path=path, at=section)


def image(visit: Visit) -> Response:
    content = reading.image(visit.workspace.deck.catalogue, visit["origin"], visit["name"])
    # An SVG is a page too, if it is opened by itself.
    policy = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}
    return Response(content, headers=policy, media_type=mimetypes.guess_type(visit["name"])[0])


def edit(visit: Visit) -> Response:
    section = revising.editable(visit.workspace.deck.catalogue, visit["path"], visit["section"])
    typed = section.understanding if visit["part"] == "understanding" else section.text
    return _editor(visit, section, typed, None)


def save(visit: Visit) -> Response:
    recorder, path, section_id = visit.workspace.recorder, visit["path"], visit["section"]
    store = revising.save_understanding if visit["part"] == "understanding" else revising.save_text
    try:
        store(recorder, path, section_id, visit["version"], visit["text"])
    except FORESEEN as error:  # what was typed comes back, whatever went wrong
        now = None
        with suppress(*FORESEEN):
            now = revising.editable(recorder.catalogue, path, section_id)
        return _editor(visit, now, visit["text"], explain(error))
    return visit.go_to("/note", Message("web.saved"), path=path, at=section_id)


def undo(visit: Visit) -> Response:
    problem = revising.undo_revision(visit.workspace.recorder, visit["path"], visit["change"])
    return visit.go_to("/note", problem or Message("undo.done"), path=visit["path"])


def _editor(
    visit: Visit, section: revising.Editable | None, typed: str, problem: Message | None
) -> Response:
    return visit.page(
        "edit.html",
        409 if problem else 200,
        path=visit["path"],
        id=visit["section"],
        part=visit["part"],
        section=section,
        typed=typed,
        problem=problem,
        has_changed=bool(problem and section and section.version != visit["version"]),
    )
