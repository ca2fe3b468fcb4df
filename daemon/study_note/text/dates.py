"""Reading a date that a person has typed, wherever a command takes one."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}
_AGO = re.compile(r"(?i)(\d{1,5}) ?([hdw])")


class Span(NamedTuple):
    start: float
    end: float


def span_of(typed: str) -> Span | None:
    """Return the local day that `2026-09-01` names, or the moment of `2026-09-01 14:30`.

    `7d` and `2w` name the day that long ago, and `3h` the moment.
    """
    with suppress(ValueError, OverflowError):
        if not (ago := _AGO.fullmatch(typed.strip())):
            return _whole(date.fromisoformat(typed.strip()))
        then = datetime.now() - int(ago[1]) * _UNITS[ago[2].lower()]
        is_a_moment = _UNITS[ago[2].lower()] < _UNITS["d"]
        return Span(seconds_of(then), seconds_of(then)) if is_a_moment else _whole(then.date())
    with suppress(ValueError, OverflowError):
        moment = seconds_of(datetime.fromisoformat(typed.strip()))
        return Span(moment, moment)
    return None


def seconds_of(local: datetime) -> float:
    """Return a time as seconds. Windows knows no local time before 1970, so that counts as UTC."""
    try:
        return local.timestamp()
    except OSError:
        return local.replace(tzinfo=UTC).timestamp()


def local_time_of(seconds: float) -> datetime:
    """Undo `seconds_of`."""
    try:
        return datetime.fromtimestamp(seconds)
    except OSError:
        return datetime(1970, 1, 1) + timedelta(seconds=seconds)


def _whole(day: date) -> Span:
    midnight = datetime.combine(day, time())
    return Span(seconds_of(midnight), seconds_of(midnight + timedelta(days=1)))
