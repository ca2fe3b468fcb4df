"""Telling our notes from other files by their first bytes, fast enough for a whole vault."""

from __future__ import annotations

import json
import os
import re
from typing import NamedTuple

from study_note.system import native
from study_note.vault.disk.folder import MAX_NOTE_BYTES, NOT_UTF8
from study_note.vault.errors import Damaged
from study_note.vault.format import markers, tags
from study_note.vault.format.note import conversation_of, without_bare_cr

# Front matter may come before our marker, but not this much of it.
HEAD_BYTES = 64 << 10
INCLUDED = "file:"  # with its path, the identity of a file that `include` names
_USUAL_HEAD, _FIRST_READ = 4 << 10, 16 << 10
_SIGN = f"{markers.PREFIX}document".encode()
FRONT_MATTER = re.compile(r"\ufeff?---[ \t]*\r?\n.*?^(?:---|\.\.\.)[ \t]*\r?$", re.M | re.S)
_MARKER = re.compile(rf"^\ufeff? {{0,3}}({markers.DOCUMENT.pattern})", re.M)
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
            data += os.read(descriptor, HEAD_BYTES - _FIRST_READ)
        start = data[:_USUAL_HEAD]
        head = (_parse(start) if b"dsh-study-note:section" in start else None) or _parse(data)
        if not head and b"\0" in data and _SIGN in data.replace(b"\0", b""):
            raise Damaged(path, 1, NOT_UTF8)
        if head and len(data) == HEAD_BYTES:
            data += os.read(descriptor, MAX_NOTE_BYTES)
        return head and head._replace(tags=_tags_in(data))
    finally:
        os.close(descriptor)


def _tags_in(data: bytes) -> tuple[str, ...]:
    if b'"concepts":' not in data:
        return ()
    lines = tags.lines_in(without_bare_cr(data.decode(errors="replace")))
    return tuple(dict.fromkeys(tag.lower() for line in lines for tag in tags.on_line(line)))


def _parse(data: bytes) -> Head | None:
    if _SIGN not in data:
        return None
    text = without_bare_cr(data.decode(errors="replace"))
    front_matter = FRONT_MATTER.match(text)
    start = front_matter.end() if front_matter else 0
    marker = _MARKER.search(text, start) or _MARKER.search(text)
    if not marker or len(_FENCE.findall(text, start, marker.start())) % 2:
        return None  # at most a page that quotes our marker
    try:
        meta = json.loads(marker["meta"])
    except ValueError:
        return None
    heading = _TITLE_OR_BODY.search(text, start)
    title = (heading and heading[1]) or str(meta.get("title") or "Untitled")
    summary = str(meta.get("summary") or "")
    conversation = str(conversation_of(meta) or "")
    identity = conversation or str(meta.get("id", title))
    return Head(conversation, title.strip(), " ".join(summary.split()), identity)
