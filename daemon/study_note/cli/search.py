"""`study-note search`. It runs all day, so it asks the daemon, which has everything loaded."""

from __future__ import annotations

import os
import sys

from study_note.cli.output import print_json, say, warn
from study_note.service import client
from study_note.text.display import MATCH_END, MATCH_START, printable, shown
from study_note.text.messages import Message

_DAEMON_SECONDS = 2.0  # a slower one is frozen, or reading the vault for the first time


def show(query: str, *, topic: str = "", limit: int = 20, as_json: bool) -> None:
    found = _from_daemon(query, topic, limit) or _from_here(query, topic, limit)
    warn(map(Message.from_json, found["problems"]))
    root, hits = found["root"], found["hits"]
    if as_json:
        print_json(
            [
                {"path": f"{root}/{path}", "title": title, "snippet": printable(snippet)}
                for path, _, _, title, snippet in hits
            ]
        )
        return
    bold = dim = lit = plain = ""
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        bold, dim, lit, plain = "\033[1m", "\033[2m", "\033[1;33m", "\033[0m"
    for path, _, line, title, snippet in hits:
        place = shown(f"{root}/{path}:{line + 1}")
        snippet = snippet.replace(MATCH_START, lit or "[").replace(MATCH_END, plain or "]")
        print(f"{bold}{title}{plain}\n{dim}{place}{plain}\n  {snippet}\n")
    if not hits:
        say(Message("search.nothing", root=root))


def _from_daemon(query: str, topic: str, limit: int) -> client.Line | None:
    """On any failure the search is made again here, which reports it as any command would."""
    vault = os.environ.get(client.VAULT_VARIABLE)
    request = client.request("_search", query, topic=topic, limit=limit, vault_variable=vault)
    try:
        reply = client.exchange(request, None, _DAEMON_SECONDS)
    except (client.NoDaemon, client.NoAnswer, OSError):
        return None
    return dict(reply["data"]) if reply["ok"] else None


def _from_here(query: str, topic: str, limit: int) -> client.Line:
    from study_note.app.opening import load_settings, open_catalogue
    from study_note.app.searching import search
    from study_note.config.places import Places

    with open_catalogue(Places(), load_settings(Places())) as catalogue:
        return search(catalogue, query, topic=topic, limit=limit).to_json()
