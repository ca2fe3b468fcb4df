"""What an agent explains between its tool calls. That is often more than its closing words."""

from __future__ import annotations

import re

_MOST_BYTES = 4000
_SHORTEST_BYTES = 70  # less than this only says what the agent is doing
_ANNOUNCEMENT = re.compile(
    r"(?:^|(?<=[.!?] )|(?<=[。！]))(?:(?:Now|Next|First|Then|OK|Okay),? )?"
    r"(?:let me|let['’]s|I['’]ll|I will|I['’]m going to"
    r"|(?:现在|接下来|首先)?，?(?:让我|我来|我先|我将|我会))"
    r"[^.:：。\n]*[.:：。]?",
    re.IGNORECASE | re.MULTILINE,
)


class Narration:
    def __init__(self) -> None:
        self._passages: list[str] = []

    def hear(self, text: str) -> None:
        """Of too many passages, the shortest give way."""
        text = text.strip()
        if _size(text) < _SHORTEST_BYTES or text in self._passages:
            return
        if _size(_ANNOUNCEMENT.sub("", text)) < _SHORTEST_BYTES:
            return
        self._passages.append(text)
        while len(self._passages) > 1 and sum(map(_size, self._passages)) > _MOST_BYTES:
            self._passages.remove(min(self._passages, key=_size))

    def besides(self, answer: str) -> str:
        return "\n\n".join(passage for passage in self._passages if passage not in answer)


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
