"""A command and its answer, as they cross the socket."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from study_note.control import VERSION
from study_note.domain.values import Conversation, well_formed
from study_note.text.messages import Message

_Field = Annotated[str, AfterValidator(well_formed), Field(max_length=4096)]


class Command(BaseModel):
    """Unknown fields are ignored, so that a newer bridge can talk to an older daemon."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    command: _Field
    argument: _Field = ""
    host: _Field = ""
    session: _Field = ""
    log: _Field = ""
    subagent: bool = False
    via: _Field = "socket"
    endpoint: _Field = ""
    wait: bool = False
    locale: _Field = ""
    sent_at: float | None = None

    @property
    def conversation(self) -> Conversation | None:
        return Conversation(self.host, self.session) if self.session else None


@dataclass(frozen=True, slots=True)
class Answer:
    lines: list[Message]
    ok: bool = True
    data: dict[str, Any] = field(default_factory=dict)


def reply(ok: bool, text: str, data: dict[str, Any]) -> dict[str, Any]:
    return {"version": VERSION, "ok": ok, "text": text, "data": data}


def encode(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"  # ASCII: some readers split lines at U+2028
