"""Showing whose words are whose in a section: the note model's remarks, corrections and marks."""

from __future__ import annotations

import re
from dataclasses import replace

from study_note.domain import remarks
from study_note.domain.values import Decision
from study_note.text.language import HAN
from study_note.vault.format import escaping
from study_note.vault.format.label import Label
from study_note.vault.format.markdown import code_span

DOUBT = Label("⚠ **Possibly wrong:**", "⚠ **可能有误：**")
_OPENING = {
    remarks.ADDED: Label("**Added:**", "**补充：**"),
    remarks.DOUBT: DOUBT,
}
# A card is reviewed away from its note, so its label names who added it.
_ADDED_TO_A_CARD = Label("**Added by the note model:**", "**笔记模型补充：**")
_WHOSE_REMARKS = Label(
    "⟦…⟧ is the note model's, not the AI's", "⟦…⟧ 内是笔记模型写的，不是 AI 的回答"
)
_IS_CORRECTED = Label("✎ *Corrected: see below.*", "✎ *已更正，见下文。*")
_CORRECTED = Label(
    "✎ **Corrected by the note model**, so parts of this section are its own. The AI had said:",
    "✎ **笔记模型作了更正**，本节有些内容是它写的。AI 原先说：",
)
_UNSUPPORTED = Label("⚠ **Not in the answer:**", "⚠ **回答中没有：**")
_WHY_MARKED = Label(
    "*The note model wrote this{}, but the AI had not. Check it before you rely on it.*",
    "*这是笔记模型写的{}，AI 的回答里没有，使用前请核对。*",
)
_WITHIN = Label(" (in {})", "（见 {}）")
LABELS = (*_OPENING.values(), _ADDED_TO_A_CARD, _IS_CORRECTED, _CORRECTED)

_KIND_OF = {words: kind for kind, label in _OPENING.items() for words in label}
_KIND_OF |= dict.fromkeys(_ADDED_TO_A_CARD, remarks.ADDED)
_SHOWN = re.compile(rf"⟦({'|'.join(map(re.escape, _KIND_OF))})((?:⟦\?⟧|[^⟦⟧])*+)⟧")
_EXPLANATION = re.compile(r"\n\*(?:The note model wrote this|这是笔记模型写的).*")
_MAX_SAID_CHARS = 500
_BLOCK_EDGES = ("```", "~~~", "$$", "|")


def with_remarks_shown(decision: Decision, language: str) -> Decision:
    cards = (replace(c, back=shown(c.back, language, on_a_card=True)) for c in decision.cards)
    decision = replace(decision, cards=tuple(cards))
    return remarks.in_every_text(decision, lambda text: shown(text, language))


def shown(text: str, language: str, *, on_a_card: bool = False) -> str:
    """Turn each remark's tags into brackets that say what it is."""

    def bracketed(kind: str, words: str) -> str:
        label = _ADDED_TO_A_CARD if on_a_card and kind == remarks.ADDED else _OPENING[kind]
        before = "\n\n" if words.startswith(_BLOCK_EDGES) else " "
        after = "\n\n" if words.endswith(_BLOCK_EDGES) else ""
        return f"⟦{label.words(language)}{before}{words}{after}⟧"

    return remarks.rewritten(text, bracketed)


def legend(decision: Decision, language: str) -> str:
    """Return the legend that explains the brackets, or "" if the section has none."""
    has_remark = any(_SHOWN.search(getattr(decision, name)) for name in remarks.PROSE_FIELDS)
    return _WHOSE_REMARKS.words(language) if has_remark else ""


def for_the_model(text: str) -> str:
    """Give remarks their tags back, so that an update keeps them as remarks."""
    text = _EXPLANATION.sub("", text)
    return _SHOWN.sub(lambda found: remarks.tagged(_KIND_OF[found[1]], found[2].strip()), text)


def correction_notice(decision: Decision, language: str) -> str:
    return _IS_CORRECTED.words(language) if decision.corrections else ""


def corrections_block(decision: Decision, language: str) -> str:
    if not decision.corrections:
        return ""
    items = (f"- {_one_line(each.said)} → {_one_line(each.right)}" for each in decision.corrections)
    return escaping.quoted("\n".join([_CORRECTED.words(language), "", *items]))


def _one_line(text: str) -> str:
    """Put one side of a correction on one line, with no code block that invites copying."""
    text = re.sub(r"(?s)(?:```+|~~~+)\w*\s*(.*?)\s*(?:```+|~~~+)", r"`\1`", text)
    text = text if len(text) <= _MAX_SAID_CHARS else text[:_MAX_SAID_CHARS] + "…"
    return re.sub(r"^(?=[#>+-]|\*\s)|(?<=^\d)(?=[.)]\s)", r"\\", escaping.line(text))


def unsupported_block(decision: Decision, language: str) -> str:
    if not decision.unsupported:
        return ""
    marks = escaping.line(" · ".join(map(code_span, decision.unsupported)))
    prose = "\n".join(getattr(decision, name) for name in remarks.PROSE_FIELDS)
    phrases = list(filter(None, (_phrase_around(mark, prose) for mark in decision.unsupported)))
    within = _WITHIN.words(language).format(" · ".join(map(code_span, phrases))) if phrases else ""
    why = _WHY_MARKED.words(language).format(within)
    return f"{_UNSUPPORTED.words(language)} {marks}\n{escaping.line(why)}"


def _phrase_around(mark: str, prose: str) -> str:
    """Return a marked number with the words around it in the prose, or "" for any other mark."""
    if not re.fullmatch(r"[-\d.,]+", mark):
        return ""
    word = rf"(?:[A-Za-z]{{1,20}} ?|[{HAN}]{{1,2}} ?)"
    found = re.search(rf"{word}{{0,2}}(?<![\d.]){re.escape(mark)}(?!\d) ?{word}{{0,2}}", prose)
    return found[0].strip() if found and found[0].strip() != mark else ""
