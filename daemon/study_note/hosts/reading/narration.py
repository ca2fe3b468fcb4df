"""What an agent explains between its tool calls. That is often more than its closing words."""

from __future__ import annotations

import re

_MOST_BYTES = 4000
_SHORTEST_BYTES = 70  # less than this only says what the agent is doing
_SHORTEST_ANSWER_BYTES = 30
# A model calls these when its work is done, and may well say nothing after them.
_CLOSING_TOOL = re.compile(r"todo|task_?(?:update|complete)|update_(?:plan|topic)|memory", re.I)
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
        self._last_words, self._is_closing = "", False
        self._last_remark = ""  # the latest text, however short, if it announces nothing

    def hear(self, text: str) -> None:
        """Keep text that explains something. Over the size limit, drop the shortest passages."""
        text = text.strip()
        if could_be_an_answer(text):
            self._last_words = text
        self._last_remark = text if could_be_an_answer(text, least_bytes=1) else ""
        if _size(text) < _SHORTEST_BYTES or text in self._passages:
            return
        if _size(_ANNOUNCEMENT.sub("", text)) < _SHORTEST_BYTES:
            return
        self._passages.append(text)
        while len(self._passages) > 1 and sum(map(_size, self._passages)) > _MOST_BYTES:
            self._passages.remove(min(self._passages, key=_size))

    def hear_tool(self, name: str) -> None:
        self._is_closing = bool(_CLOSING_TOOL.search(name))

    def last_words(self, *, has_ended: bool) -> str:
        """Return the text beside a tool call that is the answer, if the model said no more.

        Unless the log shows that the turn `has_ended` well, its last tool must be a closing one.
        """
        if has_ended and self._is_closing:
            return self._last_words or self._last_remark
        return self._last_words if has_ended or self._is_closing else ""

    def forget_last_words(self) -> None:
        """Rule out the text so far as an answer: the model has given one, or was stopped."""
        self._last_words = self._last_remark = ""

    def besides(self, answer: str) -> str:
        return "\n\n".join(passage for passage in self._passages if passage not in answer)


def could_be_an_answer(text: str, *, least_bytes: int = _SHORTEST_ANSWER_BYTES) -> bool:
    """Whether a text does more than announce what the agent will do next."""
    if text.endswith((":", "：", "...", "…")):
        return False
    return _size(_ANNOUNCEMENT.sub("", text).strip()) >= least_bytes


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
