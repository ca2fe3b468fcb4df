"""Which turns of existing logs an import should take. Planning changes nothing."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from study_note.domain.values import Conversation, Turn, in_order
from study_note.drafting.chores import is_chore
from study_note.drafting.routine import is_routine
from study_note.hosts.registry import Hosts
from study_note.hosts.source import Log, Reading, Transcript
from study_note.recorder import coverage
from study_note.recorder.admission import with_previous
from study_note.recorder.import_filter import ImportFilter
from study_note.recorder.writer import NoteWriter
from study_note.state.store import Store
from study_note.text.errors import FORESEEN, explain
from study_note.text.messages import Message


@dataclass
class Plan:
    logs_found: int = 0
    conversations: list[Conversation] = field(default_factory=list)  # those with nothing new too
    turns: dict[Conversation, list[Turn]] = field(default_factory=dict)
    previous: dict[tuple[Conversation, str], Turn | None] = field(default_factory=dict)  # by turn
    problems: list[Message] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(map(len, self.turns.values()))


@dataclass
class _Found:
    """What the logs of one conversation hold."""

    latest: dict[str, Turn] = field(default_factory=dict)  # a later answer replaces an earlier one
    left_out: set[str] = field(default_factory=set)
    is_unreadable: bool = False
    title: str = ""


class ImportPlanner:
    def __init__(self, hosts: Hosts, store: Store, notes: NoteWriter) -> None:
        self._hosts, self._store, self._notes = hosts, store, notes

    def plan(self, paths: Iterable[Path], wanted: ImportFilter) -> Plan:
        """One bad log does not stop the others."""
        plan, found = Plan(), defaultdict[Conversation, _Found](_Found)
        for path in paths:
            for log, reading in self._hosts.read_under(path, plan.problems.append):
                plan.logs_found += 1
                if not log.subagent and _may_be_wanted(log, reading, wanted):
                    self._gather(log, reading, found[log.conversation], plan, bool(wanted.words))
        for conversation, in_logs in found.items():
            if in_logs.is_unreadable:
                continue
            if not wanted.takes_content(in_logs.title, in_logs.latest.values()):
                continue
            try:
                pairs = with_previous(self._covered(conversation, in_logs))
                plan.previous |= {(conversation, turn.id): before for turn, before in pairs}
                lessons = [turn for turn, _ in pairs if not is_chore(turn)]
                if turns := self._lacking(conversation, lessons):
                    plan.turns[conversation] = turns
                plan.conversations.append(conversation)
            except FORESEEN as error:
                plan.problems.append(explain(error))
        return plan

    def plan_turn(self, conversation: Conversation, turn: Turn) -> Plan:
        """Plan one turn that no log holds."""
        turns = {conversation: [turn]} if self._lacking(conversation, [turn]) else {}
        return Plan(1, [conversation], turns, {(conversation, turn.id): None})

    def untaken(self, conversation: Conversation, turns: list[Turn]) -> list[Turn]:
        """What was written to another vault is missing from this one, unless its note came too."""
        vaults = self._store.conversations[conversation].notes
        is_elsewhere = bool(vaults) and str(self._notes.vault.root) not in vaults
        new_vault = is_elsewhere and not self._notes.open(conversation)
        is_untaken = self._store.queue.is_untaken
        return [turn for turn in turns if is_untaken(conversation, turn.id, new_vault=new_vault)]

    def _gather(
        self, log: Log, reading: Reading, found: _Found, plan: Plan, needs_title: bool
    ) -> None:
        try:
            found.latest |= {turn.id: turn for turn in in_order(reading.poll()) if not turn.carried}
            found.left_out |= reading.rewound
            if needs_title:
                found.title = self._hosts.title_of(log, reading)
            if source := self._hosts.if_live(log.conversation.host):
                state = self._store.conversations[log.conversation]
                found.left_out |= coverage.while_off(state, source, log)
        except FORESEEN as error:
            found.is_unreadable = True
            plan.problems.append(explain(error))
        if reading.unfamiliar:
            plan.problems.append(Message("log.unknown_records", path=log.path))

    def _covered(self, conversation: Conversation, found: _Found) -> list[Turn]:
        """Leave out routine, and what was said while recording was switched off."""
        state, consent = self._store.conversations[conversation], self._store.consent
        has_unsettled_off = consent.get(conversation, "off")
        off_at = consent.switched_off_at(conversation) if has_unsettled_off else math.inf
        covered: list[Turn] = []
        for turn in sorted(found.latest.values(), key=lambda turn: turn.place):
            if turn.after_off or state.paused_at(turn.began_at) or turn.began_at >= off_at:
                continue
            if turn.inherited or turn.tutoring or turn.id in found.left_out:
                continue
            if not is_routine(turn, follows_recorded_turn=bool(covered)):
                covered.append(turn)
        return covered

    def _lacking(self, conversation: Conversation, turns: list[Turn]) -> list[Turn]:
        untaken = self.untaken(conversation, turns)
        found = self._notes.open(conversation) if untaken else None
        return [turn for turn in untaken if not (found and found.note.holder_of(turn))]


def _may_be_wanted(log: Log, reading: Reading, wanted: ImportFilter) -> bool:
    """A conversation of an export is judged at once, so that years of others are not kept."""
    if not wanted.takes_name(log.conversation):
        return False
    return not isinstance(reading, Transcript) or wanted.takes_content(reading.title, reading.turns)
