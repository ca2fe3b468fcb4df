"""Cards in the person's own files: `Q:` and `A:`, and what Obsidian's Spaced Repetition reads."""

from __future__ import annotations

import re
from collections.abc import Iterator

from study_note.domain.cloze import GAP
from study_note.domain.values import Card
from study_note.text.prose import in_prose
from study_note.vault import recall
from study_note.vault.markdown import fenced_lines
from study_note.vault.recall import Placed

_LABEL = r" {{0,3}}(?:\*\*)?(?:{})(?:\*\*)?[:：](?!:)(?:\*\*)?[ \t]*"
_QUESTION, _ANSWER = (re.compile(_LABEL.format(words)) for words in ("[Qq]|问", "[Aa]|答|答案"))
_NO_CARD_TEXT = re.compile(r"\s*+(?:#{1,6}\s.*|(?:#\S++\s*+)*+|[-*_]{3,}\s*+)")
# The plugin's schedules, a block's id, and the tag that puts one card in a deck.
_BOOKKEEPING = re.compile(r"<!--(?:SR:|ID:).*?-->|(?<=\s)\^[\w-]+$|(?<!\S)#flashcards\S*")
_BULLET = re.compile(r"\s*+(?:[-*+]|\d++[.)])\s++")
_HIGHLIGHT = re.compile(r"==(?=[^\s=])(?:\d+;;)?([^=\n]+?(?:=[^=\n]+?)*?)(?:;;[^=\n]*)?(?<=\S)==")
_SEPARATOR = re.compile(":::?")
_START, _END = "\ufdd0", "\ufdd1"  # non-characters, which mark what was found outside code
_MOST_GAPS = 50


def cards_in(text: str, *, is_a_deck: bool) -> tuple[Placed, ...]:
    """Only in a file tagged `#flashcards` do `::`, `?` and `==` make cards."""
    found = list(recall.cards_in(text))
    code = fenced_lines(text) if "```" in text or "~~~" in text else set()
    lines = [
        line if number in code else _BOOKKEEPING.sub("", line).rstrip()
        for number, line in enumerate(re.sub(f"[{_START}{_END}]", "", text).split("\n"))
    ]
    reader = _Reader(lines, code)
    reader.take(found)
    found += reader.take(list(reader.labelled_pairs()))
    if is_a_deck:
        for first, end in reader.paragraphs():
            found += reader.plugin_cards(first, end)
    return tuple(sorted(found, key=lambda placed: placed.first))


class _Reader:
    def __init__(self, lines: list[str], code: set[int]) -> None:
        self._lines, self._code = lines, code

    def take(self, cards: list[Placed]) -> list[Placed]:
        """Blank the lines of these cards, so that no line is in two."""
        for _, first, end in cards:
            self._lines[first:end] = [""] * (end - first)
            self._code -= set(range(first, end))
        return cards

    def labelled_pairs(self) -> Iterator[Placed]:
        starts = [at for at in range(len(self._lines)) if self._begins(_QUESTION, at)]
        for first, limit in zip(starts, [*starts[1:], len(self._lines)], strict=False):
            answers = (at for at in range(first + 1, limit) if self._begins(_ANSWER, at))
            if (answer := next(answers, None)) is None:
                continue
            end = self._end_of_answer(answer, limit)
            front = _QUESTION.sub("", self._text(first, answer), count=1).strip()
            back = _ANSWER.sub("", self._text(answer, end), count=1).strip()
            if front and back:
                yield Placed(Card(front, back), first, end)

    def paragraphs(self) -> Iterator[tuple[int, int]]:
        first = 0
        for at in range(len(self._lines) + 1):
            if at == len(self._lines) or self._is_a_break(at):
                if first < at:
                    yield first, at
                first = at + 1

    def plugin_cards(self, first: int, end: int) -> list[Placed]:
        prose = [at for at in range(first, end) if at not in self._code]
        for at in prose:
            if (mark := self._lines[at].strip()) in ("?", "??"):
                sides = _sides(self._text(first, at), self._text(at + 1, end), both=mark == "??")
                return [Placed(card, first, end) for card in sides]
        single = [Placed(c, at, at + 1) for at in prose for c in _on_one_line(self._lines[at])]
        return single or [Placed(card, first, end) for card in _clozes(self._text(first, end))]

    def _end_of_answer(self, answer: int, limit: int) -> int:
        """A blank line ends it, unless the answer has yet to begin or a colon announces more."""
        end = answer + 1
        for at in range(end, limit):
            if not self._is_a_break(at):
                end = at + 1
            elif self._lines[at] or not self._lines[end - 1].rstrip("* ").endswith((":", "：")):
                break
        return end

    def _is_a_break(self, at: int) -> bool:
        return at not in self._code and bool(_NO_CARD_TEXT.fullmatch(self._lines[at]))

    def _begins(self, label: re.Pattern[str], at: int) -> bool:
        return at not in self._code and bool(label.match(self._lines[at]))

    def _text(self, first: int, end: int) -> str:
        return "\n".join(self._lines[first:end]).strip()


def _sides(front: str, back: str, *, both: bool) -> list[Card]:
    if not front or not back:
        return []
    return [Card(front, back), Card(back, front)] if both else [Card(front, back)]


def _on_one_line(line: str) -> list[Card]:
    if "::" not in line:
        return []
    bullet = _BULLET.match(line)
    marked = in_prose(
        line[bullet.end() if bullet else 0 :], _with_separators_marked, keep_formulas=True
    )
    # `std::vector :: A growable array` is cut where the spaces are.
    separators = list(re.finditer(f"{_START}(:+){_END}", marked))
    spaced = (found for found in separators if marked[found.start() - 1].isspace())
    if not (cut := next(spaced, separators[0] if separators else None)):
        return []
    front, back = (_unmarked(side).strip() for side in (marked[: cut.start()], marked[cut.end() :]))
    return _sides(front, back, both=cut[1] == ":::")


def _with_separators_marked(prose: str) -> str:
    return _SEPARATOR.sub(rf"{_START}\g<0>{_END}", prose)


def _clozes(paragraph: str) -> list[Card]:
    """Each highlight is a card, on which the others are shown."""
    if "==" not in paragraph:
        return []
    # A highlight may hold code, but `a == b` in code is none.
    hidden = in_prose(paragraph, lambda prose: prose.replace("=", _START), keep_formulas=True)
    visible = hidden.translate({ord("="): _START, ord(_START): "="})
    marked = _HIGHLIGHT.sub(rf"{_END}\1{_END}", visible).replace(_START, "=")
    pieces = marked.split(_END)
    return [
        Card("".join([*pieces[:at], GAP, *pieces[at + 1 :]]), pieces[at])
        for at in range(1, len(pieces), 2)[:_MOST_GAPS]
    ]


def _unmarked(text: str) -> str:
    return text.replace(_START, "").replace(_END, "")
