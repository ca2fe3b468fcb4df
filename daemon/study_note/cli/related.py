"""`study-note related`, and `reindex --links`."""

from __future__ import annotations

from study_note.app.library import related_sections
from study_note.app.resources import load_settings, open_catalogue, open_recorder
from study_note.cli.output import print_json, say, warn, words
from study_note.cli.search import print_hits
from study_note.cli.terminal import progress_bar
from study_note.config.places import Places
from study_note.text.display import printable
from study_note.text.messages import Message

_RELATIONS = {
    "links_to": Message("related.links_to"),
    "linked_from": Message("related.linked_from"),
    "asked_before": Message("related.asked_before"),
    "close": Message("related.close"),
}


def show(typed: str, *, as_json: bool) -> None:
    with open_catalogue(Places(), load_settings(Places())) as catalogue:
        title, related = related_sections.related(catalogue, typed)
        warn(catalogue.problems())
    root = catalogue.vault.root
    if as_json:
        print_json([{"path": f"{root}/{place.path}", "title": place.title} for place, _ in related])
        return
    say(
        Message("related.heading", title=title) if related else Message("related.none", title=title)
    )
    print(end="\n" if related else "")
    print_hits(root, [(*p[:3], printable(p.title), words(_RELATIONS[how])) for p, how in related])


def link_old_notes(*, as_json: bool) -> None:
    with open_recorder(Places()) as recorder:
        notes = recorder.indexer.write(thorough=True)
        paths = recorder.catalogue.paths()
        with progress_bar(Message("links.progress"), len(paths)) as advance:
            linked = related_sections.link_old_notes(recorder, paths, advance)
    done = Message("reindex.done", notes=notes) + Message("links.done", notes=linked)
    if as_json:
        print_json({"ok": True, "text": words(done), "notes": notes, "linked": linked})
    else:
        say(done)
