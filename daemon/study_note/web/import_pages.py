"""Adding notes: from the picked conversations of an export, or from a pasted answer."""

from __future__ import annotations

import os
from pathlib import Path

from starlette.responses import Response

from study_note.app.imports import background_import, import_offers
from study_note.app.imports.background_import import BackgroundImport, Planning
from study_note.app.imports.import_plans import NoteModel
from study_note.text.errors import FORESEEN, explain
from study_note.text.messages import Message
from study_note.web.visit import Visit

_MOST_ROWS = 500
_PICKED = "pick "


def add(visit: Visit) -> Response:
    return _add_page(visit, [])


def pick(visit: Visit) -> Response:
    try:
        wanted = import_offers.filter_of(match=visit["q"].strip() or None)
        offers, problems = import_offers.list_importable([_path(visit)], wanted)
    except FORESEEN as error:
        return _add_page(visit, [explain(error)])
    return visit.page(
        "pick.html",
        form=visit,
        agents=background_import.agents(visit.workspace.places),
        offers=offers[:_MOST_ROWS],
        total=len(offers),
        troubles=problems,
    )


def cost(visit: Visit) -> Response:
    found = background_import.estimate(
        visit.workspace.places, _picked(visit), _writer(visit), visit["topic"]
    )
    visit.site.estimated = visit.fields, found.planning
    return visit.page("cost.html", estimate=found, fields=visit.fields)


def start(visit: Visit) -> Response:
    """Start the import whose cost was shown. Plan again if the form is not the one estimated."""
    (fields, planning), visit.site.estimated = visit.site.estimated, ({}, None)
    return _start(visit, planning if planning and fields == visit.fields else _picked(visit))


def save(visit: Visit) -> Response:
    """Import a pasted answer. Problems are checked first, so that the form keeps its text."""
    planning = background_import.of_pasted(visit["answer"], visit["question"], visit["topic"])
    try:
        found = background_import.estimate(
            visit.workspace.places, planning, _writer(visit), visit["topic"]
        )
        if found.can_start or _is_under_way(visit):
            return _start(visit, found.planning)
        return _add_page(visit, found.problems or found.lines)
    except FORESEEN as error:
        return _add_page(visit, [explain(error)])


def progress(visit: Visit) -> Response:
    if not (latest := visit.site.latest_import):
        return visit.go_to("/add")
    is_running = latest.is_running
    if not (is_running or latest.problems) and (
        draft := visit.site.latest_import_form.pop("draft", "")
    ):
        visit.site.saved_drafts.append(draft)  # a pasted answer is kept until it is in a note
    return visit.page("importing.html", it=latest, is_running=is_running)


def stop(visit: Visit) -> Response:
    if latest := visit.site.latest_import:
        latest.stop()
    return visit.go_to("/add/progress")


def _add_page(visit: Visit, troubles: list[Message]) -> Response:
    latest = visit.site.latest_import
    return visit.page(
        "add.html",
        400 if troubles else 200,
        form=visit,
        agents=background_import.agents(visit.workspace.places),
        troubles=troubles,
        is_importing=bool(latest and latest.is_running),
    )


def _start(visit: Visit, planning: Planning) -> Response:
    site = visit.site
    with site.lock:
        if not _is_under_way(visit):
            background_import.require_none_running(site.latest_import)
            places, topic = site.workspace.places, visit["topic"]
            site.latest_import = BackgroundImport(places, planning, _writer(visit), topic)
            site.latest_import_form = visit.fields
    return visit.go_to("/add/progress")


def _is_under_way(visit: Visit) -> bool:
    """Whether this form is the second half of a double click."""
    latest = visit.site.latest_import
    return bool(latest and latest.is_running and visit.site.latest_import_form == visit.fields)


def _picked(visit: Visit) -> Planning:
    names = [name.removeprefix(_PICKED) for name in visit.fields if name.startswith(_PICKED)]
    return background_import.of_picked(_path(visit), names, visit["topic"])


def _path(visit: Visit) -> Path:
    """Return the form's path, without the quotes that a file manager may have added."""
    return Path(os.path.expanduser(visit["path"].strip().strip("\"'")))


def _writer(visit: Visit) -> NoteModel:
    if visit["writer"] in ("", "offline"):
        return NoteModel(offline=visit["writer"] == "offline")
    return NoteModel(host=visit["writer"], model=visit["model"].strip())
