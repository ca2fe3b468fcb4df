"""Keeping code that the note model has called wrong out of the places that people copy from."""

from __future__ import annotations

import re
from dataclasses import replace

from study_note.domain import cloze, remarks
from study_note.domain.values import Card, Decision
from study_note.drafting.claims import FENCED, claims_in
from study_note.drafting.notation import spelt_as_code


def without_wrong_code(decision: Decision, answer: str) -> Decision:
    """Leave out each code block and card that has a wrong line, and no line that is new.

    A block with new lines has been repaired, and may need the old line in another place.
    """
    wrong = set[str]().union(*(_code_in(each.said) for each in decision.corrections))
    if not wrong:
        return decision
    old = wrong | _code_in(answer)

    def is_unfixed(text: str) -> bool:
        code = _code_in(text)
        return bool(code & wrong) and code <= old

    def unless_unfixed(block: re.Match[str]) -> str:
        return "" if is_unfixed(block[0]) else block[0]

    def teaches_it(card: Card) -> bool:
        gap = cloze.of(card)
        return is_unfixed(gap.filled if gap else card.back)

    cards = tuple(card for card in decision.cards if not teaches_it(card))
    kept = remarks.in_every_text(decision, lambda text: FENCED.sub(unless_unfixed, text))
    return replace(kept, question=decision.question, cards=cards)


def _code_in(markdown: str) -> set[str]:
    """Return the normalised code lines and spans, except bare names, which right code may use."""
    code = (claim.text for claim in claims_in(markdown) if claim.kind in ("line", "code"))
    return {
        spelt_as_code(piece.rstrip(";")) for piece in code if not re.fullmatch(r"[\w.]+", piece)
    }
