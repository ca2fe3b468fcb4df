"""The answers to `search`: for a person in a conversation, for a program, and for the terminal."""

from __future__ import annotations

from study_note.app.library import queries
from study_note.app.resources import Recorder
from study_note.control.answers.cards import CardFilter
from study_note.control.protocol import Answer, Command, Text, parse, problem_fields
from study_note.system.threads import in_thread
from study_note.text.display import full_path, printable
from study_note.text.messages import Message


class _Query(CardFilter):
    tag: Text = ""
    since: Text = ""
    similar: bool = False


async def search(recorder: Recorder, command: Command) -> Answer:
    if not command.conversation:
        return _for_a_program(await _found(recorder, command))
    catalogue, words = recorder.library.catalogue, command.argument
    found = await in_thread(queries.search_from_a_conversation, catalogue, words, command.via)
    return _for_a_person(found)


async def _search(recorder: Recorder, command: Command) -> Answer:
    """Give `study-note search` all that it needs to print the results itself."""
    found = await _found(recorder, command)
    return Answer([], found.to_json() | {"language": recorder.library.settings.language})


async def _found(recorder: Recorder, command: Command) -> queries.Found:
    query = parse(_Query, command.extra)
    return await in_thread(
        queries.search,
        recorder.library.catalogue,
        command.argument,
        queries.Filters(query.topic, query.tag, query.since),
        limit=query.limit,
        similar=query.similar,
    )


def _for_a_person(found: queries.Found) -> Answer:
    def line(hit: queries.Hit) -> Message:
        place, snippet = f"{full_path(found.root, hit.path)}:{hit.line + 1}", printable(hit.snippet)
        return Message("search.hit", title=hit.title, place=place, snippet=snippet)

    lines = list(map(line, found.hits))
    if found.similar:
        lines.append(Message("search.also_similar") if lines else Message("search.only_similar"))
        lines += map(line, found.similar)
    return Answer(lines or [Message("search.nothing", root=found.root)])


def _for_a_program(found: queries.Found) -> Answer:
    results = [
        {
            "path": full_path(found.root, hit.path),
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
