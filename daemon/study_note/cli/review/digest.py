"""`study-note digest`."""

from __future__ import annotations

from itertools import groupby
from pathlib import Path

from rich.console import Console

from study_note.app.resources import open_deck
from study_note.app.review import exams
from study_note.app.review.digest import Digest, Place, concepts_of_the_week, digest
from study_note.cli.options import Json
from study_note.cli.output import one_line, print_json, warn, words
from study_note.config.places import Places
from study_note.text.display import full_path
from study_note.text.messages import Message

_MOST_LISTED = 10


def command(json: Json = False) -> None:
    """Show the week: what was learned, asked again and missed, and what is coming due."""
    with open_deck(Places()) as deck:
        week, concepts = digest(deck), concepts_of_the_week(deck)
        ready = [exams.readiness(deck, each.name) for each in exams.coming(deck)]
        warn(deck.problems())
    if json:
        named = {
            "exams": [exams.headline_as_json(each.headline) for each in ready],
            "concepts": [{"name": name, "sections": number} for name, number in concepts.learned],
            "weak_concepts": [each.name for each in concepts.weak],
        }
        print_json(_as_json(week, deck.catalogue.vault.root) | named)
        return
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)

    def part(heading: Message, lines: list[str]) -> None:
        console.print(f"\n{words(heading)}", style="bold")
        for line in lines:
            console.print(f"  {line}")

    for each in ready:
        console.print(words(each.headline.when + each.headline.work), style="bold")
        console.print(f"{words(each.verdict)}\n")
    console.print(words(Message("digest.week", first=week.first_day, last=week.last_day)))
    learned = []
    for topic, places in groupby(week.learned, lambda place: place.topic):
        learned += [one_line(topic), *_shortened([f"  {_title(place)}" for place in places])]
    part(Message("digest.learned", sections=len(week.learned)), learned)
    if concepts.learned:
        names = (f"{one_line(name)} ({number})" for name, number in concepts.learned[:20])
        part(Message("digest.concepts", concepts=len(concepts.learned)), [", ".join(names)])
    if concepts.weak:
        part(Message("web.weak_concepts"), [", ".join(one_line(c.name) for c in concepts.weak)])
    if week.asked_again:
        again = [
            words(Message("digest.repeat", title=_title(place), before=_title(before)))
            for place, before in week.asked_again
        ]
        part(Message("digest.asked_again", again=len(again)), _shortened(again))
    missed = [f"{times}× {one_line(card.card.front)[:100]}" for card, times in week.missed]
    part(Message("digest.missed", cards=len(missed), reviews=week.reviews), _shortened(missed))
    coming = [f"{day}  {cards}" for day, cards in week.coming_due.items()]
    part(Message("digest.due", now=week.due_now, soon=sum(week.coming_due.values())), coming)


def _title(place: Place) -> str:
    return one_line(place.plain_title)


def _shortened(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    return [*lines[:_MOST_LISTED], words(Message("digest.more", more=more))] if more > 1 else lines


def _as_json(week: Digest, root: Path) -> dict[str, object]:
    def facts(place: Place) -> dict[str, object]:
        return {"path": full_path(root, place.path), "title": _title(place)}

    return {
        "from": str(week.first_day),
        "to": str(week.last_day),
        "learned": list(map(facts, week.learned)),
        "asked_again": [facts(place) | {"before": facts(old)} for place, old in week.asked_again],
        "reviews": week.reviews,
        "missed": [{"card": c.id, "question": c.card.front, "times": n} for c, n in week.missed],
        "cards_due": week.due_now,
        "coming_due": {str(day): cards for day, cards in week.coming_due.items()},
    }
