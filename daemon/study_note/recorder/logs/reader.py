"""From a log to the queue: the turns that consent covers, masked, together with the cursor."""

from __future__ import annotations

import math
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from study_note.domain.values import Conversation, Turn, in_order
from study_note.drafting.routine import is_routine
from study_note.hosts.contracts.source import (
    ABANDONED_SECONDS,
    QUIET_SECONDS,
    LiveSource,
    Log,
    LogError,
    Tail,
)
from study_note.hosts.registry import Hosts
from study_note.notes.library import Library
from study_note.recorder.consent import coverage
from study_note.recorder.logs.enqueuer import Enqueuer, with_previous
from study_note.state.consent import Grant, Withdrawn
from study_note.state.store import OFFS, Store
from study_note.system.logs import log_failure
from study_note.text.errors import explain
from study_note.text.messages import Message
from study_note.vault.errors import Absent

BLANK_SECONDS = 600
_UNUSED_SECONDS = 7 * 86400
_TURNS_SINCE_LAST = 100  # the most that may follow a `last` before it is served
_TURNS_LOOKED_BACK = 10

_LAPSED = Message("on.lapsed")
_UNFAMILIAR = Message("log.unfamiliar")


class QueuedCounts(NamedTuple):
    """The result of a `last` or `keep`: how many turns were found, and how many queued."""

    found: int
    queued: int


@dataclass
class _Reading:
    log: Log
    since: float
    tail: Tail
    damaged_before: int = 0
    unpaired_before: int = 0


@dataclass
class _Looking:
    """A `last N` that is waiting for an open turn."""

    reading: _Reading
    latest: deque[Turn]


