"""A command and its answer, as they cross the socket."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from study_note.app.recording.switch import SwitchRequest
from study_note.domain.commands import usage
from study_note.domain.values import Conversation, well_formed
from study_note.service.client import VERSION
from study_note.text.errors import UsageError, explain
from study_note.text.messages import Message

Text = Annotated[str, AfterValidator(well_formed), Field(max_length=4096)]
Fields = TypeVar("Fields", bound=BaseModel)
USAGE = Message("command.usage", commands=Message("verbatim", en=usage("en"), zh=usage("zh")))


class Command(BaseModel):
    """One request. Unknown fields are kept in `extra`: some commands have fields of their own."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="allow")

    command: Text
    argument: Text = ""
    host: Text = ""
    session: Text = ""
    log: Text = ""
    subagent: bool = False
    folder: Text = ""
    via: Text = "socket"
    endpoint: Text = ""
    wait: bool = False
    locale: Text = ""
    language: Literal["", "en", "zh"] = ""  # of the reply, whatever the conversation is held in
    sent_at: float | None = None

    @property
    def conversation(self) -> Conversation | None:
        return Conversation(self.host, self.session) if self.session else None

    @property
    def subject(self) -> Conversation:
        """The conversation, for a command that needs one."""
        if not self.conversation:
            raise UsageError("conversation.not_named")
        return self.conversation

    @property
    def extra(self) -> dict[str, Any]:
        return self.model_extra or {}

    def switch_request(self) -> SwitchRequest:
        sent_at = self.sent_at or time.time()
        return SwitchRequest(
            self.subject, self.via, sent_at, self.log, self.subagent, self.endpoint, self.folder
        )


@dataclass(frozen=True, slots=True)
class Answer:
    lines: list[Message]
    data: dict[str, Any] = field(default_factory=dict)
    ok: bool = True

    @classmethod
    def of_failure(cls, error: Exception) -> Answer:
        kind = "usage" if isinstance(error, UsageError) else "failed"
        return cls([explain(error)], {"error": kind}, ok=False)

    def text(self, language: str) -> str:
        return "\n".join(line.words(language) for line in self.lines)

    def reply(self, text: str) -> dict[str, Any]:
        code = {} if self.ok else {"code": self.lines[0].code}
        return {"version": VERSION, "ok": self.ok, "text": text, "data": code | self.data}


def parse(kind: type[Fields], message: dict[str, Any]) -> Fields:
    try:
        return kind.model_validate(message)
    except ValidationError as error:
        names = ", ".join(str(problem["loc"][0]) for problem in error.errors())
        raise UsageError("socket.bad_fields", names=names) from None


def problem_fields(problems: list[Message]) -> dict[str, list[str]]:
    return {
        "problems": [str(problem) for problem in problems],
        "problem_codes": [problem.code for problem in problems],
    }
