"""Study days. A day begins at 04:00, so that a late night counts as the day before."""

from __future__ import annotations

from datetime import date, datetime, time, timedelta

from study_note.text.dates import local_time_of

_TURNING_HOUR = 4


def day_of(moment: float) -> date:
    return (local_time_of(moment) - timedelta(hours=_TURNING_HOUR)).date()


def start_of(day: date) -> float:
    return datetime.combine(day, time(_TURNING_HOUR)).timestamp()


def start_of_week(today: date) -> float:
    """Return the start of the last seven study days, today included."""
    return start_of(today - timedelta(days=6))
