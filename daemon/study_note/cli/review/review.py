"""`study-note review`: recall, reveal, and rate with one key."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import Annotated

import typer
from rich.console import Console
from rich.markdown import Markdown
from rich.padding import Padding
from rich.rule import Rule
from rich.text import Text

from study_note.app.library.sending import NoteModel, Sender
from study_note.app.resources import Deck, open_deck, open_library
from study_note.app.review import card_actions, marking
from study_note.app.review.session import CurrentCard, Kind, ReviewSession, StudyCard
from study_note.cli.editor import launch
from study_note.cli.options import ForExam, Json, Tag, Topic
from study_note.cli.output import print_json, warn, words
from study_note.cli.prompts import first_reading, pressed_key
from study_note.cli.sending import Agent, AgentsModel
from study_note.config.places import Places
from study_note.domain import cloze
from study_note.render.plain_formulas import readable
from study_note.system import native
from study_note.text.display import full_path, printable
from study_note.text.errors import FORESEEN, StudyNoteError, explain
from study_note.text.messages import Message

_GRADES = {
    "0": (card_actions.NO_IDEA, Message("key.no_idea")),
    "1": (card_actions.WRONG, Message("key.wrong")),
    "2": (card_actions.VAGUE, Message("key.vague")),
    "h": (card_actions.HARD, Message("key.hard")),
    "3": (card_actions.RIGHT, Message("key.right")),
    "4": (card_actions.EASY, Message("key.easy")),
}
_GRADING = {key: label for key, (_, label) in _GRADES.items()}
_REVEALING = {" ": Message("key.reveal"), "t": Message("key.type")}
_TENDING = {"e": Message("key.edit"), "d": Message("key.drop"), "o": Message("key.open")}
_PARTING = {"p": Message("key.part")}
_MARKING = {"m": Message("key.mark")}
_SUSPENDING = {"x": Message("key.suspend")}
_UNDO = {"u": Message("key.undo")}
_LEAVING = {"s": Message("key.skip"), "q": Message("key.quit")}
_KEYS_IN_A_LINE = 7


def command(
    topic: Topic = "",
    tag: Tag = "",
    exam: ForExam = "",
    gaps: Annotated[bool, typer.Option("--gaps", help="Drill the open gaps, due or not.")] = False,
    suspended: Annotated[
        bool,
        typer.Option("--suspended", help="Go through the suspended cards, to bring some back."),
    ] = False,
    host: Agent = "",
    model: AgentsModel = "",
    json: Json = False,
) -> None:
    """Go through the cards that are due; with --topic, through all of that topic's."""
    kind: Kind = "gaps" if gaps else ""
    with open_deck(Places()) as deck:
        deck.catalogue.progress_bar = first_reading
        warn(deck.problems())
        session = ReviewSession(deck, topic, tag, exam=exam, kind=kind, via="review")
        if json:
            cards = session.suspended_cards() if suspended else session.cards_ahead()
            print_json([_facts(deck, card) for card in cards])
            return
        screen = _Screen(deck, session, NoteModel(False, host, model))
        if suspended:
            screen.offer_suspended()
        else:
            screen.run()


def _facts(deck: Deck, card: StudyCard) -> dict[str, object]:
    return {
        "id": card.id,
        "topic": card.topic,
        "front": card.card.front,
        "back": card.card.back,
        "path": full_path(deck.catalogue.vault.root, card.path) if card.path else None,
    }


