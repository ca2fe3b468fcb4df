"""`study-note turns`, printed as the log is read, so that a huge one takes little memory."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from study_note.app.imports.log_turns import turns_in
from study_note.cli.output import say, words
from study_note.domain.values import Turn
from study_note.text.display import printable
from study_note.text.messages import Message


def show(path: Path, session: str, *, as_json: bool) -> None:
    turns = turns_in(path, lambda problem: say(problem, aside=True), session)
    started = chain(list(islice(turns, 1)), turns)  # a bad log fails before anything is printed
    sys.stdout.writelines(_as_json(started) if as_json else _as_text(started))


def _as_json(turns: Iterator[Turn]) -> Iterator[str]:
    yield "["
    for number, turn in enumerate(turns):
        yield f"{',' if number else ''}\n{json.dumps(turn.public(), ensure_ascii=False)}"
    yield "\n]\n"


def _as_text(turns: Iterator[Turn]) -> Iterator[str]:
    number = 0
    for number, turn in enumerate(turns, 1):
        yield printable(f"── {number}. {turn.model}\nQ: {turn.question}\nA: {turn.answer}\n\n")
    yield words(Message("turns.finished", number=number)) + "\n"
