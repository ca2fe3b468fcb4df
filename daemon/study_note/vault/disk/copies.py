"""Telling a note from its copies: backups, and what a sync tool leaves after a conflict."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection
from pathlib import Path

from study_note.domain.values import VaultPath
from study_note.text.messages import Message
from study_note.vault.disk.folder import MAX_NOTE_BYTES, Vault
from study_note.vault.errors import VaultError

_SET_ASIDE = re.compile(
    r"(?<![a-z])(?:archiv|backup|(?:attic|bak|copies|old|trash)\b)|归档|存档|备份", re.IGNORECASE
)
_TIME_OF_A_TURN = re.compile(rb'"(?:at|place)":(\d+(?:\.\d+)?)')


def live_one(
    root: Path, paths: Collection[VaultPath], last_written: str = "", listed: str = ""
) -> VaultPath:
    """Choose which of several copies is the note. If their content ties, prefer `listed`."""
    originals = [path for path in paths if not any(_is_named_after(path, p) for p in paths)]
    if len(originals) == 1:
        return originals[0]
    if last_written in originals:
        return VaultPath(last_written)

    def rank(path: VaultPath) -> tuple[object, ...]:
        folder, name = posixpath.split(path)
        content = _content(root, path)
        latest = max(map(float, _TIME_OF_A_TURN.findall(content)), default=0)
        sections = content.count(b":start ")
        is_set_aside = bool(_SET_ASIDE.search(folder))
        return is_set_aside, -latest, -sections, path != listed, -len(content), len(name), path

    return min(originals, key=rank)


def warning(note: str, copies: Collection[str]) -> Message:
    others = ", ".join(copies)
    return Message("note.has_copy", note=note, others=others)


def _is_named_after(path: VaultPath, other: str) -> bool:
    """Whether a path is another's with words added before `.md`, as a conflict copy's is."""
    stem, other_stem = path[: -len(".md")], other[: -len(".md")]
    added = stem.removeprefix(other_stem)
    return added not in ("", stem) and "/" not in added


def _content(root: Path, path: VaultPath) -> bytes:
    try:
        return Vault(root).read_utf8(path, limit=MAX_NOTE_BYTES) or b""
    except (OSError, VaultError):
        return b""
