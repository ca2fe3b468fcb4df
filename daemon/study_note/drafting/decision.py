"""Reading the model's reply: lenient about its wrapping, strict about its content."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from study_note.domain.values import Card, Decision, well_formed
from study_note.drafting.latex import double_stray_backslashes, restore_commands
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message

MAX_CARDS = 2
_MAX_OPEN_QUESTIONS = 10
_MAX_LINE_CHARS = 300
_TEXT_FIELDS = (
    *("section_id", "title", "document_title", "topic", "summary", "question", "conclusion"),
    *("explanation", "example", "understanding"),
)

_Text = Annotated[str, BeforeValidator(lambda v: well_formed(v) if isinstance(v, str) else v)]


class InvalidReply(StudyNoteError):
    def __init__(self, flaw: str, **parameters: object) -> None:
        super().__init__("reply.invalid", flaw=Message(flaw, **parameters))


class _Card(BaseModel):
    front: _Text | None = None
    back: _Text | None = None


class _Reply(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    action: Literal["create", "update"]
    section_id: _Text = ""
    title: _Text = Field(pattern=r"\S")
    document_title: _Text = ""
    topic: _Text = ""
    summary: _Text = ""
    question: _Text = Field(pattern=r"\S")
    conclusion: _Text = Field(pattern=r"\S")
    explanation: _Text = ""
    example: _Text = ""
    understanding: _Text = ""
    open_questions: list[_Text | None] = []
    cards: list[_Card] = []
    corrects: bool = False


def schema(*, may_skip: bool) -> dict[str, object]:
    """The decision in the subset of JSON Schema that every provider's strict mode accepts."""

    def closed(properties: dict[str, object]) -> dict[str, object]:
        strict = {"required": list(properties), "additionalProperties": False}
        return {"type": "object", "properties": properties, **strict}

    text = {"type": "string"}
    return closed(
        {
            "action": text | {"enum": ["create", "update", *(["skip"] if may_skip else [])]},
            **dict.fromkeys(_TEXT_FIELDS, text),
            "open_questions": {"type": "array", "items": text},
            "cards": {"type": "array", "items": closed({"front": text, "back": text})},
            "corrects": {"type": "boolean"},
        }
    )


def parse(
    reply: str,
    *,
    section_ids: Collection[str],
    may_skip: bool,
    source: str,
    redact: Callable[[str], str],
) -> Decision:
    """Raises `InvalidReply`. `source` is what the model read, to tell LaTeX from JSON escapes."""
    fields = {name: value for name, value in _object_in(reply).items() if value is not None}
    if fields.get("action") == "skip":
        if not may_skip:
            raise InvalidReply("reply.skipped_kept_turn")
        return Decision("skip")
    if isinstance(fields.get("open_questions"), str):
        fields["open_questions"] = [fields["open_questions"]]
    try:
        valid = _Reply.model_validate(fields)
    except ValidationError as error:
        names = sorted({str(problem["loc"][0]) for problem in error.errors()})
        raise InvalidReply("reply.wrong_fields", names=", ".join(names)) from None
    updates = valid.action == "update"
    if updates and valid.section_id not in section_ids:
        raise InvalidReply("reply.unknown_section")

    def clean(text: str | None) -> str:
        return redact(restore_commands(text or "", source)).rstrip()

    texts: dict[str, Any] = {name: clean(getattr(valid, name)) for name in _TEXT_FIELDS}
    for name in ("title", "document_title", "summary"):
        texts[name] = " ".join(texts[name].split())[:_MAX_LINE_CHARS]
    texts["section_id"] = valid.section_id if updates else ""
    cards = (Card(clean(card.front).strip(), clean(card.back).strip()) for card in valid.cards)
    return Decision(
        valid.action,
        **texts,
        open_questions=tuple(filter(None, map(clean, valid.open_questions)))[:_MAX_OPEN_QUESTIONS],
        cards=tuple(card for card in cards if card.front and card.back)[:MAX_CARDS],
        corrects=valid.corrects and updates,
    )


def _object_in(reply: str) -> dict[str, Any]:
    """Find the decision among code fences, prose and a local model's thinking."""
    text = double_stray_backslashes(re.sub(r"(?s)\A\s*<think>.*?</think>", "", reply))
    decoder = json.JSONDecoder(strict=False)  # models put raw line breaks inside strings
    longest: tuple[int, dict[str, Any]] = (0, {})
    read_until = 0
    for opening in islice(re.finditer(r'\{\s*"', text), 200):
        if (start := opening.start()) < read_until:
            continue
        try:
            found, read_until = decoder.raw_decode(text, start)
        except json.JSONDecodeError:
            if re.match(r'\{\s*"action"\s*:\s*"(create|update)"', text[start : start + 100]):
                raise InvalidReply("reply.broken_json") from None
        except RecursionError:
            break
        else:
            if "action" in found and read_until - start > longest[0]:
                longest = read_until - start, found
    if not longest[1]:
        raise InvalidReply("reply.no_decision") if reply.strip() else InvalidReply("reply.empty")
    return longest[1]
