"""Telling our notes from other files without parsing them, fast enough for a whole vault."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from typing import NamedTuple

from study_note.system import native
from study_note.text.decoding import as_utf8
from study_note.text.line_ends import without_bare_cr
from study_note.vault.disk.folder import MAX_NOTE_BYTES, NOT_UTF8
from study_note.vault.errors import Damaged
from study_note.vault.format import front_matter, markers, tags
from study_note.vault.format.metadata import NoteMeta
from study_note.vault.format.note import conversation_of, parse

INCLUDED = "file:"  # with its path, the identity of a file that `include` names
GUIDE = "guide:"  # begins the identity of a concept's guide
_FIRST_READ = 32 << 10
_SIGN = re.compile(rf"{markers.PREFIX}(?:document|section)".encode())
_TITLE_OR_BODY = re.compile(r"^\ufeff?(?:#[ \t]+(\S.*)|```|~~~|<!-- dsh-study-note:section)", re.M)
_FENCE = re.compile(r"^ {0,3}(?:```|~~~)", re.M)


class Head(NamedTuple):
    conversation: str  # empty for a note that has none
    title: str
    summary: str
    identity: str  # the same for a note and its copies
    tags: tuple[str, ...] = ()  # of its sections


def read_head(path: str) -> Head | None:
    """Read a note's head, in any format. None if the file is not our note. Raises `Damaged`."""
    descriptor = native.open_unless_link(path)
    try:
        data = os.read(descriptor, _FIRST_READ)
        if len(data) == _FIRST_READ:
            data += os.read(descriptor, MAX_NOTE_BYTES)
    finally:
        os.close(descriptor)
    if _SIGN.search(data := as_utf8(data)):
        return _head_of(without_bare_cr(data.decode(errors="replace")))
    if b"\0" in data and _SIGN.search(data.replace(b"\0", b"")):
        raise Damaged(path, 1, NOT_UTF8)
    return None


def _head_of(text: str) -> Head | None:
    start = found.end() if (found := front_matter.BLOCK.match(text)) else 0
    lines = [line for line in markers.lines_in(text) if line["marker"]]
    if not lines or len(_FENCE.findall(text, start, lines[0].start())) % 2:
        return None  # at most a page that quotes our markers
    if not (meta := _meta_in(text, lines) or front_matter.FrontMatter(text).identity):
        return None
    heading = _TITLE_OR_BODY.search(text, start)
    title = (heading and heading[1]) or str(meta.get("title") or "Untitled")
    summary = " ".join(str(meta.get("summary") or "").split())
    conversation = str(conversation_of(meta) or "")
    identity = conversation or str(meta.get("id", title))
    its_tags = (tag.lower() for line in tags.lines_in(text) for tag in tags.on_line(line))
    return Head(conversation, title.strip(), summary, identity, tuple(dict.fromkeys(its_tags)))


def _meta_in(text: str, lines: list[re.Match[str]]) -> NoteMeta | None:
    """Read the document marker. One that stands among the sections may only be quoted there."""
    documents = [markers.DOCUMENT.match(text, *line.span("marker")) for line in lines]
    if not (document := documents[0] or documents[-1]):
        with suppress(Damaged):
            return parse(text, "").meta
        document = next(filter(None, documents), None)
    with suppress(ValueError):
        return json.loads(document["meta"]) if document else None
    return None
