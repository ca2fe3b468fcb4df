"""`_study/forgotten/`: one small file for each time that a conversation was forgotten.

Only the file's name is read, so a mark counts even if a sync tool has copied or evicted it. The
name holds a digest of the conversation's name, and nothing else about it.
"""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from study_note.domain.values import Conversation
from study_note.vault.disk.folder import Vault, Writer
from study_note.vault.disk.walk import STUDY

FOLDER = f"{STUDY}/forgotten"
_NAME = re.compile(r"\.?(?P<name>(?P<key>[0-9a-f]{32})-(?P<note>note-)?[0-9a-f]{8})")
_CONTENT = (
    "study-note was told to forget a conversation. This file keeps it out, on every computer.\n\n"
    "study-note 已按要求遗忘一个对话。此文件使它在每台电脑上都不再被记录或导入。\n"
)


class Mark(NamedTuple):
    name: str
    key: str  # the conversation's
    with_note: bool


def add(writer: Writer, conversation: Conversation, *, with_note: bool) -> None:
    name = f"{conversation.key}-{'note-' if with_note else ''}{os.urandom(4).hex()}"
    writer.put(f"{FOLDER}/{name}.md", _CONTENT)


def marks(vault: Vault) -> set[Mark]:
    try:
        names = os.listdir(vault.root / FOLDER)
    except (FileNotFoundError, NotADirectoryError):
        return set()
    return set(filter(None, map(mark_named, names)))


def mark_named(name: str) -> Mark | None:
    found = _NAME.match(name)
    return Mark(found["name"], found["key"], bool(found["note"])) if found else None
