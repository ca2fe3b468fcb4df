"""Finding the conversations that begin while a standing rule exists. With none, it does nothing.

Only the folders in which logs appear are looked at, so old logs cost nothing after the first look.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from study_note.hosts.contracts.source import LiveSource, Log, LogError
from study_note.hosts.registry import Hosts
from study_note.recorder.consent.rule_applier import RuleApplier
from study_note.state.rules import Rules
from study_note.system import file_stamps

_COARSE_TIMES_SECONDS = 60  # a file's time only picks the logs to open; their content decides


@dataclass
class _HostsLogs:
    stamps: dict[str, object] = field(default_factory=dict)
    undecided: set[Log] = field(default_factory=set)  # too short yet to say where they began
    decided: set[int] = field(default_factory=set)  # hashes, to keep this small


class NewLogs:
    """Finds new logs for the standing rules. Its methods block, and calls must not overlap."""

    def __init__(self, rules: Rules, hosts: Hosts, standing: RuleApplier) -> None:
        self._rules, self._hosts, self._standing = rules, hosts, standing
        self._rule_keys: list[str] = []
        self._of_hosts: dict[str, _HostsLogs] = {}
        self.paths = set[str]()  # a change of one of these calls for a `look`

    def look(self) -> set[str]:
        """Switch on what the rules cover. Return the paths that are new, or have changed."""
        rules = self._rules.all()
        if (keys := [rule.key for rule in rules]) != self._rule_keys:
            self._rule_keys, self._of_hosts = keys, {}
        changed = set[str]()
        for name, source in self._hosts.all_live().items() if rules else ():
            starts = (rule.since for rule in rules if rule.host in ("", name))
            if (since := min(starts, default=math.inf) - _COARSE_TIMES_SECONDS) < math.inf:
                changed |= self._look_at(
                    source, self._of_hosts.setdefault(name, _HostsLogs()), since
                )
        self.paths = {path for each in self._of_hosts.values() for path in each.stamps}
        return changed

    def _look_at(self, source: LiveSource, known: _HostsLogs, since: float) -> set[str]:
        before = known.stamps
        if before and all(file_stamps.stamp(path) == stamp for path, stamp in before.items()):
            return set()
        # Stamps are taken before reading, so that a write during the read shows afterwards.
        places = source.starting_places(since)
        stamps = _stamps([*places, *_signs(source, known.undecided)])
        changed = {path for path, stamp in stamps.items() if before.get(path) != stamp}
        logs = set(known.undecided)
        for place in places:
            if str(place) in changed:
                logs.update(_logs_at(source, place, since))
        undecided = set[Log]()
        for log in logs:
            if hash(log) in known.decided or self._is_decided(log):
                known.decided.add(hash(log))
            elif log.path.parent.exists():
                undecided.add(log)
        # These get no stamp yet, so that the next look reads them once more.
        unseen = _stamps(_signs(source, undecided - known.undecided)).keys() - stamps.keys()
        known.stamps, known.undecided = stamps | dict.fromkeys(unseen), undecided
        return changed | unseen

    def _is_decided(self, log: Log) -> bool:
        try:
            return self._standing.consider(log)
        except OSError:
            return False


def _logs_at(source: LiveSource, place: Path, since: float) -> list[Log]:
    try:
        return list(source.logs_at(place, since))
    except (LogError, OSError):  # `doctor` and `list` name a host's store that cannot be read
        return []


def _signs(source: LiveSource, logs: Iterable[Log]) -> list[Path]:
    return [sign for log in logs for sign in source.signs_of_life(log.path)]


def _stamps(paths: Iterable[Path]) -> dict[str, object]:
    """Stamp each path, or for one that is absent, the nearest folder above it that exists."""
    stamps: dict[str, object] = {}
    for path in paths:
        for each in (path, *path.parents):
            if stamp := file_stamps.stamp(each):
                stamps[str(each)] = stamp
                break
    return stamps
