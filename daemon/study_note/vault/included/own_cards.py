"""Cards in the person's own files: `Q:` and `A:`, and what Obsidian's Spaced Repetition reads."""

from __future__ import annotations

import re
from collections.abc import Iterator

from study_note.domain.values import Card
from study_note.vault.format import card_items
from study_note.vault.format.card_items import Placed
from study_note.vault.included.card_lines import CardLines
from study_note.vault.included.card_syntax import CardSyntax
from study_note.vault.included.plugin_cards import PluginCardReader

_LABEL = r" {{0,3}}(?:\*\*)?(?:{})(?:\*\*)?[:：](?!:)(?:\*\*)?[ \t]*"
_QUESTION, _ANSWER = (re.compile(_LABEL.format(words)) for words in ("[Qq]|问", "[Aa]|答|答案"))


def cards_in(text: str, deck_syntax: CardSyntax | None, passage_starts: list[int]) -> list[Placed]:
    """Find a file's cards, in order. With a `deck_syntax`, the plugin's kinds are found too.

    A question and its answer lie in one passage, but the back of a deck's card may have headings.
    """
    lines, written, found = CardLines(text), text.split("\n"), list[Placed]()
    for first, end in zip(passage_starts, [*passage_starts[1:], len(lines)], strict=True):
        items = card_items.cards_in("\n".join(written[first:end]))
        found += lines.take([Placed(card, first + at, first + stop) for card, at, stop in items])
        found += lines.take(list(_labelled_pairs(lines, first, end)))
    if deck_syntax:
        found += PluginCardReader(lines, deck_syntax).cards()
    return sorted(found, key=lambda placed: placed.first)


def _labelled_pairs(lines: CardLines, start: int, stop: int) -> Iterator[Placed]:
    starts = [at for at in range(start, stop) if lines.begins(_QUESTION, at)]
    for first, limit in zip(starts, [*starts[1:], stop], strict=False):
        answers = (at for at in range(first + 1, limit) if lines.begins(_ANSWER, at))
        if (answer := next(answers, None)) is None:
            continue
        end = _end_of_answer(lines, answer, limit)
        front = _QUESTION.sub("", lines.text(first, answer), count=1).strip()
        back = _ANSWER.sub("", lines.text(answer, end), count=1).strip()
        if front and back:
            yield Placed(Card(front, back), first, end)


def _end_of_answer(lines: CardLines, answer: int, limit: int) -> int:
    """Find an answer's end: the next break, except a blank line after a colon."""
    end = answer + 1
    for at in range(end, limit):
        if not lines.is_a_break(at):
            end = at + 1
        elif lines[at] or not lines[end - 1].rstrip("* ").endswith((":", "：")):
            break
    return end
