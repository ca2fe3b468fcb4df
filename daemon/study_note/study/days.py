"""Study days. A day turns at 04:00, so that a late evening belongs to the day that it began on."""

from __future__ import annotations

from datetime import date, datetime, time, timedelta

_TURNING_HOUR = 4


def day_of(moment: float) -> date:
    return (datetime.fromtimestamp(moment) - timedelta(hours=_TURNING_HOUR)).date()


def start_of(day: date) -> float:
    return datetime.combine(day, time(_TURNING_HOUR)).timestamp()


def start_of_week(today: date) -> float:
    """Return when the week began that is today and the six days before it."""
    return start_of(today - timedelta(days=6))
