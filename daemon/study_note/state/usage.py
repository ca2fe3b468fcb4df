"""Requests and tokens per local day."""

from __future__ import annotations

from datetime import date
from typing import NamedTuple

from study_note.domain.values import Usage
from study_note.system.sqlite import Database


class Spent(NamedTuple):
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class DailyUsage:
    def __init__(self, database: Database) -> None:
        self._db = database

    def on(self, day: date) -> Spent:
        sql = "SELECT requests, input_tokens, output_tokens FROM usage WHERE day = ?"
        return next((Spent(*row) for row in self._db.rows(sql, day.isoformat())), Spent())

    def reserve(self, day: date, limit: int | None) -> bool:
        """Count a request before it is sent, unless that would pass the limit."""
        with self._db.transaction():
            if limit is not None and self.on(day).requests >= limit:
                return False
            self._add(day, Spent(requests=1))
            return True

    def refund(self, day: date) -> None:
        self._add(day, Spent(requests=-1))

    def count_tokens(self, day: date, usage: Usage) -> None:
        self._add(day, Spent(0, usage.input_tokens, usage.output_tokens))

    def _add(self, day: date, spent: Spent) -> None:
        self._db.run(
            "INSERT INTO usage VALUES (?1, ?2, ?3, ?4) ON CONFLICT (day) DO UPDATE SET "
            "requests = requests + ?2, input_tokens = input_tokens + ?3, "
            "output_tokens = output_tokens + ?4",
            *(day.isoformat(), *spent),
        )
