"""What becomes of a turn after a failure: it waits, tries again, or fails."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from study_note.domain.provider import Declined, InvalidReply, Rejected, Transient
from study_note.drafting.frame import TooLarge
from study_note.state.queue import Job
from study_note.text.errors import FORESEEN, explain
from study_note.text.messages import Message

MAX_ATTEMPTS = 5
MAX_INVALID_REPLIES = 2
_LONGEST_STALL = 30
_LONGEST_RETRY_AFTER = 24 * 3600
_GAVE_UP = Message("request.gave_up", max_attempts=MAX_ATTEMPTS)


class Verdict(NamedTuple):
    job: Job
    problem: Message
    failed: bool


def judge(job: Job, error: Exception, now: float) -> Verdict:
    problem = explain(error)
    billed = replace(job, attempts=job.attempts + 1, stalls=0, not_before=now)
    exhausted = billed.attempts >= MAX_ATTEMPTS
    if isinstance(error, InvalidReply):
        billed = replace(billed, invalid_replies=job.invalid_replies + 1)
        return Verdict(billed, problem, exhausted or billed.invalid_replies >= MAX_INVALID_REPLIES)
    if isinstance(error, Declined):  # no attempt is used: there are few parameters to drop
        return Verdict(replace(job, stalls=0, not_before=now), problem, failed=False)
    if isinstance(error, Transient):
        delay = max(2.0**job.attempts, min(error.retry_after or 0, _LONGEST_RETRY_AFTER))
        billed = replace(billed, not_before=now + delay)
        return Verdict(billed, problem + _GAVE_UP if exhausted else problem, exhausted)
    if isinstance(error, Rejected | TooLarge) or not isinstance(error, FORESEEN):
        return Verdict(billed, problem, failed=True)
    # Something outside is in the way: the network, a limit, a damaged note, a full disk.
    delay = min(2.0 ** min(job.stalls, 10), _LONGEST_STALL)
    return Verdict(replace(job, stalls=job.stalls + 1, not_before=now + delay), problem, False)


def time_to_wait(job: Job, now: float) -> float:
    """Return the seconds until a job is due.

    A wait longer than any that we set means that the clock went back, and counts as over.
    """
    if job.stalls or job.attempts:
        longest: float = _LONGEST_STALL if job.stalls else _LONGEST_RETRY_AFTER
    else:
        longest = job.not_before - job.queued_at
    left = job.not_before - now
    return 0 if left > longest + 1 else max(left, 0)
