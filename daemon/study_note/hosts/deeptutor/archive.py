"""Archiving notes in a DeepTutor notebook through its CLI, here or over SSH.

That CLI reports success when it stored nothing, and garbles what it prints, so its files are
read to find ids and to confirm each write.
"""

from __future__ import annotations

import json
import os
import shlex
import subprocess
from typing import Any

from study_note.hosts.archive import Archive, Document
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message

_NOTEBOOKS = "data/user/workspace/notebook"
_SECONDS = 120


class NotebookArchive(Archive):
    def store(self, name: str, documents: list[Document]) -> Message:
        tutor = _DeepTutor(str(self.configured_home or ""))
        notebook = tutor.notebook_named(name)
        records = tutor.records(notebook)
        for document in documents:
            records = _archive(tutor, notebook, document, records)
        return Message("deeptutor.notebook", name=name)


def _archive(tutor: _DeepTutor, notebook: str, page: Document, records: list[Any]) -> list[Any]:
    # The record itself says whose it is, so a run that was cut off doubles nothing.
    label = f"<!-- study-note {page.key} -->"
    text = f"{page.markdown}\n{label}"
    old = next((record for record in records if label in record.get("output", "")), None)
    if old and old["output"].strip() == text:
        return records
    if old:
        said = tutor.notebook("replace-md", notebook, old["id"], text=text)
    else:
        title = page.title.translate(str.maketrans("[]", "()"))  # brackets crash its printing
        said = tutor.notebook("add-md", f"--title={title}", notebook, text=text)
    records = tutor.records(notebook)
    if all(record.get("output", "").strip() != text for record in records):
        raise StudyNoteError("deeptutor.not_stored", path=page.path, doubt=tutor.doubt, said=said)
    return records


class _DeepTutor:
    def __init__(self, configured_home: str) -> None:
        get = os.environ.get
        self._host = get("DEEPTUTOR_SSH_HOST", "")
        if self._host:
            program, home = get("DEEPTUTOR_REMOTE_BIN"), get("DEEPTUTOR_REMOTE_HOME")
            self.doubt = Message("deeptutor.check_remote")
        else:
            program, home = get("DEEPTUTOR_LOCAL_BIN"), configured_home or get("DEEPTUTOR_HOME")
            self.doubt = Message("deeptutor.check_local")
        if self._host.startswith("-"):
            raise StudyNoteError("deeptutor.bad_alias")
        if not home:  # it would silently start a new data folder wherever it is run
            raise StudyNoteError("deeptutor.no_home", doubt=self.doubt)
        self._program, self._home = _path(program or "deeptutor"), _path(home)

    def notebook_named(self, name: str) -> str:
        said = "" if self._ids_named(name) else self.notebook("create", "--", name)
        match self._ids_named(name):
            case [only]:
                return str(only)
            case []:
                raise StudyNoteError("deeptutor.no_notebook", doubt=self.doubt, said=said)
            case _:
                raise StudyNoteError("deeptutor.several_notebooks", name=name)

    def records(self, notebook: str) -> list[Any]:
        return list(self._read(f"{notebook}.json").get("records", []))

    def notebook(self, *words: str, text: str | None = None) -> str:
        """Run `deeptutor notebook`, with `text` in a file as the last argument."""
        command = f"DEEPTUTOR_HOME={self._home} {self._program} notebook {shlex.join(words)}"
        if text is not None:
            command = f'd=$(mktemp -d) && cat >"$d/note.md" && {command} "$d/note.md"; rm -rf "$d"'
        ended = self._shell(command, text or "")
        return " ".join((ended.stdout + ended.stderr).decode(errors="replace").split())[-300:]

    def _ids_named(self, name: str) -> list[str]:
        notebooks = self._read("notebooks_index.json").get("notebooks", [])
        return [notebook["id"] for notebook in notebooks if notebook["name"] == name]

    def _read(self, name: str) -> dict[str, Any]:
        file = shlex.quote(f"{_NOTEBOOKS}/{name}")
        ended = self._shell(f"cd {self._home} && if test -f {file}; then cat {file}; fi")
        try:
            if not ended.returncode:
                return dict(json.loads(ended.stdout or "{}"))
        except ValueError:
            pass
        said = ended.stderr.decode(errors="replace").strip() or Message("deeptutor.not_json")
        raise StudyNoteError("deeptutor.unreadable_file", name=name, said=said, doubt=self.doubt)

    def _shell(self, script: str, given: str = "") -> subprocess.CompletedProcess[bytes]:
        command = ["sh", "-c", script]
        if self._host:
            command = ["ssh", "-o", "BatchMode=yes", self._host, shlex.join(command)]
        try:
            return subprocess.run(
                command, input=given.encode(), capture_output=True, timeout=_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise StudyNoteError("deeptutor.silent", seconds=_SECONDS, doubt=self.doubt) from None


def _path(path: str) -> str:
    """Quote a path for the shell at the other end, whose home `~` means."""
    return f'"$HOME"/{shlex.quote(path[2:])}' if path[:2] in ("~", "~/") else shlex.quote(path)
