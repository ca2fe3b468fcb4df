"""Telling when two cards ask the same thing."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import pairwise

from study_note.catalogue.cards.note_cards import StudyCard
from study_note.catalogue.search.words import terms_of
from study_note.domain.values import Card
from study_note.text.terms import givens, have_other_givens, telling_words

_MOST_CHARS = 2000
_FEWEST_TERMS = 4  # two shorter answers can agree by chance, as "O(log n)" does
_PIECE = re.compile(r"[!#%-+\--_a-~]+")  # a run of ASCII, up to a space, comma, quote or `$`
_NEGATION = re.compile(r"(?i)\b(?:not|never|without|cannot)\b|n['’]t\b|不|没有|无法")
_PLAIN_WORD = re.compile(r"\(?(?:[A-Za-z]{2,}|[aAI]|[A-Za-z]+(?:['-][A-Za-z]+)+)\)?")


class Twins:
    """Detects duplicate cards. `repeats` holds the pairs of sections that ask the same thing."""

    def __init__(self, repeats: Collection[frozenset[str]]) -> None:
        self._repeats = repeats

    def are(self, one: StudyCard, other: StudyCard) -> bool:
        if one.id == other.id or (one.path, one.line) == (other.path, other.line):
            return False  # clozes of one sentence and a card's reverse are not twins
        is_one_front = _plain(one.card.front) == _plain(other.card.front)
        fronts = _terms(one.card.front), _terms(other.card.front)
        if (asked := _likeness(*fronts)) < 0.3 and not is_one_front:
            return False
        if _differ_in_signs(one.card.front, other.card.front):
            return False
        if is_one_front:
            return _answer_alike(one.card.back, other.card.back)
        if _ask_the_opposite(one.card, other.card):
            return False
        if _narrows(one.card, other.card) or _narrows(other.card, one.card):
            return False
        backs = _terms(one.card.back), _terms(other.card.back)
        answered = _likeness(*backs)
        if _are_nested(*fronts) and asked >= 0.75:
            return answered >= 0.4
        if asked >= 0.65 and not _are_nested(*fronts) and not _are_nested(*backs):
            return False  # one word was swapped in each, as "rise" for "fall"
        if frozenset((one.section, other.section)) in self._repeats:
            return asked + answered >= 0.7
        if min(map(len, backs)) < _FEWEST_TERMS:
            return False
        return answered >= (0.6 if asked >= 0.5 else 0.9)

    def one_of_each(
        self, cards: Iterable[StudyCard], taken: Iterable[StudyCard]
    ) -> list[StudyCard]:
        """Leave out each card that has a twin before it, or among those that are `taken`."""
        by_term: dict[str, list[StudyCard]] = defaultdict(list)
        kept = []

        def remember(card: StudyCard) -> None:
            for key in _keys(card):
                by_term[key].append(card)

        for card in taken:
            remember(card)
        for card in cards:
            # A twin has a good part of its terms, so the rarer ones are enough to find it.
            keys = sorted(_keys(card), key=lambda key: len(by_term[key]))
            likely = {o.id: o for key in keys[: 2 * len(keys) // 3 + 1] for o in by_term[key][-50:]}
            if not any(self.are(card, other) for other in likely.values()):
                kept.append(card)
                remember(card)
        return kept


def _differ_in_signs(one: str, other: str) -> bool:
    """Whether two texts have other code, options, numbers or symbols, down to their case."""
    if _signs(one) != _signs(other):
        return True
    return have_other_givens(_code_words(one), _code_words(other))


@lru_cache(maxsize=4096)
def _signs(text: str) -> tuple[str, ...]:
    pieces = _PIECE.findall(re.sub(r"\*\*(\w.*?)\*\*", r"\1", text[:_MOST_CHARS]))
    trimmed = (re.sub(r"(?<=[\w)'])[?.!:;]+$|^\?$", "", piece).strip("'") for piece in pieces)
    return tuple(piece for piece in trimmed if piece and not _PLAIN_WORD.fullmatch(piece))


def _code_words(text: str) -> set[str]:
    return {word for code in re.findall(r"`+([^`]+)`", text[:_MOST_CHARS]) for word in code.split()}


def _answer_alike(one: str, other: str) -> bool:
    """Whether two answers to one question say the same, though one may say more."""
    if _plain(one) == _plain(other):
        return not _differ_in_signs(one, other)
    if have_other_givens(givens(one), givens(other)):
        return False
    backs = _terms(one), _terms(other)
    return all(backs) and _are_nested(*backs) and _likeness(*backs) >= 0.4


def _ask_the_opposite(one: Card, other: Card) -> bool:
    """Whether one front denies the other, or swaps its roles, as "int to str" does "str to int"."""
    if bool(_NEGATION.search(one.front)) != bool(_NEGATION.search(other.front)):
        return True
    orders = [list(dict.fromkeys(terms_of(card.front[:_MOST_CHARS]))) for card in (one, other)]
    is_reordered = orders[0] != orders[1] and set(orders[0]) == set(orders[1])
    return is_reordered and _plain(one.back) != _plain(other.back)


def _narrows(one: Card, other: Card) -> bool:
    """Whether one front qualifies a word of the other, as "one-sided" does "p-value"."""
    asked = _terms(other.front)
    words = re.findall(r"[A-Za-z][A-Za-z'-]*|[^\sA-Za-z]", one.front[:_MOST_CHARS])
    for before, word in pairwise(words):
        if word.isascii() and before.isascii() and telling_words(before) and _terms(word) & asked:
            is_new = _terms(before).isdisjoint(asked | _terms(other.back))
            if is_new and not before.isdigit():
                return True
    return False


def _keys(card: StudyCard) -> frozenset[str]:
    return _terms(card.card.front) or frozenset([_plain(card.card.front)])


@lru_cache(maxsize=4096)
def _terms(text: str) -> frozenset[str]:
    return frozenset(terms_of(text[:_MOST_CHARS]))


@lru_cache(maxsize=4096)
def _plain(text: str) -> str:
    return "".join(text.lower().split()).rstrip("?？.。")


def _are_nested(one: frozenset[str], other: frozenset[str]) -> bool:
    return one <= other or other <= one


def _likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / max(len(one) + len(other), 1)
