"""The lines of a person's own file, as far as they can belong to a card."""

from __future__ import annotations

import re

from study_note.text.prose import formula_blocks
from study_note.vault.format.card_items import Placed
from study_note.vault.format.markdown import fenced_lines

# The plugin's schedules, with the callout that may hold them.
SCHEDULE = re.compile(r"^>[ \t]*(?:\[!sr\|card-metadata\].*|(?=<!--SR:))|<!--SR:.*?-->", re.M)
# Those, another plugin's ids, a block's id, and the tag that puts one card in a deck.
_BOOKKEEPING = re.compile(
    rf"{SCHEDULE.pattern}|<!--ID:.*?-->|(?<=\s)\^[\w-]+$|^\^[\w-]+$|(?<!\S)#flashcards\S*"
)
_COMMENT = re.compile(r"<!--(?!SR:|ID:)")
_NO_CARD_TEXT = re.compile(r"\s*+(?:#{1,6}\s.*|(?:#\S++\s*+)*+|[-*_]{3,}\s*+)")


class CardLines:
    """A file's lines, without plugins' ids and schedules, comments, or cards inside comments."""

    def __init__(self, text: str) -> None:
        self.verbatim = fenced_lines(text) if "```" in text or "~~~" in text else set()
        self._lines, self._comments = text.split("\n"), set[int]()
        self._take_out_comments()
        self._lines = [
            line if at in self.verbatim else _BOOKKEEPING.sub("", line).rstrip()
            for at, line in enumerate(self._lines)
        ]
        for first, last in formula_blocks("\n".join(self._lines)):
            self.verbatim.update(range(first + 1, last))

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, at: int) -> str:
        return self._lines[at]

    def take(self, cards: list[Placed]) -> list[Placed]:
        """Blank the lines of these cards, so that no line is in two. Drop those in a comment."""
        for _, first, end in cards:
            self._lines[first:end] = [""] * (end - first)
            self.verbatim.difference_update(range(first, end))
        return [placed for placed in cards if placed.first not in self._comments]

    def text(self, first: int, end: int) -> str:
        kept = (self._lines[at] for at in range(first, end) if at not in self._comments)
        return "\n".join(kept).strip()

    def is_a_break(self, at: int) -> bool:
        """Whether a line ends a card's text: it is blank, a heading, a rule or only tags."""
        if at in self.verbatim or at in self._comments:
            return False
        return bool(_NO_CARD_TEXT.fullmatch(self._lines[at]))

    def begins(self, pattern: re.Pattern[str], at: int) -> bool:
        return at not in self.verbatim and bool(pattern.match(self._lines[at]))

    def _take_out_comments(self) -> None:
        """Blank each comment that begins a line. One that is never closed is left as text."""
        first = None
        for at, line in enumerate(self._lines):
            if first is None and self.begins(_COMMENT, at):
                first = at
            if first is not None and "-->" in line:
                rest = line.partition("-->")[2].strip()
                self._lines[first : at + 1] = [*[""] * (at - first), rest]
                self._comments.update(range(first, at if rest else at + 1))
                first = None
