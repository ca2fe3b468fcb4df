"""Shuffled pairs of notes from two trials for a judge, and the tally of its verdicts."""

from __future__ import annotations

import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from study_note.domain.values import VaultPath
from study_note.evaluation import rival
from study_note.evaluation.dialogues import Dialogue
from study_note.system.files import read_text
from study_note.text.errors import StudyNoteError
from study_note.text.language import UNSPACED
from study_note.vault.disk.folder import Vault
from study_note.vault.disk.walk import walk
from study_note.vault.page import read_page

FOLDER = ".judging"  # a dot keeps it from being taken for a topic
Side = Literal["A", "B"]
T = TypeVar("T")


class _Verdict(BaseModel):
    better: Side | Literal["tie"]
    wrong_corrections: dict[Side, list[str]] = {}


class Tally(NamedTuple):
    """The judge's verdicts, counted. `ours` means the trial that made the pairs."""

    ours: int
    theirs: int
    ties: int
    our_wrong_corrections: int
    their_wrong_corrections: int


def notes_in(vault: Path) -> dict[int, str]:
    """Map each dialogue's position, from 1, to the note that a trial made of it."""
    notes = rival.notes_in(vault)
    for path in _paths_in(vault):
        if page := read_page(Vault(vault), VaultPath(path)):
            name, _, position = page.head.identity.rpartition("-")
            if name.endswith(":eval") and position.isdecimal():
                notes[int(position)] = page.markdown
    return notes


def write_pairs(dialogues: list[Dialogue], ours: Path, theirs: Path) -> tuple[Path, int]:
    """Write the pairs for a judge, and return their folder and number. Ours is `A` in half."""
    our_notes, their_notes, folder = notes_in(ours), notes_in(theirs), ours / FOLDER
    positions = [n for n in range(1, len(dialogues) + 1) if n in our_notes or n in their_notes]
    sides = ["AB"[at % 2] for at in range(len(positions))]
    random.shuffle(sides)
    (folder / "pairs").mkdir(parents=True)
    key = {}
    for position, our_side in zip(positions, sides, strict=True):
        name, notes = f"{position:02}", [our_notes.get(position), their_notes.get(position)]
        text = _pair(dialogues[position - 1], *(notes if our_side == "A" else reversed(notes)))
        (folder / f"pairs/{name}.md").write_text(text, encoding="utf-8")
        key[name] = our_side
    (folder / "key.json").write_text(json.dumps(key, indent=2) + "\n", encoding="utf-8")
    (folder / "README.md").write_bytes(files(__package__).joinpath("judge.md").read_bytes())
    return folder, len(positions)


def count_words(vault: Path) -> int:
    """Count the words in a trial's notes. Each Chinese character counts as one."""
    word = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
    return sum(len(word.findall(note)) for note in notes_in(vault).values())


def tally(vault: Path) -> Tally:
    folder = vault if vault.name == FOLDER else vault / FOLDER
    key = _read(folder / "key.json", TypeAdapter(dict[str, Side]))
    verdicts = _read(folder / "verdicts.json", TypeAdapter(dict[str, _Verdict]))
    if unmatched := sorted(key.keys() ^ verdicts.keys()):
        raise StudyNoteError("eval.unjudged", folder=folder, names=", ".join(unmatched))
    wins, wrong = Counter[str](), Counter[str]()
    for name, verdict in verdicts.items():
        whose = {"A": "theirs", "B": "theirs", "tie": "tie", key[name]: "ours"}
        wins[whose[verdict.better]] += 1
        for side, corrections in verdict.wrong_corrections.items():
            wrong[whose[side]] += len(corrections)
    return Tally(wins["ours"], wins["theirs"], wins["tie"], wrong["ours"], wrong["theirs"])


def _paths_in(vault: Path) -> Iterator[str]:
    for listing in walk(str(vault)):
        yield from (f"{listing.folder}/{name}".lstrip("/") for name in listing.files or ())


def _pair(dialogue: Dialogue, first: str | None, second: str | None) -> str:
    parts = []
    for said in dialogue.history:
        parts += ["======== THE PERSON ========", said.user, "======== THE AI ========", said.bot]
    for side, note in (("A", first), ("B", second)):
        parts += [f"======== NOTE {side} ========", note or "(No note was made.)"]
    return "\n\n".join(parts) + "\n"


def _read(file: Path, shape: TypeAdapter[T]) -> T:
    try:
        return shape.validate_json(read_text(file))
    except UnicodeDecodeError:
        raise StudyNoteError("file.not_utf8", file=file) from None
    except ValidationError as error:
        problem = error.errors()[0]
        cause = " ".join([".".join(map(str, problem["loc"])), problem["msg"]]).strip()
        raise StudyNoteError("eval.bad_verdicts", file=file, cause=cause) from None
