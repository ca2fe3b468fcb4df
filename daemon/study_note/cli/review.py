"""`study-note review`: recall, reveal, and rate with one key."""

from __future__ import annotations

import sys
from collections import deque
from contextlib import suppress
from dataclasses import replace

from rich.console import Console
from rich.markdown import Markdown
from rich.padding import Padding
from rich.rule import Rule
from rich.text import Text

from study_note.cli.opening import launch
from study_note.cli.warnings import warn
from study_note.config import settings as config
from study_note.config.places import Places
from study_note.study.cards import StudyCard
from study_note.study.deck import Deck
from study_note.study.ledger import GOOD, GapKind, Rating
from study_note.system import native
from study_note.text.language import printable
from study_note.text.messages import count
from study_note.vault import layout
from study_note.vault.errors import VaultError
from study_note.vault.folder import Vault
from study_note.vault.page import read_page

_RATINGS: dict[str, tuple[str, Rating, GapKind | None]] = {
    "0": ("no idea", 1, "missing"),
    "1": ("wrong", 1, "wrong"),
    "2": ("vague", 2, "vague"),
    "3": ("right", 3, None),
    "4": ("easy", 4, None),
}
_TENDING = {"e": "edit", "d": "drop", "o": "open"}
_LEAVING = {"s": "skip", "q": "quit"}


def run(topic: str, *, gaps: bool) -> None:
    places = Places()
    with Deck(places, config.load(places.config_file)) as deck:
        warn(deck.cards.problems())
        _ReviewSession(deck).run(deck.topic_named(topic), gaps=gaps)


class _ReviewSession:
    def __init__(self, deck: Deck) -> None:
        self._deck = deck
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._console.width = min(self._console.width, 88)
        self._first_tries: dict[str, bool] = {}

    def run(self, topic: str, *, gaps: bool) -> None:
        with suppress(EOFError, KeyboardInterrupt):
            for card in self._deck.suspended(topic):
                self._settle(card)
            queue = deque(self._deck.drill(topic, gaps=gaps))
            while queue:
                card = queue.popleft()
                self._console.print(
                    "",
                    Rule(
                        Text(f"{printable(card.topic)} · {len(queue) + 1} to go", "dim"),
                        style="dim",
                    ),
                )
                is_first_try = card.id not in self._first_tries
                if (missed := self._ask(card)) and is_first_try:
                    queue.append(missed)
        self._sum_up()

    def _ask(self, card: StudyCard) -> StudyCard | None:
        """Return the card if it was not recalled."""
        words, hints, revealed = "", list(card.card.hints), False
        self._show(card.card.front, "bold")
        while True:
            choices = {key: rating[0] for key, rating in _RATINGS.items()}
            if not revealed:
                choices = {" ": "reveal", "t": "type an answer"} | ({"h": "hint"} if hints else {})
            key = self._choose(choices | (_TENDING if card.path else {}) | _LEAVING)
            if key in _RATINGS:
                return None if self._rate(card, key, words) > 1 else card
            if key == "s":
                return None
            if key == "h":
                self._show(hints.pop(0), "yellow")
            elif key in _TENDING:
                if not (tended := self._tend(card, key)):
                    return None
                card, revealed = tended, False
                self._show(card.card.front, "bold")
            else:
                words = self._type("Your answer: ") if key == "t" else words
                self._show(card.card.back or "(No answer is stored. Judge for yourself.)", "green")
                revealed = True

    def _rate(self, card: StudyCard, key: str, words: str) -> Rating:
        label, rating, gap = _RATINGS[key]
        again = card.id in self._first_tries
        due = self._deck.rate(card, rating, via="review", gap=gap, words=words, second_try=again)
        self._first_tries.setdefault(card.id, rating >= GOOD)
        self._console.print(f"  {label} · next {_when(due - self._deck.clock.now())}", style="dim")
        return rating

    def _settle(self, card: StudyCard) -> None:
        page = read_page(Vault(self._deck.cards.root), card.path)
        correction = (p.text for p in page.passages if p.id == card.correction) if page else ()
        self._console.print(
            "", Rule(Text("This card's section was corrected", "yellow"), style="dim")
        )
        self._show(card.card.front, "bold")
        self._show(card.card.back, "green")
        self._show(f"Correction: {layout.conclusion_of(''.join(correction))}", "yellow")
        key = self._choose({"k": "keep"} | _TENDING | _LEAVING)
        kept = card if key == "k" else self._tend(card, key) if key in _TENDING else None
        if kept and key == "o":
            self._settle(kept)
        elif kept:
            self._deck.keep(kept)

    def _tend(self, card: StudyCard, key: str) -> StudyCard | None:
        """Edit, drop or open a card, and return it as it now is."""
        cards = self._deck.cards
        self._deck.remember(card)  # so that its text outlives a drop, and its history an edit
        try:
            if key == "e":
                self._console.print("  Enter keeps the old text.", style="dim")
                front = self._type("Question: ") or card.card.front
                back = self._type("Answer: ") or card.card.back
                if (new := replace(card.card, front=front, back=back)) != card.card:
                    cards.rewrite(card, new)
            elif key == "o":
                launch(cards.root / card.path, card.line)
            elif self._choose({"y": "take it out of the note", "n": "keep it"}) == "y":
                cards.rewrite(card, None)
                self._console.print("  dropped", style="dim")
        except VaultError as error:
            self._console.print(printable(f"  {error}"), style="red")
        cards.refresh(only=[card.path])
        return next(iter(cards.among([card.id])), None)

    def _show(self, text: str, style: str) -> None:
        # Markdown would swallow a formula's backslashes, and hide HTML.
        text = printable(text)
        body = (
            Text(text, style)
            if any(sign in text for sign in "$<\\")
            else Markdown(text, style=style)
        )
        self._console.print(Padding(body, (1, 2, 0, 2), expand=False))

    def _choose(self, choices: dict[str, str]) -> str:
        menu = Text("\n ")
        for key, label in choices.items():
            menu += Text.assemble(
                "\n " * (key == "e" and len(choices) > 7),
                " ",
                (key.strip() or "space", "bold cyan"),
                (f" {label} ", "dim"),
            )
        self._console.print(menu)
        while True:
            typed = (native.read_key() or "q") if sys.stdin.isatty() else input()
            key = typed.strip().lower() or " "
            if key == "q":
                raise EOFError
            if key in choices:
                if self._console.is_terminal:  # the menu has served
                    print(
                        f"\033[{len(menu.wrap(self._console, self._console.width))}A\033[J",
                        end="",
                        flush=True,
                    )
                return key

    def _type(self, prompt: str) -> str:
        if sys.stdin.isatty():
            native.enable_line_editing()
        return input(f"  {prompt}").strip()

    def _sum_up(self) -> None:
        tries, now = self._first_tries, self._deck.clock.now()
        done = f"{count(len(tries), 'card')}, {sum(tries.values())} right at the first try."
        left, gaps = len(self._deck.due()), len({gap.card for gap in self._deck.open_gaps()})
        coming = [s.due - now for s in self._deck.ledger.schedules().values() if s.due > now]
        parts = [
            done if tries else "",
            f"{left} still due." if left else "Nothing is due.",
            f"The next card comes {_when(min(coming))}." if coming and not left else "",
            f"{count(gaps, 'open gap')}: study-note gaps" if gaps else "",
        ]
        self._console.print("\n" + " ".join(filter(None, parts)))


def _when(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600)):
        if seconds >= length * 0.95:
            return f"in {count(round(seconds / length), unit)}"
    return f"in {count(max(round(seconds / 60), 1), 'minute')}"
