"""Which conversations of a file or folder the person wants."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass

from study_note.domain.values import Conversation, Turn
from study_note.hosts import host_named


@dataclass(frozen=True, slots=True)
class ImportFilter:
    # Each is HOST:ID or ID, whole: a prefix could take a private one too.
    sessions: tuple[str, ...] = ()
    words: str = ""  # all of them, in the title or the text
    since: float = -math.inf  # when it began
    before: float = math.inf
    picked: frozenset[Conversation] | None = None  # of the exports' conversations

    def takes_name(self, conversation: Conversation) -> bool:
        is_picked = self.picked is None or conversation in self.picked
        if not is_picked and host_named(conversation.host).offers("export"):
            return False
        return not self.sessions or not {str(conversation), conversation.id}.isdisjoint(
            self.sessions
        )

    def takes_content(self, title: str, turns: Collection[Turn]) -> bool:
        began_at = min((turn.began_at for turn in turns), default=0)
        if not self.since <= began_at < self.before:
            return False
        if not (words := self.words.casefold().split()):
            return True
        text = " ".join([title, *(f"{turn.question} {turn.answer}" for turn in turns)]).casefold()
        return all(word in text for word in words)
