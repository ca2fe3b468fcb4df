"""Building the request: the fixed prompt, and one JSON message that fits the limits."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from study_note.domain.values import Context, Request, Turn
from study_note.drafting.decision import schema
from study_note.text.errors import StudyNoteError
from study_note.text.terms import terms

_MAX_OUTLINE_CHARS = 200
_MAX_TOPICS = 200


class TooLarge(StudyNoteError):
    pass


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    input_bytes: int
    output_bytes: int
    output_tokens: int
    full_sections: int
    message_chars: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Brief:
    """Everything that the note model may be told about one turn."""

    turn: Turn
    sections: Sequence[Context] = ()
    topics: Sequence[str] = ()
    pinned_topic: str = ""
    must_keep: bool = False
    revises: str = ""


@dataclass(frozen=True, slots=True)
class Frame:
    request: Request
    seen: tuple[str, ...]  # the sections that went whole
    cut: bool


@cache
def system_prompt() -> str:
    return files("study_note.drafting").joinpath("prompt.md").read_text(encoding="utf-8")


def frame(brief: Brief, limits: Limits, redact: Callable[[str], str]) -> Frame:
    """Raises `TooLarge` if the request does not fit even with no context."""
    turn, most = brief.turn, limits.message_chars
    message: dict[str, object] = {
        # The parts that change least come first, where providers can cache them.
        "topics": list(brief.topics[:_MAX_TOPICS]),
        "pinned_topic": brief.pinned_topic or None,
        "sections": [],
        "question": _cut(turn.question, most),
        "answer": _cut(turn.answer, most),
    }
    message |= {"must_keep": True} if brief.must_keep else {}
    message |= {"revises": brief.revises} if brief.revises else {}
    size = _prompt_size() + _wire_size(_encode(message))
    if size > limits.input_bytes:
        raise TooLarge("request.too_large", size=size, input_bytes=limits.input_bytes)
    message["sections"], seen = _context(brief, limits, limits.input_bytes - size, redact)
    request = Request(
        system=system_prompt(),
        user=_encode(message),
        schema=schema(may_skip=not brief.must_keep),
        max_tokens=limits.output_tokens,
        max_bytes=limits.output_bytes,
    )
    return Frame(request, seen, cut=max(len(turn.question), len(turn.answer)) > most)


def _context(
    brief: Brief, limits: Limits, room: int, redact: Callable[[str], str]
) -> tuple[list[dict[str, str]], tuple[str, ...]]:
    """Spend the room on the relevant sections in full, then on outlines from the newest back."""
    chosen: dict[str, dict[str, str]] = {}
    seen = []

    def add(section: Context, **content: str) -> bool:
        nonlocal room
        entry = {"id": section.id, "title": redact(section.title)[:_MAX_OUTLINE_CHARS], **content}
        if (size := _wire_size(_encode(entry))) > room:
            return False
        chosen[section.id] = entry
        room -= size
        return True

    relevant = _relevant(brief)
    for section in relevant[: limits.full_sections]:
        text = redact(section.read())
        if (
            add(section, text=_cut(text, limits.message_chars))
            and len(text) <= limits.message_chars
        ):
            seen.append(section.id)
    for section in (*relevant, *reversed(brief.sections)):
        if section.id not in chosen:
            add(section, conclusion=redact(section.conclusion)[:_MAX_OUTLINE_CHARS])
    return [chosen[s.id] for s in brief.sections if s.id in chosen], tuple(seen)


def _relevant(brief: Brief) -> list[Context]:
    """Rank the latest section and those that share telling words with the question."""
    sections = brief.sections
    if not sections:
        return []
    asked = terms(brief.turn.question[:2000])
    # "How do people prepare for it?" names no subject, but its answer soon does.
    opening = terms(brief.turn.answer[:300])
    titled = {}
    for section in sections:
        title = terms(section.title)
        echoed = opening & title
        titled[section.id] = (asked & title) | (echoed if 2 * len(echoed) > len(title) else set())
    shared = {s.id: titled[s.id] | (asked & terms(s.conclusion)) for s in sections}
    spread = Counter(term for found in shared.values() for term in found)
    # A word that most sections have says nothing about which one is meant.
    telling = {term for term, n in spread.items() if n <= max(3, len(sections) // 4)}

    def score(section: Context) -> float:
        found = shared[section.id] & telling
        return sum((2 if term in titled[section.id] else 1) / spread[term] for term in found)

    latest = max(reversed(sections), key=lambda s: s.touched_at)
    related = sorted(filter(score, reversed(sections)), key=score, reverse=True)
    ranked: dict[str, Context] = {}
    for section in (*(s for s in sections if s.id == brief.revises), latest, *related):
        family = section.supplements or section.id
        relatives = (s for s in reversed(sections) if family in (s.id, s.supplements))
        ranked |= {s.id: s for s in (section, *relatives) if s.id not in ranked}
    return list(ranked.values())


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}\n[cut: the rest was too long to send]"


def _encode(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@cache
def _prompt_size() -> int:
    return _wire_size(system_prompt())


def _wire_size(text: str) -> int:
    """A text travels as a JSON string, so its escapes count too."""
    return len(_encode(text).encode())
