"""The answers to `due`, `rate` and `gaps`. What comes from the notes is in `data`."""

from __future__ import annotations

from collections.abc import Callable

from pydantic import BaseModel, Field

from study_note.app.library import queries
from study_note.app.resources import Deck, Recorder, deck_of
from study_note.app.review import card_actions
from study_note.control.protocol import Answer, Command, Text, parse, problem_fields
from study_note.export.data import as_time
from study_note.system.threads import in_thread
from study_note.text.display import full_path
from study_note.text.messages import Message


class CardFilter(BaseModel):
    topic: Text = ""
    limit: int = Field(queries.USUAL_LIMIT, ge=1, le=10**6)


class _Rating(BaseModel):
    card: Text
    grade: int = Field(ge=0, lt=len(card_actions.NUMBERED_GRADES))
    words: Text = ""
    second_try: bool = False


async def due(recorder: Recorder, command: Command) -> Answer:
    wanted = parse(CardFilter, command.extra)
    return await _with_deck(recorder, lambda deck: _due(deck, wanted))


async def rate(recorder: Recorder, command: Command) -> Answer:
    given = parse(_Rating, command.extra)
    return await _with_deck(recorder, lambda deck: _rate(deck, given, command.via))


async def gaps(recorder: Recorder, command: Command) -> Answer:
    wanted = parse(CardFilter, command.extra)
    return await _with_deck(recorder, lambda deck: _gaps(deck, wanted))


async def _with_deck(recorder: Recorder, answer: Callable[[Deck], Answer]) -> Answer:
    def work() -> Answer:
        with deck_of(recorder.library) as deck:
            return answer(deck)

    return await in_thread(work)


def _due(deck: Deck, wanted: CardFilter) -> Answer:
    due = card_actions.due_cards(deck, wanted.topic)
    cards = [
        {
            "id": each.id,
            "front": each.card.front,
            "back": each.card.back,
            "hints": each.card.hints,
            "topic": each.topic,
            "path": full_path(deck.catalogue.vault.root, each.path),
            "section": each.section or None,
        }
        for each in due[: wanted.limit]
    ]
    data = {"cards": cards, "cards_due": len(due), **problem_fields(deck.problems())}
    return Answer([Message("status.review", due=len(due))], data)


def _rate(deck: Deck, given: _Rating, via: str) -> Answer:
    card, grade = (
        card_actions.card_named(deck, given.card),
        card_actions.NUMBERED_GRADES[given.grade],
    )
    due, _ = card_actions.rate(
        deck, card, grade, via=via, words=given.words, second_try=given.second_try
    )
    return Answer([Message("card.rated")], {"due": as_time(due)})


def _gaps(deck: Deck, wanted: CardFilter) -> Answer:
    gaps = [each.to_json() for each in card_actions.open_gaps(deck, wanted.topic)]
    return Answer([Message("gaps.open", gaps=len(gaps))], {"gaps": gaps})
