"""Reading a date that a person has typed, wherever a command takes one."""

from __future__ import annotations

from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple


class Span(NamedTuple):
    start: float
    end: float


def span_of(typed: str) -> Span | None:
    """Return the local day that `2026-09-01` names, or the moment of `2026-09-01 14:30`."""
    with suppress(ValueError, OverflowError):
        midnight = datetime.combine(date.fromisoformat(typed.strip()), time())
        return Span(midnight.timestamp(), (midnight + timedelta(days=1)).timestamp())
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(typed.strip()).timestamp()
        return Span(moment, moment)
    return None
