"""What happened to a card. An event holds ids, times and ratings, and never a typed word."""

from __future__ import annotations

import re
import secrets
from collections import Counter
from datetime import date
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter
from pydantic.dataclasses import dataclass

from study_note.domain.values import digest

Id = Annotated[str, Field(max_length=64)]
Moment = Annotated[float, Field(ge=0, le=10**11)]
# As FSRS has it: the state, the learning step, the stability and the difficulty.
Memory = tuple[
    Literal[1, 2, 3],
    Annotated[int, Field(ge=0, le=9)] | None,
    Annotated[float, Field(gt=0, le=10**9)],
    Annotated[float, Field(ge=1, le=10)],
]


@dataclass(frozen=True, slots=True)
class Event:
    """One thing that happened to a card.

    `docs/note-format.md` explains the kinds. An unknown kind is kept, and does nothing.
    """

    id: Annotated[Id, Field(min_length=1)]
    card: Annotated[Id, Field(min_length=1)]
    at: Moment
    kind: Id
    rating: Literal[0, 1, 2, 3, 4] = 0
    via: Id = ""
    second_try: bool = False
    retention: Annotated[float, Field(ge=0.5, le=0.995)] = 0.9
    answer: Id = ""  # digests of the card's answer, and of its whole text
    text: Id = ""
    gap: Literal["", "wrong", "vague", "missing", "exposed"] = ""
    closed_at: Moment | None = None
    target: Id = ""
    due: Moment | None = None
    memory: Memory | None = None
    day: Annotated[date, Field(ge=date(1970, 1, 1), le=date(5200, 1, 1))] | None = None
    place: Moment | None = None  # sorts it, if the card had an event with a later time

    @property
    def line(self) -> str:
        return _EVENT.dump_json(self, exclude_defaults=True).decode()


_EVENT = TypeAdapter(Event)


def parse(line: str | bytes) -> Event:
    """Parse one line of JSON as an event. Raises `ValueError`."""
    return _EVENT.validate_json(line)


def new_id() -> str:
    return secrets.token_hex(8)


def as_via(name: str) -> str:
    """Return a client's name if it is short and plain, else `other`: the vault may be published."""
    return name if re.fullmatch(r"[\w.-]{1,32}", name, re.ASCII) else "other"


class DerivedIds:
    """Makes ids for old reviews and gaps that had none, the same on every computer."""

    def __init__(self) -> None:
        self._seen = Counter[str]()

    def of(self, card: str, at: float, what: object) -> str:
        key = f"{card} {int(at)} {what}"
        self._seen[key] += 1
        return digest(f"{key} {self._seen[key]}", 16)
