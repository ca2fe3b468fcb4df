"""The answers to `search`, `due`, `rate` and `gaps`. For a program, note content is in `data`."""

from __future__ import annotations

from pydantic import BaseModel, Field

from study_note.app.library import queries
from study_note.app.resources import deck_of
from study_note.app.review import card_actions
from study_note.catalogue.search.finder import Hit
from study_note.control.protocol import Answer, Command, Text, parse, problem_fields
from study_note.domain.values import Conversation
from study_note.export.data import as_time, gap_as_json
from study_note.hosts import every_host
from study_note.recorder.recorder import Recorder
from study_note.study.deck import Deck
from study_note.text.display import printable
from study_note.text.errors import UsageError
from study_note.text.messages import Message

_MOST_IN_A_CONVERSATION = 5


class _Selection(BaseModel):
    topic: Text = ""
    limit: int = Field(queries.USUAL_LIMIT, ge=1, le=10**6)


class _Query(_Selection):
    tag: Text = ""
    since: Text = ""
    similar: bool = False


class _Rating(BaseModel):
    card: Text
    grade: int = Field(ge=0, lt=len(card_actions.NUMBERED_GRADES))
    words: Text = ""
    second_try: bool = False


def answer(word: str, recorder: Recorder, command: Command) -> Answer:
    fields = command.model_extra or {}
    if word in ("search", "_search"):
        query = parse(_Query, fields)
        filters = queries.Filters(query.topic, query.tag, query.since)
        found = queries.search(
            recorder.catalogue, command.argument, filters, limit=query.limit, similar=query.similar
        )
        if word == "search":
            return _search(found)
        return Answer([], found.to_json() | {"language": recorder.settings.language})
    if word == "_panel":
        from study_note.app.recording.panel import panel_for

        version = str(fields.get("note_version"))
        return Answer(
            [], panel_for(recorder, Conversation.parse(command.argument), version)._asdict()
        )
    with deck_of(recorder.catalogue, recorder.places, recorder.settings, recorder.clock) as deck:
        if word == "rate":
            return _rate(deck, parse(_Rating, fields), command.via)
        return (_due if word == "due" else _gaps)(deck, parse(_Selection, fields))


def search_in_a_conversation(recorder: Recorder, command: Command) -> Answer:
    """This reply quotes notes, so it goes only where the host passes it on to nobody."""
    if not any(command.via in host.private_vias for host in every_host()):
        raise UsageError("search.not_private")
    if not command.argument.strip():
        raise UsageError("search.no_words")
    found = queries.search(recorder.catalogue, command.argument, limit=_MOST_IN_A_CONVERSATION)

    def line(hit: Hit) -> Message:
        place, snippet = f"{found.root}/{hit.path}:{hit.line + 1}", printable(hit.snippet)
        return Message("search.hit", title=hit.title, place=place, snippet=snippet)

    lines = list(map(line, found.hits))
    if found.similar:
        lines.append(Message("search.also_similar") if lines else Message("search.only_similar"))
        lines += map(line, found.similar)
    return Answer(lines or [Message("search.nothing", root=found.root)])


def _search(found: queries.Found) -> Answer:
    results = [
        {
            "path": f"{found.root}/{hit.path}",
            "section": hit.section or None,
            "line": hit.line + 1,
            "title": hit.title,
            "snippet": printable(hit.snippet),
            **({"similar": True} if hit in found.similar else {}),
        }
        for hit in (*found.hits, *found.similar)
    ]
    data = {"results": results, **problem_fields(found.problems)}
    return Answer([Message("search.found", sections=len(results))], data)


def _due(deck: Deck, wanted: _Selection) -> Answer:
    due = card_actions.due_cards(deck, wanted.topic)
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
    card, grade = (
        card_actions.card_named(deck, given.card),
        card_actions.NUMBERED_GRADES[given.grade],
    )
    due, _ = card_actions.rate(
        deck, card, grade, via=via, words=given.words, second_try=given.second_try
    )
    return Answer([Message("card.rated")], {"due": as_time(due)})


def _gaps(deck: Deck, wanted: _Selection) -> Answer:
    gaps = [gap_as_json(each.gap) for each in card_actions.open_gaps(deck, wanted.topic)]
    return Answer([Message("gaps.open", gaps=len(gaps))], {"gaps": gaps})
