"""`study-note concepts`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from study_note.app.library import concept_map, concept_pages, guides
from study_note.app.library.concept_pages import ConceptPage
from study_note.app.library.sending import NoteModel, Sender
from study_note.app.resources import Deck, open_deck, open_library
from study_note.cli.options import Json, Yes
from study_note.cli.output import one_line, print_json, say, spoken, warn, words
from study_note.cli.prompts import first_reading
from study_note.cli.sending import Agent, AgentsModel, place_as_json, require_consent
from study_note.config.places import Places
from study_note.render.plain_formulas import readable
from study_note.text.display import full_path, shown
from study_note.text.errors import UsageError
from study_note.text.messages import Message

_MOST_LISTED = 60


def command(
    name: Annotated[list[str] | None, typer.Argument(metavar="[NAME]", show_default=False)] = None,
    write: Annotated[
        bool, typer.Option("--write", help="Have a model write its guide, or renew that.")
    ] = False,
    merge: Annotated[
        str, typer.Option(metavar="OTHER", help="Make this another name of the concept.")
    ] = "",
    split: Annotated[
        str, typer.Option(metavar="ALIAS", help="Make this name a concept of its own.")
    ] = "",
    host: Agent = "",
    model: AgentsModel = "",
    yes: Yes = False,
    json: Json = False,
) -> None:
    """List your concepts, or show all that your notes say of one."""
    typed, changes = " ".join(name or []), sum(map(bool, (write, merge, split)))
    if changes > bool(typed):
        raise UsageError("concept.one_change")
    if write:
        _write(typed, NoteModel(False, host, model), yes=yes, as_json=json)
    with open_deck(Places()) as deck:
        deck.catalogue.progress_bar = first_reading
        warn(deck.problems())
        if merge or split:
            change = concept_pages.merge if merge else concept_pages.split
            say(change(deck.catalogue, typed, merge or split, spoken()), aside=json)
        if not typed:
            _list(deck, as_json=json)
        elif json:
            print_json(_facts(concept_pages.page(deck, typed), deck.catalogue.vault.root))
        elif not changes:
            _show(concept_pages.page(deck, typed), deck.catalogue.vault.root)


def _write(typed: str, writer: NoteModel, *, yes: bool, as_json: bool) -> None:
    with open_library(Places()) as library:
        planned = guides.plan(library, typed, sender := Sender(library, writer))
        require_consent(sender, planned.sources, *planned.remarks(), yes=yes)
        written = guides.write(library, planned, sender)
    warn(written.remarks())
    say(Message("guide.written", path=library.vault.root / written.path), aside=as_json)


def _list(deck: Deck, *, as_json: bool) -> None:
    entries = concept_map.listed(deck)
    if as_json:
        facts = ((*each[:3], len(each.standing.cards)) for each in entries)
        print_json(
            [dict(zip(("name", "aliases", "sections", "cards"), f, strict=True)) for f in facts]
        )
        return
    if not entries:
        say(Message("concept.none"))
        return
    headings = Message("concept.name"), Message("concept.sections"), Message("concept.cards")
    table = Table(*map(words, headings), box=None)
    for each in entries[:_MOST_LISTED]:
        names = Text.assemble(one_line(each.name), (_in_brackets(each.aliases[:3]), "dim"))
        table.add_row(names, str(each.sections), words(each.standing.summary))
    Console().print(table)
    if len(entries) > _MOST_LISTED:
        say(Message("concept.more", more=len(entries) - _MOST_LISTED))


def _show(page: ConceptPage, root: Path) -> None:
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)

    def part(heading: Message, lines: list[str]) -> None:
        if lines:
            console.print(f"\n{words(heading)}", style="bold")
            console.print("\n".join(f"  {one_line(readable(line))}" for line in lines))

    console.print(one_line(page.name) + _in_brackets(page.aliases), style="bold")
    if page.guide:
        say(Message("guide.at", path=root / page.guide.path))
        say(*[Message("guide.stale")] * page.guide.is_stale)
    said = [f"• {text}" + f" (×{len(same) + 1})" * bool(same) for text, _, same in page.conclusions]
    part(Message("concept.conclusions"), said)
    part(Message("concept.corrections"), [f"• {c.said} → {c.right}" for c, _ in page.corrections])
    part(Message("concept.own_words"), [f"• {text}" for text, _ in page.own_words])
    for heading, places in (
        (Message("concept.main"), page.main),
        (Message("concept.others"), page.others),
    ):
        part(
            heading, [f"{p.plain_title} — {shown(f'{root}/{p.path}:{p.line + 1}')}" for p in places]
        )
    part(Message("concept.neighbours"), [", ".join(page.neighbours)] * bool(page.neighbours))
    fronts = [
        f"{words(state)}: {page.cards[card].card.front}"
        for state, cards in page.standing.by_state()
        for card in cards
        if card in page.cards
    ]
    part(Message("concept.cards"), fronts)


def _in_brackets(names: list[str]) -> str:
    return f" ({one_line(', '.join(names))})" if names else ""


def _facts(page: ConceptPage, root: Path) -> dict[str, object]:
    return {
        "name": page.name,
        "aliases": page.aliases,
        "sections": [place_as_json(root, place) for place in (*page.main, *page.others)],
        "cards": page.standing.cards,
        "guide": {"path": full_path(root, page.guide.path), "stale": page.guide.is_stale}
        if page.guide
        else None,
    }
