"""Which turns a consent covers.

A turn's time usually tells. But a clock can be set back, so the turn's place in the log counts too.
"""

from __future__ import annotations

from collections.abc import Iterable

from study_note.domain.values import Turn
from study_note.hosts.contracts.source import LiveSource, Log
from study_note.state.consent import Grant
from study_note.state.conversations import ConversationState


def since_consent(turns: Iterable[Turn], grant: Grant, source: LiveSource, log: Log) -> list[Turn]:
    """Keep the turns that began after `on`."""
    own = {turn.id: turn for turn in turns if not turn.inherited}
    seem_earlier = {turn.id for turn in own.values() if turn.began_at < grant.since}
    left_out = set(seem_earlier)
    if seem_earlier and (not grant.cursor or source.fits(log, grant.cursor)):
        later_in_log = source.turns_after(log, grant.cursor)
        # Only a read from the start leaves out the old turns that a host logs again on a resume.
        for turn in source.tail(log).poll():
            follows_on = turn.id in later_in_log or turn.after_on_at >= grant.since
            if turn.id in seem_earlier and follows_on:
                own[turn.id] = turn
                left_out.discard(turn.id)
    return [turn for turn in own.values() if turn.id not in left_out]


def before_last(
    turns: Iterable[Turn], state: ConversationState, source: LiveSource, log: Log
) -> list[Turn]:
    """Keep the turns that began before `last` was typed."""
    if not source.fits(log, state.wanted_cursor):
        return [turn for turn in turns if turn.began_at <= state.wanted_at]
    later_in_log = source.turns_after(log, state.wanted_cursor)
    return [turn for turn in turns if turn.id not in later_in_log]


def while_off(state: ConversationState, source: LiveSource, log: Log) -> set[str]:
    """Return the ids of the turns that the log has between an `off` and the next `on`."""
    turn_ids = set[str]()
    for start, end in state.paused_cursors:
        turn_ids |= source.turns_after(log, start) - source.turns_after(log, end)
    return turn_ids
