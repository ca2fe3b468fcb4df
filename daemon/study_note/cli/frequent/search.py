"""`study-note search`. It is used often, so it asks the daemon, which has everything loaded."""

from __future__ import annotations

import os
import sys

from study_note.cli.output import print_json, say, warn
from study_note.config import language
from study_note.control.delivery import searched_by_daemon
from study_note.text.display import MATCH_END, MATCH_START, full_path, printable, shown
from study_note.text.messages import Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


def show(
    query: str, *, limit: int = 20, similar: bool = False, as_json: bool, **filters: str
) -> None:
    """Search, and print the results. JSON includes similar sections only with `similar`."""
    similar = similar or not as_json
    found = searched_by_daemon(query, limit=limit, similar=similar, **filters)
    found = found or _from_here(query, filters, limit, similar)  # this one reports failures
    warn(map(Message.from_json, found["problems"]))
    root, hits, close = found["root"], found["hits"], found["similar"]
    if as_json:
        marked = [_as_json(root, hit) | {"similar": True} for hit in close]
        print_json([_as_json(root, hit) for hit in hits] + marked)
        return
    print_hits(root, hits)
    if close:
        heading = Message("search.also_similar") if hits else Message("search.only_similar")
        # Use the reply's language: reading the settings again would take a sixth of the time.
        print(heading.words(language.of_setting(found["language"])), end="\n\n")
        print_hits(root, close)
    elif not hits:
        say(Message("search.nothing", root=root))


def print_hits(root: object, hits: Sequence[Sequence[Any]]) -> None:
    bold = dim = lit = plain = ""
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        bold, dim, lit, plain = "\033[1m", "\033[2m", "\033[1;33m", "\033[0m"
    for path, _, line, title, snippet in hits:
        place = shown(f"{full_path(root, path)}:{line + 1}")
        snippet = snippet.replace(MATCH_START, lit or "[").replace(MATCH_END, plain or "]")
        print(f"{bold}{title}{plain}\n{dim}{place}{plain}\n  {snippet}\n")


def _as_json(root: str, hit: Sequence[Any]) -> dict[str, object]:
    path, _, _, title, snippet = hit
    return {"path": full_path(root, path), "title": title, "snippet": printable(snippet)}


def _from_here(query: str, filters: dict[str, str], limit: int, similar: bool) -> dict[str, Any]:
    from study_note.app.library.queries import Filters, search
    from study_note.app.resources import load_settings, open_catalogue
    from study_note.cli.prompts import first_reading
    from study_note.config.places import Places

    settings = load_settings(Places())
    with open_catalogue(Places(), settings) as catalogue:
        catalogue.progress_bar = first_reading
        found = search(catalogue, query, Filters(**filters), limit=limit, similar=similar)
    return found.to_json() | {"language": settings.language}
