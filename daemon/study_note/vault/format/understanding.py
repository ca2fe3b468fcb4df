"""Finding and replacing **My understanding** in a section that a person may have edited."""

from __future__ import annotations

import re
from typing import NamedTuple

from study_note.vault.format import attribution, escaping, layout
from study_note.vault.format.markdown import blocks

_LABEL = re.compile(
    r"\*\*(?:My understanding|我的理解)\*\*"
    r"(?: \(AI draft, to rewrite in your own words\)|（AI 草稿，请用自己的话改写）)?"
)
_NEXT_PART = re.compile(
    r"\*\*(?:Open questions|遗留疑问|Recall|自测|Tags:|标签："
    r"|Related|相关|Asked before|之前问过)\*\*"
)


class _Place(NamedTuple):
    """Line numbers in a section's text. A part that is missing has an empty range."""

    label: range
    quote: range


def words_in(text: str) -> str:
    lines = _unfolded(text).split("\n")
    quote = _find(lines).quote
    return "\n".join(re.sub(r"^ {0,3}> ?", "", lines[at]) for at in quote).strip()


def is_a_draft(text: str) -> bool:
    """Whether the words are still the note model's."""
    lines = _unfolded(text).split("\n")
    return any(lines[at].startswith(tuple(layout.UNDERSTANDING)) for at in _find(lines).label)


def with_words(text: str, words: str) -> str:
    """Put the person's words in place of the quotation under the label. All other text stays."""
    lines = _unfolded(text).split("\n")
    label, quote = _find(lines)
    own_label = layout.OWN_UNDERSTANDING.words(layout.language_of(text))
    new_quote = escaping.quoted(words.strip()).split("\n") if words.strip() else []
    if not label:
        return _spliced(lines, quote, [own_label, "", *new_quote] if new_quote else [])
    lines[label.start] = _LABEL.sub(own_label, lines[label.start], count=1)
    stands_alone = "".join(lines[label.start : quote.start]).strip() == own_label
    if stands_alone and not new_quote:
        return _spliced(lines, range(label.start, quote.stop), [])
    return _spliced(lines, quote, new_quote)


def _unfolded(text: str) -> str:
    """Write a folded draft as a label and a quotation, which is how the person's words stand."""
    lines = text.split("\n")
    quotes = (t.map[0] for t in blocks().parse(text) if t.type == "blockquote_open" and t.map)
    for at in quotes:
        for title, label in zip(layout.DRAFT, layout.UNDERSTANDING, strict=True):
            if lines[at].startswith(f"> {title}"):
                has_a_gap = lines[at + 1 : at + 2] == [">"]
                lines[at : at + 1 + has_a_gap] = [label + lines[at][len(title) + 2 :], ""]
                return "\n".join(lines)
    return text


def _find(lines: list[str]) -> _Place:
    """Locate the label and its quotation, among the section's top-level blocks only."""
    text = "\n".join(lines)
    tops = [t for t in blocks().parse(text) if t.level == 0 and t.map and t.nesting >= 0]
    spans = [(token.type, range(*token.map)) for token in tops if token.map]
    has_source = bool(layout.split_source(text)[1])
    label, end = range(0), len(lines)
    for number, (kind, span) in enumerate(spans):
        first_line, is_last = lines[span.start], number == len(spans) - 1
        is_prose = kind == "paragraph_open"
        if is_prose and not label and _LABEL.match(first_line):
            label, end = span, len(lines)
        elif first_line.startswith(f"> {attribution.FOLD}"):
            end = min(end, span.start)
            if label:
                break
        elif label and kind == "blockquote_open":
            quoted = [at for at in span if lines[at].lstrip().startswith(">")]
            return _Place(label, range(span.start, quoted[-1] + 1))
        elif is_prose and (_NEXT_PART.match(first_line) or (is_last and has_source)):
            end = min(end, span.start)
            if label:
                break
        elif label and kind == "heading_open":
            break
        elif is_last and kind == "fence" and span.stop >= len(lines) - 1:  # it was never closed
            end = min(end, span.start)
    at = label.stop if label else end
    return _Place(label, range(at, at))


def _spliced(lines: list[str], old: range, new: list[str]) -> str:
    """Replace some lines, and leave one blank line on each side."""
    before, after = "\n".join(lines[: old.start]), "\n".join(lines[old.stop :])
    pieces = [before.rstrip("\n"), *(["\n".join(new)] if new else []), after.lstrip("\n")]
    return "\n\n".join(pieces)
