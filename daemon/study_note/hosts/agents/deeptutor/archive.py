"""Copies of the notes in DeepTutor: in a notebook, or as a knowledge base that it answers from."""

from __future__ import annotations

import re

from study_note.domain.values import digest
from study_note.hosts.agents.deeptutor.notebooks import Notebook
from study_note.hosts.agents.deeptutor.output import json_in
from study_note.hosts.agents.deeptutor.program import DeepTutor, SentFile
from study_note.hosts.contracts.archive import Archive, Document
from study_note.text.errors import StudyNoteError, UsageError
from study_note.text.messages import Message

_OUR_FILE = re.compile(r"study-note-[0-9a-f]{16}-[0-9a-f]{8}\.md")
_A_SOURCE = re.compile(r'"\w+_sources":\s*\[\s*\{')  # a site or repository that the base syncs from
_INDEXING_SECONDS = 3600


class DeepTutorArchive(Archive):
    def store(self, name: str, documents: list[Document]) -> Message:
        notebook = Notebook(DeepTutor(self.configured_home), name)
        for document in documents:
            notebook.store(document)
        return Message("deeptutor.notebook", name=name)

    def index(self, name: str, documents: list[Document]) -> Message:
        """Make the documents a knowledge base. Refuses a base that we did not make.

        DeepTutor cannot replace a document, so the base is rebuilt if one is outdated.
        """
        if name != name.strip() or not re.fullmatch(r"[\w][\w .-]{0,100}", name):
            raise UsageError("deeptutor.bad_kb_name")
        tutor, folder = DeepTutor(self.configured_home), f"data/knowledge_bases/{name}/raw"
        files = {f"study-note-{d.key}-{digest(d.markdown, 8)}.md": d.markdown for d in documents}
        status, present = _status(tutor, name), set(tutor.names_in(folder))
        has_sources = _A_SOURCE.search(tutor.file(f"data/knowledge_bases/{name}/metadata.json"))
        if status and (has_sources or not (present and all(map(_OUR_FILE.fullmatch, present)))):
            raise StudyNoteError("deeptutor.kb_not_ours", name=name)
        if status and (status != "ready" or present - files.keys()):
            tutor.succeed("kb", "delete", "--force", "--", name)
            status, present = None, set()
        said = ""
        if new := {file: text for file, text in files.items() if file not in present}:
            verb = "add" if status else "create"
            words: list[str | SentFile] = ["kb", verb, "--docs-dir", SentFile(), "--", name]
            ended = tutor.run(words, files=new, seconds=_INDEXING_SECONDS)
            said = ended.said
            if ended.code or _status(tutor, name) != "ready":
                raise StudyNoteError("deeptutor.not_indexed", said=said)
        if files.keys() - set(tutor.names_in(folder)):
            raise StudyNoteError("deeptutor.not_indexed", said=said)
        return Message("deeptutor.knowledge_base", name=name)


def _status(tutor: DeepTutor, name: str) -> str | None:
    bases = json_in(tutor.succeed("kb", "list", "--format", "json"))
    return next((str(base["status"]) for base in bases if base["name"] == name), None)
