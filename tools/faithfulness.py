"""Measures the check of decisions, for docs/faithfulness.md.

It plays dialogues as `study-note eval` does, through the configured route and at the same cost.
Then it counts the sections that are marked as written, and the changes planted in them that are.

python tools/faithfulness.py [FOLDER]
"""

import asyncio
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import typer

from kit.planting import planted
from study_note.app.resources import load_settings
from study_note.config.places import Places
from study_note.drafting.grounding import grounded
from study_note.evaluation import dialogues
from study_note.evaluation.trial import Trial, route_for, turns_of
from study_note.service.relays import RemoteRelays
from study_note.state.store import Store
from study_note.system import logs


async def written_sections(chosen):
    places = Places()
    settings, host = route_for(load_settings(places), "", "", "")
    with tempfile.TemporaryDirectory() as scratch:
        settings = settings.model_copy(update={"notes_dir": Path(scratch, "notes")})
        trial = Trial(Path(scratch), settings, host, RemoteRelays(places), Store(places).usage)
        return [r async for r in trial.play(chosen) if r.draft and r.draft.decision.title]


def report(results):
    chance, marked, tried, caught = random.Random(1), 0, Counter(), Counter()
    for result in results:
        place, draft = f"{result.dialogue}, turn {result.number}", result.draft
        if marks := grounded(draft.decision, result.brief, draft.seen).unsupported:
            marked += 1
            print(f"{place}: marked {marks}", file=sys.stderr)
        # A corrected section departs from the answer on purpose.
        faithful = [] if draft.decision.corrections else planted(draft.decision, chance)
        for kind, changed, change in faithful:
            tried[kind] += 1
            if set(grounded(changed, result.brief, draft.seen).unsupported) - set(marks):
                caught[kind] += 1
            else:
                print(f"{place}: missed {kind} {change!r}", file=sys.stderr)
    rows = [(f"Planted in a {kind}", caught[kind], tried[kind]) for kind in sorted(tried)]
    rows += [("All planted", caught.total(), tried.total()), ("As written", marked, len(results))]
    print("| Sections | Marked |\n|---|---|")
    for name, part, whole in rows:
        print(f"| {name} | {part} of {whole} ({part / max(whole, 1):.1%}) |")


if __name__ == "__main__":
    logs.configure(quiet=True)
    chosen = dialogues.load(Path(sys.argv[1])) if sys.argv[1:] else dialogues.built_in()
    turns = sum(len(list(turns_of(dialogue))) for dialogue in chosen)
    typer.confirm(f"Put {turns} turns to the configured model?", abort=True, err=True)
    report(asyncio.run(written_sections(chosen)))
