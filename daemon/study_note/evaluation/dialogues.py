"""The dialogues that a model is tried on: our own, or a person's in MT-Bench-101's format."""

from __future__ import annotations

import tomllib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from study_note.domain.values import well_formed
from study_note.system.files import read_text
from study_note.text.errors import StudyNoteError

Action = Literal["skip", "create", "update"]
MAX_FILE_BYTES = 32 << 20
# What MT-Bench-101's tasks imply for the first turn and for the later ones. Model-labelled.
_IMPLIED: dict[str, tuple[Action, Action]] = {
    "CC": ("create", "create"),  # content confusion: look-alike questions
    "SA": ("create", "update"),  # self-affirmation: the answer stands against a doubt
    "SC": ("create", "update"),  # self-correction
}
_SHAPE = '{"history": [{"user": "...", "bot": "..."}]}'

_Said = Annotated[str, Field(pattern=r"\S"), AfterValidator(well_formed)]


class DialogueTurn(BaseModel):
    user: _Said
    bot: _Said
    label: Action | None = None
    updates: int | None = Field(None, ge=1)  # the turn, from 1, whose section it should update


class Dialogue(BaseModel):
    id: str | int = ""
    task: str = ""
    history: list[DialogueTurn] = Field(min_length=1)

    def label_of(self, position: int) -> Action | None:
        implied = _IMPLIED[self.task][position > 0] if self.task in _IMPLIED else None
        return self.history[position].label or implied


def built_in() -> list[Dialogue]:
    text = files(__package__).joinpath("dialogues.toml").read_text(encoding="utf-8")
    return [Dialogue.model_validate(table) for table in tomllib.loads(text)["dialogue"]]


def load(path: Path) -> list[Dialogue]:
    """Read a `.jsonl` file, or all those in a folder."""
    found = sorted(path.rglob("[!.]*.jsonl")) if path.is_dir() else [path]
    if dialogues := [dialogue for file in found for dialogue in _in_file(file)]:
        return dialogues
    raise StudyNoteError("eval.no_dialogue", path=path, shape=_SHAPE)


def _in_file(file: Path) -> Iterator[Dialogue]:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise StudyNoteError("file.too_large", file=file, mib=MAX_FILE_BYTES >> 20)
    try:
        lines = read_text(file).split("\n")
    except UnicodeDecodeError:
        raise StudyNoteError("file.not_utf8", file=file) from None
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield Dialogue.model_validate_json(line)
        except ValidationError as error:
            problem = error.errors()[0]
            cause = ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
            raise StudyNoteError(
                "eval.bad_line", file=file, number=number, cause=cause, shape=_SHAPE
            ) from None
