"""Standing consent: one small file for each rule. A hook reads these, so little is imported."""

from __future__ import annotations

import json
import os

from study_note.system import files, native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from pathlib import Path


class Rule:
    """A standing rule, covering conversations that begin in `folder` or below from `since` on.

    An empty `host` means every host. A rule that is removed and made again has another `key`.
    """

    def __init__(self, key: str, folder: str, host: str, topic: str, since: float) -> None:
        self.key, self.folder, self.host, self.topic, self.since = key, folder, host, topic, since

    def reaches(self, folder: str, host: str = "") -> bool:
        if not os.path.isabs(folder) or (host and self.host not in ("", host)):
            return False
        return files.is_within(native.real_path(folder), self.folder)

    def is_for(self, folder: str) -> bool:
        """Whether this is the rule's own folder, even if that has become a link since."""
        own, other = (os.path.normcase(native.real_path(each)) for each in (self.folder, folder))
        return own == other


class Rules:
    def __init__(self, folder: str | Path) -> None:
        self.folder = str(folder)

    def all(self) -> list[Rule]:
        """List the rules, most specific first: by the longest folder, then those for one host."""
        try:
            names = os.listdir(self.folder)
        except FileNotFoundError:
            return []
        rules = filter(None, (self.get(name) for name in names if not name.startswith(".")))
        return sorted(rules, key=lambda rule: (-len(rule.folder), rule.folder, not rule.host))

    def get(self, key: str) -> Rule | None:
        try:
            return Rule(key, **json.loads(files.read_bytes(os.path.join(self.folder, key))))
        except (FileNotFoundError, ValueError, TypeError):
            return None  # consent that cannot be read is no consent

    def over(self, folder: str, host: str = "") -> list[Rule]:
        return [rule for rule in self.all() if rule.reaches(folder, host)]

    def earlier_than(self, rule: Rule) -> list[str]:
        """Return the keys of conversations that existed before a rule, though dated after it."""
        try:
            return files.read_bytes(self._earlier_file(rule)).decode().split()
        except FileNotFoundError:
            return []

    def add(self, folder: str, host: str, topic: str, now: float, earlier: Collection[str]) -> Rule:
        """Store a rule. Repeating one keeps its start, unless that is in the future.

        An empty `topic` keeps the old one. `earlier` has the keys for `earlier_than`.
        """
        from pathlib import Path

        same = (rule for rule in self.all() if (rule.folder, rule.host) == (folder, host))
        rule = next(same, Rule(os.urandom(16).hex(), folder, host, topic, now))
        if earlier and rule.since >= now:
            files.write_atomically(Path(self._earlier_file(rule)), "\n".join(earlier).encode())
        rule.topic, rule.since = topic or rule.topic, min(rule.since, now)
        content = {name: value for name, value in vars(rule).items() if name != "key"}
        files.write_atomically(Path(self.folder, rule.key), json.dumps(content).encode())
        return rule

    def remove(self, rule: Rule) -> None:
        if files.remove(os.path.join(self.folder, rule.key)):
            native.sync_folder(self.folder)
            files.remove(self._earlier_file(rule))

    def _earlier_file(self, rule: Rule) -> str:
        """Return the file for `earlier_than`, kept apart since a hook reads every rule."""
        return os.path.join(self.folder, f".{rule.key}.earlier")
