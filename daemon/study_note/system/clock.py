"""Time and waiting, in one place so that tests can move them."""

from __future__ import annotations

import asyncio
import math
import time
from contextlib import suppress
from datetime import date

# The loop's timer stands still while a laptop sleeps, so long waits look at the wall clock again.
_LONGEST_PAUSE = 60.0


def as_logs_count(moment: float) -> float:
    """Round a time down to the millisecond, the precision of the hosts' logs.

    Otherwise a turn logged in the same millisecond would seem to be earlier.
    """
    return math.floor(moment * 1000) / 1000


class Clock:
    def now(self) -> float:
        return time.time()

    def today(self) -> date:
        return date.fromtimestamp(self.now())

    async def pause(self, seconds: float, woken: asyncio.Event) -> None:
        """Wait for at most `seconds`, or until `woken` is set."""
        with suppress(TimeoutError):
            async with asyncio.timeout(min(seconds, _LONGEST_PAUSE)):
                await woken.wait()
