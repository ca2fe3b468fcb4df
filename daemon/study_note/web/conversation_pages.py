"""The conversations: their switches, what was sent, and forgetting one."""

from __future__ import annotations

from starlette.responses import Response

from study_note.app.recording import conversation_details, erasure
from study_note.text.errors import FORESEEN, explain
from study_note.text.messages import Message
from study_note.web.visit import Visit


def conversations(visit: Visit) -> Response:
    return visit.page(
        "conversations.html", all=conversation_details.conversations(visit.workspace.recorder)
    )


def conversation(visit: Visit) -> Response:
    details = conversation_details.details(visit.workspace.recorder, visit["id"])
    return visit.page("conversation.html", it=details)


def act(visit: Visit) -> Response:
    try:
        notice = _carry_out(visit)
    except FORESEEN as error:
        notice = explain(error)
    if visit["from"] == "list":
        return visit.go_to("/conversations", notice)
    return visit.go_to("/conversation", notice, id=visit["id"])


def ask_to_forget(visit: Visit) -> Response:
    places = visit.workspace.places
    log = conversation_details.log_named(places, visit["id"])
    stored = erasure.what_is_stored(places, log.conversation, note=False)
    return visit.page("forget.html", name=str(log.conversation), stored=stored)


def forget(visit: Visit) -> Response:
    places = visit.workspace.places
    log = conversation_details.log_named(places, visit["id"])
    erased = erasure.forget(places, log, note=bool(visit["note"]))
    visit.site.notices += [Message("forget.done", files=len(erased.files)), *erased.left]
    return visit.go_to("/conversations")


def _carry_out(visit: Visit) -> Message | None:
    order = conversation_details.Orders(visit.workspace.places, visit["id"], visit.language)
    match visit["action"]:
        case "on":
            order.switch_on()
            return Message("web.switched_on")
        case "off":
            order.switch_off()
            return Message("off.done")
        case "topic":
            order.pin_topic(visit["topic"])
            return Message("web.saved")
        case "keep":
            order.keep_turn(visit.number("number"))
            return Message("web.keeping")
        case "retry":
            order.retry()
            return Message("web.retrying")
    return None
