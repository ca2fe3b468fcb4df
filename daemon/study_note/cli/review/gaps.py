"""`study-note gaps`."""

from __future__ import annotations

from itertools import groupby

from rich.console import Console

from study_note.app.resources import open_deck
from study_note.app.review.card_actions import open_gaps
from study_note.cli.options import Json, Topic
from study_note.cli.output import one_line, print_json, warn, words
from study_note.config.places import Places
from study_note.text.messages import Message

_KINDS = {
    "wrong": Message("gap.wrong"),
    "vague": Message("gap.vague"),
    "missing": Message("gap.missing"),
    "exposed": Message("gap.exposed"),
}


def command(topic: Topic = "", json: Json = False) -> None:
    """Show what you have missed and not yet made good, by topic."""
    with open_deck(Places()) as deck:
        warn(deck.problems())
        gaps = open_gaps(deck, topic)
    if json:
        print_json([each.to_json() for each in gaps])
        return
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    for name, in_topic in groupby(gaps, lambda each: each.gap.topic):
        console.print(one_line(name), style="bold")
        for _, of_card in groupby(in_topic, lambda each: each.gap.card):
            misses = list(of_card)
            console.print(f"  {one_line(misses[0].gap.question)}")
            for gap, _ in misses[-3:]:
                said = f": “{one_line(gap.words)}”" if gap.words else ""
                console.print(f"    {words(_KINDS[gap.kind])}{said}", style="yellow")
            progress = Message("gaps.progress", days=misses[0].right_days)
            console.print(f"    {words(progress)}", style="dim")
    console.print("\n" + words(Message("gaps.drill")) if gaps else words(Message("gaps.none")))
