"""The answers to `search`, `due`, `rate` and `gaps`. Note content is in `data`, never in `text`."""

from __future__ import annotations

from pydantic import BaseModel, Field

from study_note.app import searching, studying
from study_note.app.opening import deck_of
from study_note.control.protocol import Answer, Command, Text, parse, problem_fields
from study_note.export.data import as_time, gap_as_json
from study_note.recorder.core import Recorder
from study_note.study.deck import Deck
from study_note.text.display import printable
from study_note.text.messages import Message


class _Selection(BaseModel):
    topic: Text = ""
    limit: int = Field(searching.USUAL_LIMIT, ge=1, le=10**6)


class _Rating(BaseModel):
    card: Text
    grade: int = Field(ge=min(studying.GRADES), le=max(studying.GRADES))
    words: Text = ""
    second_try: bool = False


def answer(word: str, recorder: Recorder, command: Command) -> Answer:
    fields = command.model_extra or {}
    if word in ("search", "_search"):
        wanted = parse(_Selection, fields)
        found = searching.search(recorder.catalogue, command.argument, **wanted.model_dump())
        return _search(found) if word == "search" else Answer([], found.to_json())
    with deck_of(recorder.catalogue, recorder.places, recorder.settings, recorder.clock) as deck:
        if word == "rate":
            return _rate(deck, parse(_Rating, fields), command.via)
        return (_due if word == "due" else _gaps)(deck, parse(_Selection, fields))


def _search(found: searching.Found) -> Answer:
    results = [
        {
            "path": f"{found.root}/{hit.path}",
            "section": hit.section or None,
            "line": hit.line + 1,
            "title": hit.title,
            "snippet": printable(hit.snippet),
        }
        for hit in found.hits
    ]
    data = {"results": results, **problem_fields(found.problems)}
    return Answer([Message("search.found", sections=len(results))], data)


def _due(deck: Deck, wanted: _Selection) -> Answer:
    due = studying.due_cards(deck, wanted.topic)
    cards = [
        {
            "id": each.id,
            "front": each.card.front,
            "back": each.card.back,
            "hints": each.card.hints,
            "topic": each.topic,
            "path": f"{deck.catalogue.vault.root}/{each.path}",
            "section": each.section or None,
        }
        for each in due[: wanted.limit]
    ]
    data = {"cards": cards, "cards_due": len(due), **problem_fields(deck.problems())}
    return Answer([Message("status.review", due=len(due))], data)


def _rate(deck: Deck, given: _Rating, via: str) -> Answer:
    card = studying.card_named(deck, given.card)
    due = studying.rate(
        deck, card, given.grade, via=via, words=given.words, second_try=given.second_try
    )
    return Answer([Message("card.rated")], {"due": as_time(due)})


def _gaps(deck: Deck, wanted: _Selection) -> Answer:
    gaps = [gap_as_json(each.gap) for each in studying.open_gaps(deck, wanted.topic)]
    return Answer([Message("gaps.open", gaps=len(gaps))], {"gaps": gaps})
