"""The reviewer. A session lives in this process, but each answer is saved as it is given."""

from __future__ import annotations

import secrets

from starlette.responses import Response

from study_note.app import reading, studying
from study_note.app.reviewing import ReviewSession, Turn
from study_note.text.errors import FORESEEN, explain
from study_note.text.messages import Message
from study_note.web.visit import Visit

_MOST_SESSIONS = 20


def review(visit: Visit) -> Response:
    deck, sessions = visit.workspace.deck, visit.site.sessions
    if not (session := sessions.get(visit["session"])):
        wanted = visit["topic"], visit["tag"]
        name = secrets.token_hex(6)
        sessions[name] = ReviewSession(deck, *wanted, gaps=bool(visit["gaps"]), via="web")
        if len(sessions) > _MOST_SESSIONS:
            del sessions[next(iter(sessions))]
        return visit.go_to("/review", session=name)
    if not (turn := session.current()):
        return visit.page(
            "summary.html", name=visit["session"], done=session.done, summary=session.summary()
        )
    correction = studying.correction_of(deck, turn.card) if turn.is_corrected else ""
    return visit.page(
        "review.html", name=visit["session"], session=session, turn=turn, correction=correction
    )


def act(visit: Visit) -> Response:
    """A double click, or a second tab, names a step that is over. It then does nothing."""
    session, notice = visit.site.sessions.get(visit["session"]), None
    if session and visit["step"] == _step_of(session):
        try:
            notice = _carry_out(visit, session, session.current())
        except FORESEEN as error:
            if visit["action"] == "edit":  # going back keeps what was typed
                raise
            notice = explain(error)
    return visit.go_to("/review", notice, session=visit["session"])


def section(visit: Visit) -> Response:
    card = studying.card_named(visit.workspace.deck, visit["card"])
    behind = reading.section_behind(visit.workspace.deck.catalogue, card)
    return visit.fragment("behind.html", section=behind, path=card.path)


def twin(visit: Visit) -> Response:
    """Looking for one takes longer than showing a card, so the page asks for it afterwards."""
    session = visit.site.sessions.get(visit["session"])
    found = session.twin() if session and session.current() else None
    return visit.fragment("twin.html", twin=found)


def resume(visit: Visit) -> Response:
    studying.resume_card(visit.workspace.deck, visit["card"])
    return visit.go_to("/progress", Message("web.resumed"))


def _step_of(session: ReviewSession) -> str:
    turn = session.current()
    return f"{session.done}-{turn.card.id if turn else ''}"


def _carry_out(visit: Visit, session: ReviewSession, turn: Turn | None) -> Message | None:
    action = visit["action"]
    if action == "undo":
        session.undo()
        return Message("web.undone")
    if not turn:
        return None
    match action:
        case "1" | "2" | "3" | "4" if not turn.is_corrected:
            words = visit["words"].strip()[:4000]
            session.rate(0 if action == "1" and not words else int(action), words)
        case "skip":
            session.skip()
        case "keep" if turn.is_corrected:
            session.keep()
        case "edit":
            session.edit(visit["front"].strip(), visit["back"].strip())
        case "suspend":
            session.suspend()
            return Message("web.suspended")
        case "drop":
            session.drop()
            return Message("web.dropped")
        case "merge":
            session.merge()
            return Message("web.merged")
    return None
