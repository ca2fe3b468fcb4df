"""The cards that Obsidian's Spaced Repetition plugin finds in a deck."""

from __future__ import annotations

import re
from collections.abc import Iterator

from study_note.domain.cloze import GAP
from study_note.domain.values import Card
from study_note.text.prose import MASK, masked
from study_note.vault.format.card_items import Placed
from study_note.vault.included.card_lines import CardLines
from study_note.vault.included.card_syntax import CardSyntax

_BULLET = re.compile(r"\s*+(?:[-*+]|\d++[.)])\s++")
_HEADING = re.compile(r"\s*+#{1,6}\s++")
_MOST_GAPS = 50


class PluginCardReader:
    def __init__(self, lines: CardLines, syntax: CardSyntax) -> None:
        self._lines, self._syntax, self._clozes = lines, syntax, syntax.clozes
        self._between_sides = {syntax.multiline, syntax.multiline_both_ways} - {""}
        self._deck_tags = tuple(f"{tag.casefold()}/" for tag in syntax.deck_tags)
        inline = sorted({syntax.inline, syntax.inline_both_ways} - {""}, key=len, reverse=True)
        self._separator = re.compile("|".join(map(re.escape, inline)) or "(?!)")

    def cards(self) -> Iterator[Placed]:
        at = 0
        while at < len(self._lines):
            if self._is_a_break(at) and not self._is_a_heading(at):
                at += 1
                continue
            end = self._end_of_paragraph(at)
            # A heading is a front only if nothing stands between it and the separator.
            if self._is_a_heading(at) and not (at + 1 < end and self._is_a_separator(at + 1)):
                end = at + 1
            separator = next(filter(self._is_a_separator, range(at + 1, end)), None)
            if separator is None:
                yield from self._one_line_cards(at, end) or self._cloze_cards(at, end)
            else:
                end = self._end_of_back(separator, end)
                front, back = self._text(at, separator), self._lines.text(separator + 1, end)
                both = self._lines[separator].strip() == self._syntax.multiline_both_ways
                yield from (Placed(card, at, end) for card in _sides(front, back, both=both))
            at = end

    def _end_of_paragraph(self, first: int) -> int:
        breaks = filter(self._is_a_break, range(first + 1, len(self._lines)))
        return next(breaks, len(self._lines))

    def _end_of_back(self, separator: int, end: int) -> int:
        """Find where a back ends, given where its paragraph does."""
        if self._syntax.end_marker:
            return self._end_by_marker(end)
        if end == separator + 1 and end < len(self._lines) and self._is_a_heading(end):
            return self._end_of_paragraph(end)
        return end

    def _end_by_marker(self, start: int) -> int:
        """Find the end marker. A back that lacks one ends before the next card."""
        blank, next_card = start, None
        for at in range(start, len(self._lines)):
            if self._is_the_end_marker(at):
                return at
            if self._is_a_separator(at):
                return next_card or blank
            if at in self._lines.verbatim:
                continue
            if not self._lines[at]:
                blank = at
            elif not next_card and self._on_one_line(at):
                next_card = blank
        return next_card or len(self._lines)

    def _one_line_cards(self, first: int, end: int) -> list[Placed]:
        prose = (at for at in range(first, end) if at not in self._lines.verbatim)
        return [Placed(card, at, at + 1) for at in prose for card in self._on_one_line(at)]

    def _on_one_line(self, at: int) -> list[Card]:
        if not self._separator.search(line := self._text(at, at + 1)):
            return []
        line = line[bullet.end() :] if (bullet := _BULLET.match(line)) else line
        visible = masked(line, keep_formulas=True)
        for pattern in self._clozes:  # the mark before a hint may be the separator too
            visible = pattern.sub(_without_its_marks, visible)
        # `std::vector :: A growable array` is cut where the spaces are.
        separators = list(self._separator.finditer(visible))
        spaced = (found for found in separators if line[: found.start()][-1:].isspace())
        if not (cut := next(spaced, separators[0] if separators else None)):
            return []
        front, back = line[: cut.start()].strip(), line[cut.end() :].strip()
        return _sides(front, back, both=cut[0] == self._syntax.inline_both_ways)

    def _cloze_cards(self, first: int, end: int) -> list[Placed]:
        """Make a card of each cloze, on which the others are shown."""
        text = self._text(first, end)
        if not any(pattern.search(text) for pattern in self._clozes):
            return []
        visible = masked(text, keep_formulas=True)  # a cloze may hold code, but code holds none
        found = (match for pattern in self._clozes for match in pattern.finditer(visible))
        pieces, hints, position = list[str](), list[str](), 0
        for cloze in sorted(found, key=re.Match.start):
            if cloze.start() >= position:
                pieces += [text[position : cloze.start()], text[slice(*cloze.span("answer"))]]
                has_hint = cloze.groupdict().get("hint")
                hints.append(text[slice(*cloze.span("hint"))].strip() if has_hint else "")
                position = cloze.end()
        pieces.append(text[position:])
        cards = []
        for at, hint in zip(range(1, len(pieces), 2), hints[:_MOST_GAPS], strict=False):
            front = "".join([*pieces[:at], GAP, *pieces[at + 1 :]])
            cards.append(Placed(Card(front, pieces[at], hints=(hint,) if hint else ()), first, end))
        return cards

    def _text(self, first: int, end: int) -> str:
        """Return these lines without a heading's marks, or the tag of a deck before them."""
        text = self._lines.text(first, end)
        if self._is_a_heading(first):
            return _HEADING.sub("", text, count=1)
        tag, _, rest = text.partition(" ")
        is_a_deck = tag.startswith("#") and f"{tag.casefold()}/".startswith(self._deck_tags)
        return rest.lstrip() if is_a_deck else text

    def _is_a_break(self, at: int) -> bool:
        if self._is_a_separator(at):
            return False
        return self._lines.is_a_break(at) or self._is_the_end_marker(at)

    def _is_a_heading(self, at: int) -> bool:
        return self._lines.begins(_HEADING, at)

    def _is_a_separator(self, at: int) -> bool:
        return at not in self._lines.verbatim and self._lines[at].strip() in self._between_sides

    def _is_the_end_marker(self, at: int) -> bool:
        marker = self._syntax.end_marker
        return bool(marker) and at not in self._lines.verbatim and self._lines[at].strip() == marker


def _sides(front: str, back: str, *, both: bool) -> list[Card]:
    if not front or not back:
        return []
    return [Card(front, back), Card(back, front)] if both else [Card(front, back)]


def _without_its_marks(cloze: re.Match[str]) -> str:
    """Hide a cloze's own marks from the search for a separator, but not its answer."""
    before, after = cloze.start("answer") - cloze.start(), cloze.end() - cloze.end("answer")
    return MASK * before + cloze["answer"] + MASK * after