class LogReader:
    """Reads logs into the queue. Its methods block; calls for one conversation must not overlap."""

    def __init__(self, library: Library, hosts: Hosts, enqueuer: Enqueuer) -> None:
        self._enqueuer, self._hosts, self._store = enqueuer, hosts, library.store
        self._notes, self._clock = library.notes, library.clock
        self._readings: dict[Conversation, _Reading] = {}
        self._lookings: dict[Conversation, _Looking] = {}
        self.taken: dict[Conversation, QueuedCounts] = {}

    def read(self, conversation: Conversation, *, hurry: bool = False) -> bool:
        """Bring the queue up to date. Return whether to read again even if the log stays still."""
        self._settle_off(conversation)
        try:
            return self._read_live(conversation, hurry) | self._read_last(conversation)
        except Withdrawn:
            self._settle_off(conversation)
            return False
        except Exception as error:
            log_failure("log_unreadable", error, conversation=conversation.key)
            problem = explain(error)
            self._store.conversations.update(conversation, log_problem=problem)
            return not isinstance(error, LogError)

    def queue_named(
        self, grant: Grant, turns: list[Turn], *, for_last: bool = False
    ) -> QueuedCounts:
        """Queue the turns that a person asked for, unless the note has them."""
        conversation, found = grant.conversation, None
        with suppress(Absent):  # the note is looked at again before each request
            found = self._notes.open(conversation)
        lacking = [t for t in turns if not (found and found.note.holder_of(t, this_answer=True))]
        with self._store.transaction():
            self._store.consent.require(conversation, "once", grant.since)
            for turn in lacking:
                self._enqueuer.admit(grant, turn, "last")
            if for_last:
                self._store.conversations.update(conversation, wanted=0, log_problem=None)
        return QueuedCounts(len(turns), len(lacking))

    def locate(self, conversation: Conversation, hint: str = "") -> Log | None:
        return locate_log(self._hosts, self._store, conversation, hint)

    def signs_of_life(self, conversation: Conversation) -> tuple[list[Path], float]:
        """Return the paths that change when its log does, and when the log last did."""
        source, log = self._source_of(conversation), self.locate(conversation)
        if not log:
            last_known = self._store.conversations[conversation].log
            return source.signs_of_life(Path(last_known)) if last_known else [], 0
        with suppress(OSError):
            return source.signs_of_life(log.path), source.last_active(log)
        return source.signs_of_life(log.path), 0

    def _read_live(self, conversation: Conversation, hurry: bool) -> bool:
        # Taken out first: a tail that fails halfway has moved past turns that were not queued.
        reading = self._readings.pop(conversation, None)
        if not (grant := self._store.consent.get(conversation)):
            return False
        if grant.rule and self._is_over(grant):
            self._store.consent.remove(conversation, "on")
            self._store.conversations.update(conversation, log_problem=None)
            return False
        if not (log := self._log_of(grant)):
            return False
        if grant.blank and self._has_lapsed(grant, log):
            self._store.consent.remove(conversation, "on")
            self._tell(conversation, _LAPSED)
            return False
        if not reading or (reading.log, reading.since) != (log, grant.since):
            reading = self._resume(grant, log)
        stillness = max(self._stillness(log), QUIET_SECONDS if hurry else 0)
        cursor_before = reading.tail.cursor
        polled = reading.tail.poll(stillness=stillness)
        turns = coverage.since_consent(polled, grant, self._source_of(conversation), log)
        if reading.tail.off_at > grant.since:  # the log shows an `off` from another computer
            self._store.consent.switch_off(conversation)
            raise Withdrawn
        earlier = self._turns_before(grant, log, turns) if turns else []
        standing = [turn for turn in (*earlier, *turns) if turn.id not in reading.tail.rewound]
        previous = {turn.id: before for turn, before in with_previous(standing)}
        with self._store.transaction():
            self._store.consent.require(conversation, "on", grant.since)
            for turn in turns:
                if not self._store.queue.has_met(conversation, turn):
                    self._enqueuer.admit_live(grant, turn, previous.get(turn.id))
            if any(not is_routine(turn, follows_recorded_turn=True) for turn in turns):
                place = {"earlier_cursor": cursor_before, "earlier_since": grant.since}
                self._store.conversations.update(conversation, **place)
            self._store.queue.drop_rewound(conversation, reading.tail.rewound)
            self._store.conversations.update(
                conversation,
                log=str(log.path),
                cursor=reading.tail.cursor,
                cursor_since=grant.since,
                damaged=reading.damaged_before + reading.tail.damaged,
                unpaired=reading.unpaired_before + reading.tail.unpaired,
                log_problem=_UNFAMILIAR if reading.tail.unfamiliar else None,
            )
        self._readings[conversation] = reading
        return reading.tail.turn_is_open and stillness < ABANDONED_SECONDS

    def _turns_before(self, grant: Grant, log: Log, turns: list[Turn]) -> list[Turn]:
        """Read the turns before these again as context, unless the latest one was written.

        They must come from the log, because a skipped turn's text is not stored.
        """
        conversation, source = grant.conversation, self._source_of(grant.conversation)
        state = self._store.conversations[conversation]
        if state.earlier_since != grant.since or self._store.queue.ends_written(conversation):
            return []
        tail, new_ids = source.tail(log, state.earlier_cursor), {turn.id for turn in turns}
        polled = takewhile(lambda turn: turn.id not in new_ids, tail.poll())
        covered = coverage.since_consent(deque(polled, _TURNS_LOOKED_BACK), grant, source, log)
        return [turn for turn in covered if turn.id not in tail.rewound]

    def _read_last(self, conversation: Conversation) -> bool:
        looking = self._lookings.pop(conversation, None)
        state = self._store.conversations[conversation]
        grant = self._store.consent.get(conversation, "once")
        if not (state.wanted and grant and (log := self.locate(conversation))):
            self._store.conversations.update(conversation, wanted=0)
            return False
        if looking and (looking.reading.log, looking.reading.since) != (log, state.wanted_at):
            looking = None
        first_look = looking is None
        looking = looking or _Looking(
            _Reading(log, state.wanted_at, self._source_of(conversation).tail(log)),
            deque(maxlen=state.wanted + _TURNS_SINCE_LAST),
        )
        tail, latest, stillness = looking.reading.tail, looking.latest, self._stillness(log)
        one_ended = False
        for turn in tail.poll(stillness=stillness):
            one_ended = not first_look
            for earlier_answer in [old for old in latest if old.id == turn.id]:
                latest.remove(earlier_answer)
            if not is_routine(turn, follows_recorded_turn=True):
                latest.append(turn)
        if tail.turn_is_open and not one_ended and stillness < ABANDONED_SECONDS:
            self._lookings[conversation] = looking
            return True
        turns = coverage.before_last(latest, state, self._source_of(conversation), log)
        turns = [turn for turn in turns[-state.wanted :] if turn.id not in tail.rewound]
        self.taken[conversation] = self.queue_named(grant, list(in_order(turns)), for_last=True)
        return False

    def _settle_off(self, conversation: Conversation) -> None:
        """Process a pending `.off` file: drop the waiting turns, note the pause and remove it."""
        store = self._store
        if not (ended := store.consent.get(conversation, "off")):
            return
        if store.is_erased(conversation):  # it was forgotten, so store nothing
            store.consent.remove(conversation, "off")
            return
        moment = store.consent.switched_off_at(conversation)
        unread = self._unread(ended, moment) if ended.kind == "on" else []
        cursor = self._end_cursor(conversation)
        grants = (store.consent.get(conversation, "on"), store.consent.get(conversation, "once"))
        with store.transaction():
            for turn in unread:
                if not store.queue.states(conversation, turn.id):
                    self._enqueuer.admit_live(ended, turn, None)
            dropped = store.queue.drop_unless_granted(conversation, [g.since for g in grants if g])
            self._begin_pause(conversation, moment, cursor)
            if dropped and ended.kind == "on":
                reach = store.queue.count_since(conversation, min(dropped))
                self._tell(conversation, _dropped(len(dropped), reach))
        if dropped and ended.kind == "once":  # the turns since then never entered the queue
            since_then = self._unread(replace(ended, since=min(dropped)), moment)
            reach = len({t.id for t in since_then if not is_routine(t, follows_recorded_turn=True)})
            self._tell(conversation, _dropped(len(dropped), reach or 1))
        store.consent.settle_off(conversation, moment)

    def _begin_pause(self, conversation: Conversation, moment: float, cursor: str) -> None:
        state = self._store.conversations[conversation]
        pauses, cursors = state.pauses, state.paused_cursors
        if not state.is_paused:
            pauses = (*pauses, (moment, None))
        if cursor and all(end for _, end in cursors):
            cursors = (*cursors, (cursor, ""))
        self._store.set_fact(OFFS, number := (self._store.fact(OFFS) or 0) + 1)
        pause = {"pauses": pauses, "paused_cursors": cursors, "off_number": number}
        self._store.conversations.update(conversation, **pause, wanted=0, log_problem=None)

    def _end_cursor(self, conversation: Conversation) -> str:
        with suppress(LogError, OSError):  # `off` needs no log
            if log := self.locate(conversation):
                return self._source_of(conversation).end_cursor(log)
        return ""

    def _tell(self, conversation: Conversation, notice: Message) -> None:
        self._store.conversations.update(conversation, notice=notice, notice_at=self._clock.now())

    def _unread(self, ended: Grant, moment: float) -> list[Turn]:
        try:
            if not (log := self._log_of(ended)):
                return []
            polled = self._resume(ended, log).tail.poll()
            turns = coverage.since_consent(polled, ended, self._source_of(log.conversation), log)
            return [turn for turn in turns if turn.began_at < moment and not turn.after_off]
        except (LogError, OSError):
            return []  # these turns are needed only for a count

    def _log_of(self, grant: Grant) -> Log | None:
        state = self._store.conversations[grant.conversation]
        log = self.locate(grant.conversation, state.log or grant.log)
        # A missing log is normal if `on` was the first input and the log was never read.
        if not log and (grant.cursor or state.cursor_since == grant.since):
            raise LogError("log.gone", path=state.log or grant.log)
        return log

    def _resume(self, grant: Grant, log: Log) -> _Reading:
        state = self._store.conversations[grant.conversation]
        source = self._source_of(log.conversation)
        if state.cursor_since == grant.since:
            tail = source.tail(log, state.cursor)
            return _Reading(log, grant.since, tail, state.damaged, state.unpaired)
        return _Reading(log, grant.since, source.tail(log, grant.cursor))

    def _is_over(self, grant: Grant) -> bool:
        """Whether a rule's consent can be removed: a week old, with no log and no queued turn."""
        if self._clock.now() < grant.since + _UNUSED_SECONDS or self.locate(grant.conversation):
            return False
        return grant.conversation not in self._store.queue.backlogs()

    def _has_lapsed(self, grant: Grant, log: Log) -> bool:
        if self._store.conversations[grant.conversation].had_turn:
            return False
        blank_until = self._source_of(log.conversation).blank_until(log)
        lapsed = min(self._clock.now(), blank_until) > grant.since + BLANK_SECONDS
        if not lapsed and blank_until < math.inf:  # remembered, since logs get truncated
            self._store.conversations.update(grant.conversation, had_turn=True)
        return lapsed

    def _source_of(self, conversation: Conversation) -> LiveSource:
        return self._hosts.live(conversation.host)

    def _stillness(self, log: Log) -> float:
        # A change time in the future means that the clock was set back since.
        return abs(self._clock.now() - self._source_of(log.conversation).last_active(log))


def locate_log(
    hosts: Hosts, store: Store, conversation: Conversation, hint: str = ""
) -> Log | None:
    """Find a conversation's log, from `hint` or from where it was last seen. An export has none."""
    known, source = hint or store.conversations[conversation].log, hosts.if_live(conversation.host)
    return source.locate(conversation, Path(known) if known else None) if source else None


def _dropped(number: int, reach: int) -> Message:
    return Message("off.dropped", number=number, reach=reach)
