"""DeepTutor's notebooks.

Its CLI reports success when it stored nothing, and garbles what it prints, so its files are read
to find ids and to confirm each write.
"""

from __future__ import annotations

import json
from typing import Any

from study_note.hosts.agents.deeptutor.program import DeepTutor, SentFile
from study_note.hosts.contracts.archive import Document
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message

_FOLDER = "data/user/workspace/notebook"


class Notebook:
    """The notebook with this name or id. It is made if there is none."""

    def __init__(self, tutor: DeepTutor, name: str) -> None:
        self._tutor = tutor
        said = "" if self._ids_of(name) else tutor.run(["notebook", "create", "--", name]).said
        match self._ids_of(name):
            case [only]:
                self.id = only
            case []:
                raise StudyNoteError("deeptutor.no_notebook", doubt=tutor.doubt, said=said)
            case _:
                raise StudyNoteError("deeptutor.several_notebooks", name=name)
        self._read_records()

    def store(self, page: Document) -> str:
        """Add or update a document, and return its record's id."""
        # The record holds the note's key, so repeating an interrupted run adds no duplicate.
        label = f"<!-- study-note {page.key} -->"
        text = f"{page.markdown}\n{label}".strip()
        old = next((each for each in self._records if label in each.get("output", "")), None)
        if old and old["output"].strip() == text:
            return str(old["id"])
        title = page.title.translate(str.maketrans("[]", "()"))  # brackets crash its printing
        words = (
            ["replace-md", self.id, old["id"]] if old else ["add-md", f"--title={title}", self.id]
        )
        said = self._tutor.run(
            ["notebook", *words, SentFile("note.md")], files={"note.md": text}
        ).said
        self._read_records()
        for record in self._records:
            if record.get("output", "").strip() == text.replace("\r\n", "\n"):
                return str(record["id"])
        raise StudyNoteError(
            "deeptutor.not_stored", path=page.path, doubt=self._tutor.doubt, said=said
        )

    def _read_records(self) -> None:
        self._records = list(self._read(f"{self.id}.json").get("records", []))

    def _ids_of(self, name: str) -> list[str]:
        notebooks = self._read("notebooks_index.json").get("notebooks", [])
        return [each["id"] for each in notebooks if name in (each["name"], each["id"])]

    def _read(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads(self._tutor.file(f"{_FOLDER}/{name}") or "{}"))
        except ValueError:
            raise self._tutor.unreadable(name, Message("deeptutor.not_json")) from None
