"""`study-note search`. It runs all day, so it does without typer and rich."""

from __future__ import annotations

import json
import os
import sys
from contextlib import closing

from study_note.cli.warnings import warn
from study_note.config.places import Places, shown
from study_note.study.search import MATCH_END, MATCH_START, Search
from study_note.text.language import printable


def show(query: str, *, topic: str = "", limit: int = 20, as_json: bool) -> None:
    with closing(Search(Places())) as search:
        hits = search.find(query, topic=topic, limit=limit)
        warn(search.problems())
    if as_json:
        rows = [
            {
                "path": f"{search.root}/{hit.path}",
                "title": hit.title,
                "snippet": printable(hit.snippet),
            }
            for hit in hits
        ]
        print(json.dumps(rows, ensure_ascii=False, indent=2))
        return
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    bold, dim, lit, plain = (
        ("\033[1m", "\033[2m", "\033[1;33m", "\033[0m") if coloured else [""] * 4
    )
    for hit in hits:
        place = shown(f"{search.root}/{hit.path}:{hit.line + 1}")
        snippet = hit.snippet.replace(MATCH_START, lit or "[").replace(MATCH_END, plain or "]")
        print(f"{bold}{hit.title}{plain}\n{dim}{place}{plain}\n  {snippet}\n")
    if not hits:
        print(shown(f"No section in {search.root}/ has all of those words."))
