"""Consent: one small file per conversation, looked at before each send and each rename."""

from __future__ import annotations

import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, get_args

from study_note.config.folders import RULES
from study_note.domain.values import Conversation
from study_note.state.rules import Rule, Rules
from study_note.state.switch import switch_off
from study_note.system import file_stamps, native
from study_note.system.files import read_bytes, remove, write_atomically
from study_note.text.errors import StudyNoteError

# `on` covers the turns that begin from now; `once`, those named by `last` or `import`.
# `off` waits for the recorder, and `paused` keeps the time of the first one for good.
Kind = Literal["on", "once", "off", "paused"]

_COARSEST_FILE_TIME_NS = 2 * 10**9  # two changes within this may leave a folder the same time


class Withdrawn(StudyNoteError):
    def __init__(self) -> None:
        super().__init__("consent.withdrawn")


@dataclass(frozen=True, slots=True, kw_only=True)
class Grant:
    conversation: Conversation
    kind: Kind
    since: float
    via: str
    log: str = ""
    cursor: str = ""  # the end of the log when consent was given
    endpoint: str = ""  # where the host sent its own requests
    blank: bool = False  # the conversation had no turn yet
    rule: str = ""  # the key of the standing rule that gave it, and with which it ends


class Consent:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.rules = Rules(folder.with_name(RULES))
        self._listed: tuple[object, dict[Conversation, Grant]] = None, {}

    def give(self, grant: Grant) -> None:
        content = asdict(grant) | {"conversation": str(grant.conversation)}
        write_atomically(self._path(grant.conversation, grant.kind), json.dumps(content).encode())

    def get(self, conversation: Conversation, kind: Kind = "on") -> Grant | None:
        grant = _read(self._path(conversation, kind))
        return grant if grant and self._stands(grant, kind) else None

    def all(self, kind: Kind) -> list[Grant]:
        return [grant for grant in self._stored(kind) if self._stands(grant, kind)]

    def on_for_display(self) -> dict[Conversation, Grant]:
        """Return the `on` grants, newest first, read again only if their folders have changed.

        Never decide by this whether to send or write.
        """
        stamps = [
            file_stamps.stamp(folder) for folder in (self.folder, self.folder.with_name(RULES))
        ]
        if stamps != self._listed[0]:
            latest_change = max((stamp[2] for stamp in stamps if stamp), default=0)
            is_settled = time.time_ns() - latest_change > _COARSEST_FILE_TIME_NS
            grants = sorted(self.all("on"), key=lambda grant: -grant.since)
            self._listed = stamps if is_settled else None, {g.conversation: g for g in grants}
        return self._listed[1]

    def rule_behind(self, grant: Grant | None) -> Rule | None:
        return self.rules.get(grant.rule) if grant and grant.rule else None

    def end(self, rule: Rule) -> list[Conversation]:
        """Remove a rule, and switch off the conversations that it began. Return those."""
        self.rules.remove(rule)
        begun = [grant.conversation for grant in self._stored("on") if grant.rule == rule.key]
        for conversation in begun:
            self.switch_off(conversation)
        return begun

    def was_ever_given(self) -> bool:
        """Whether any consent was ever given. An `.off` file alone does not prove that."""
        only_offs = all(
            path.suffix in (".off", ".paused", ".tmp") for path in self.folder.glob("*")
        )
        return not only_offs or any(grant.kind != "off" for grant in self.all("off"))

    def hosts_with_consent(self) -> set[str]:
        """Name the hosts that have a conversation which is on, or which a rule names."""
        on = {grant.conversation.host for grant in self.all("on")}
        return on | {rule.host for rule in self.rules.all() if rule.host}

    def endpoint_of(self, conversation: Conversation) -> str:
        grants = (self.get(conversation, "on"), self.get(conversation, "once"))
        return next((grant.endpoint for grant in grants if grant and grant.endpoint), "")

    def require(self, conversation: Conversation, kind: Kind, since: float) -> Grant:
        """Return the consent that was given at `since`. Raises `Withdrawn` if it is gone."""
        grant = self.get(conversation, kind)
        if not grant or grant.since != since:
            raise Withdrawn
        return grant

    def switch_off(self, conversation: Conversation) -> None:
        switch_off(str(self.folder), str(conversation))

    def switched_off_at(self, conversation: Conversation) -> float:
        return native.renamed_at(self._path(conversation, "off"))

    def settle_off(self, conversation: Conversation, moment: float) -> None:
        """Remove the `.off` file. The first one leaves its time, which outlasts the database."""
        if not self.get(conversation, "paused"):
            self.give(Grant(conversation=conversation, kind="paused", since=moment, via=""))
        self.remove(conversation, "off")

    def remove(self, conversation: Conversation, kind: Kind) -> None:
        remove(self._path(conversation, kind))

    def erase(self, key: str) -> None:
        """Remove every file that names the conversation which has this key."""
        for kind in get_args(Kind):
            remove(self.folder / f"{key}.{kind}")
        if self.folder.is_dir():
            native.sync_folder(self.folder)

    def lock_file(self, conversation: Conversation) -> Path:
        return self.folder / f"{conversation.key}.lock"

    def _stored(self, kind: Kind) -> list[Grant]:
        return list(filter(None, map(_read, self.folder.glob(f"*.{kind}"))))

    def _stands(self, grant: Grant, kind: Kind) -> bool:
        return kind != "on" or not grant.rule or bool(self.rule_behind(grant))

    def _path(self, conversation: Conversation, kind: Kind) -> Path:
        return self.folder / f"{conversation.key}.{kind}"


def _read(path: Path) -> Grant | None:
    try:
        content = json.loads(read_bytes(path))
        return Grant(**content | {"conversation": Conversation.parse(content["conversation"])})
    except (FileNotFoundError, ValueError, TypeError, KeyError):
        return None  # consent that cannot be read is no consent
