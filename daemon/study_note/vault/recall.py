"""Cards in a note: a list item that starts with `Q:` and holds an `A:`, whoever wrote it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from textwrap import dedent
from typing import NamedTuple

from study_note.language import Text
from study_note.values import Card
from study_note.vault import contain, markers
from study_note.vault.markdown import blocks

SAME_CARD = 0.7  # the likeness from which a changed card keeps its history

_FRONT, _BACK, _HINT = Text("Q:", "问："), Text("A:", "答："), Text("Hint:", "提示：")
_BULLET = r"[ \t]*(?:[-*+]|\d+[.)])[ \t]+"
_LABEL = r"(?:\*\*)?(?:{})(?:\*\*)?[:：](?:\*\*)?[ \t]*"
_FRONT_LINE = re.compile("^" + _BULLET + _LABEL.format("Q|问"), re.M)
_BACK_LINE = re.compile(rf"^([ \t]*)(?:{_BULLET})?" + _LABEL.format("A|答"), re.M)
_HINT_LINE = re.compile("^" + _BULLET + _LABEL.format("Hint|提示") + "(.*)", re.M)
_WHOLE_BACK = re.compile(
    r"^([ \t]*)(?:[-*+][ \t]+)?" + _LABEL.format("A|答") + r"(.*(?:\n+\1[ \t]+\S.*)*)", re.M
)


class Placed(NamedTuple):
    card: Card
    first: int  # line numbers in the text that it was read from, from 0
    end: int


def render(card: Card, language: str) -> str:
    front = contain.labelled(_FRONT[language], card.front)
    first, newline, rest = front.partition("\n")
    lines = [
        f"{first} {markers.card(card.id)}{newline}{rest}" if card.id else front,
        *(f"- {_HINT[language]} {contain.line(hint)}" for hint in card.hints),
        contain.item(contain.labelled(_BACK[language], card.back)),
    ]
    return contain.item("\n".join(lines))


def cards_in(text: str) -> Iterator[Placed]:
    if not (start := _FRONT_LINE.search(text)):
        return
    lines = text.split("\n")
    # Parsing is slow, so skip what comes before the first card, if no code block is left open.
    skipped = text[: start.start()]
    fences = re.findall(r"(?m)^[ \t>]*(`{3,}|~{3,})", skipped)
    is_plain = len(fences) % 2 == 0 and len(set(fences)) < 2 and not start[0][0].isspace()
    offset = skipped.count("\n") if is_plain else 0
    tokens = blocks().parse("\n".join(lines[offset:]))
    spans = (token.map for token in tokens if token.type == "list_item_open" and token.map)
    items = [(first + offset, end + offset) for first, end in spans]
    for first, end in items:
        if not (label := _FRONT_LINE.match(lines[first])):
            continue
        # People also type the answer as the next item, level with the question.
        if not any(map(_BACK_LINE.match, lines[first + 1 : end])):
            end = next((b for a, b in items if a == end and _BACK_LINE.match(lines[a])), end)
        item = "\n".join([lines[first][label.end() :], *lines[first + 1 : end]]).rstrip()
        if card := _card(item):
            yield Placed(card, first, first + item.count("\n") + 1)


def split_answers(text: str) -> tuple[str, str]:
    """Return a text without its cards' answers, and those answers."""
    if not (start := _FRONT_LINE.search(text)):
        return text, ""
    before, cards = text[: start.start()], text[start.start() :]
    answers = "\n".join(match[2] for match in _WHOLE_BACK.finditer(cards))
    return before + _WHOLE_BACK.sub("", cards), answers


def likeness(one: Card, other: Card) -> float:
    front = SequenceMatcher(None, one.front.casefold()[:500], other.front.casefold()[:500]).ratio()
    return max(front, SAME_CARD) if one.back == other.back and front >= 0.4 else front


def _card(item: str) -> Card | None:
    backs = [match for match in _BACK_LINE.finditer(item) if match.start()]
    if not backs:
        return None
    answer = next((match for match in backs if "-" in match[0]), backs[0])  # "A:" may be an option
    asked, marker = item[: answer.start()], markers.CARD.search(item)
    hints = tuple(hint.strip() for hint in _HINT_LINE.findall(asked))
    front, back = _unindented(_HINT_LINE.sub("", asked)), _unindented(item[answer.end() :])
    return Card(front, back, marker["id"] if marker else "", hints) if front and back else None


def _unindented(text: str) -> str:
    first, _, rest = markers.CARD.sub("", text).partition("\n")
    return f"{first}\n{dedent(rest)}".strip()