class _Screen:
    def __init__(self, deck: Deck, session: ReviewSession, marker: NoteModel) -> None:
        self._deck, self._session, self._marker = deck, session, marker
        self._may_send = False
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._console.width = min(self._console.width, 88)

    def run(self) -> None:
        with suppress(EOFError, KeyboardInterrupt):
            while (turn := self._session.current()) or self._undo_at_the_end():
                if turn:
                    (self._settle if turn.is_corrected else self._ask)(turn)
        self._sum_up()

    def offer_suspended(self) -> None:
        """Show each suspended card, and bring back those that the person wants."""
        cards = self._session.suspended_cards()
        with suppress(EOFError, KeyboardInterrupt):
            for left, card in zip(range(len(cards), 0, -1), cards, strict=True):
                self._heading(Message("review.to_go", topic=card.topic, left=left), "dim")
                self._show(card.card.front, "bold")
                if self._choose({"b": Message("key.bring_back")} | _LEAVING) == "b":
                    card_actions.resume_card(self._deck, card.id)
                    self._remark(Message("review.suspend_undone"))
        if not cards:
            self._remark(Message("review.none_suspended"))

    def _ask(self, turn: CurrentCard) -> None:
        """Ask one card, and return once it is rated, skipped or changed."""
        card, session = turn.card, self._session
        typed, hints, is_revealed = turn.words, list(card.card.hints), False
        twins: list[StudyCard] = []
        self._heading(Message("review.to_go", topic=card.topic, left=session.left), "dim")
        self._show(card.card.front, "bold")
        if turn.misses:
            self._remark(Message("review.often_missed", days=turn.misses), "yellow")
        while True:
            before = _REVEALING | ({"h": Message("key.hint")} if hints else {})
            others = _tending_for(card) | (_SUSPENDING if card.path else {})
            others |= _PARTING if twins else {}
            others |= _MARKING if is_revealed and typed else {}
            others |= _UNDO if session.can_undo else {}
            key = self._choose((_GRADING if is_revealed else before) | others | _LEAVING)
            if is_revealed and key in _GRADES:
                grade, label = _GRADES[key]
                self._remark(Message("review.rated", grade=label, when=session.rate(grade, typed)))
                return
            if key == "h":
                self._show(hints.pop(0), "yellow")
            elif key in _REVEALING:
                typed = self._type(Message("review.your_answer")) if key == "t" else typed
                self._show(cloze.revealed(card.card) or words(Message("review.no_answer")), "green")
                is_revealed, twins = True, self._show_twins()
            elif key == "m":
                self._have_marked(card, typed)
            elif key == "p":
                self._part(twins)
                twins = session.twins()
            else:
                self._tend(card, key)
                return

    def _settle(self, turn: CurrentCard) -> None:
        card = turn.card
        self._heading(Message("review.corrected"), "yellow")
        self._show(card.card.front, "bold")
        self._show(card.card.back, "green")
        correction = card_actions.correction_of(self._deck, card)
        self._show(words(Message("review.correction")) + correction, "yellow")
        others = _TENDING | (_UNDO if self._session.can_undo else {}) | _LEAVING
        self._tend(card, self._choose({"k": Message("key.keep")} | others))

    def _undo_at_the_end(self) -> bool:
        """Offer to undo the last step, and return whether it was undone. Only at a terminal."""
        choices = _UNDO | {" ": Message("key.finish")}
        if not (self._session.can_undo and sys.stdin.isatty() and self._choose(choices) == "u"):
            return False
        self._remark(self._session.undo())
        return True

    def _show_twins(self) -> list[StudyCard]:
        twins = self._session.twins()
        for number, twin in enumerate(twins, 1):
            self._show(words(Message("review.twin", number=number, path=twin.path)), "dim")
            self._show(f"{twin.card.front}\n\n{twin.card.back}", "dim")
        return twins

    def _have_marked(self, card: StudyCard, typed: str) -> None:
        """Show a model's mark for a typed answer. The first time, ask before sending it."""
        try:
            with open_library(Places()) as library:
                sender = Sender(library, self._marker)
                if not self._may_send:
                    self._remark(Message("marking.sends", where=sender.destination))
                    choices = {"y": Message("web.send"), "n": Message("web.cancel")}
                    self._may_send = self._choose(choices) == "y"
                if self._may_send:
                    mark = marking.mark_card(sender, card, typed)
                    self._show(f"{words(marking.in_words(mark.verdict))} {mark.missing}", "cyan")
        except FORESEEN as error:
            self._remark(explain(error), "red")

    def _part(self, twins: list[StudyCard]) -> None:
        choices = {str(number): Message("key.part") for number in range(1, len(twins[:9]) + 1)}
        self._session.part(twins[int(self._choose(choices)) - 1 if twins[1:] else 0].id)
        self._remark(Message("review.parted"))

    def _tend(self, card: StudyCard, key: str) -> None:
        session = self._session
        try:
            if key in "sk":
                {"s": session.skip, "k": session.keep}[key]()
            elif key == "u":
                self._remark(session.undo())
            elif key == "x":
                session.suspend()
                self._remark(Message("review.suspended"))
            elif key == "e":
                self._remark(Message("review.enter_keeps"))
                front = self._type(Message("review.question")) or card.card.front
                back = self._type(Message("review.answer")) or card.card.back
                session.edit(card.id, card.version, front, back)
            elif key == "o":
                self._deck.remember(card)  # so that its history outlives an edit made there
                launch(self._deck.catalogue.vault.root / card.path, card.line)
                self._deck.catalogue.refresh(thorough=True)
            elif self._choose({"y": Message("key.take_out"), "n": Message("key.keep_it")}) == "y":
                session.drop(card.version)
                self._remark(Message("review.dropped"))
        except StudyNoteError as error:
            self._remark(error.message, "red")
            self._deck.catalogue.refresh(thorough=True)

    def _heading(self, message: Message, style: str) -> None:
        self._console.print("", Rule(Text(words(message), style), style="dim"))

    def _remark(self, message: Message, style: str = "dim") -> None:
        self._console.print(f"  {words(message)}", style=style)

    def _show(self, text: str, style: str) -> None:
        # Markdown would take a formula's signs for emphasis, and hide HTML.
        is_plain = any(sign in text for sign in "$<\\")
        text = readable(text)
        body = Text(printable(text), style) if is_plain else Markdown(printable(text), style=style)
        self._console.print(Padding(body, (1, 2, 0, 2), expand=False))

    def _choose(self, choices: dict[str, Message]) -> str:
        menu = Text("\n ")
        for key, label in choices.items():
            if key == "e" and len(choices) > _KEYS_IN_A_LINE:
                menu.append("\n ")
            name = key.strip() or words(Message("key.space"))
            menu += Text.assemble(" ", (name, "bold cyan"), (f" {words(label)} ", "dim"))
        self._console.print(menu)
        if (key := pressed_key({*choices, "q"}) or "q") == "q":
            raise EOFError
        if self._console.is_terminal:  # erase the menu
            lines = len(menu.wrap(self._console, self._console.width))
            print(f"\033[{lines}A\033[J", end="", flush=True)
        return key

    def _type(self, prompt: Message) -> str:
        if sys.stdin.isatty():
            native.enable_line_editing()
        return input(f"  {words(prompt)}").strip()

    def _sum_up(self) -> None:
        summary, parts = self._session.summary(), []
        if summary.asked:
            parts.append(Message("review.done", cards=summary.asked, right=summary.right_at_once))
        if summary.still_due:
            parts.append(Message("review.still_due", cards=summary.still_due))
        else:
            parts.append(Message("review.nothing_due"))
            parts += summary.waiting.messages()
            if summary.next_due:
                parts.append(Message("review.next_card", when=summary.next_due))
        if summary.open_gaps:
            parts.append(Message("review.gaps", gaps=summary.open_gaps))
        self._console.print("\n" + " ".join(map(words, parts)))


def _tending_for(card: StudyCard) -> dict[str, Message]:
    if card.is_in_our_note:
        return _TENDING
    return {"o": _TENDING["o"]} if card.path else {}
