"""`study-note gaps`."""

from __future__ import annotations

from itertools import groupby
from operator import attrgetter

from rich.console import Console

from study_note.cli.terminal import print_json
from study_note.cli.warnings import warn
from study_note.config import settings as config
from study_note.config.places import Places
from study_note.export.data import gap_as_json
from study_note.study.deck import Deck
from study_note.text.language import printable


def show(topic: str, *, as_json: bool) -> None:
    places, console = Places(), Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    with Deck(places, config.load(places.config_file)) as deck:
        warn(deck.cards.problems())
        gaps = sorted(deck.open_gaps(deck.topic_named(topic)), key=attrgetter("topic", "card"))
        progress = {gap.card: len(deck.ledger.right_days(gap.card)) for gap in gaps}
    if as_json:
        print_json([gap_as_json(gap) for gap in gaps])
        return
    for name, in_topic in groupby(gaps, attrgetter("topic")):
        console.print(_line(name), style="bold")
        for card, group in groupby(in_topic, attrgetter("card")):
            misses = list(group)
            console.print(f"  {_line(misses[0].question)}")
            for gap in misses[-3:]:
                said = f": “{_line(gap.words)}”" if gap.words else ""
                console.print(f"    {gap.kind}{said}", style="yellow")
            console.print(f"    right on {progress[card]} of 2 days since", style="dim")
    console.print("\nDrill them with: study-note review --gaps" if gaps else "No open gaps.")


def _line(text: str) -> str:
    return " ".join(printable(text).split())
