"""Topics are the vault's top-level folders; this names them, and the notes inside them."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from study_note.domain.values import VaultPath
from study_note.system import native
from study_note.text.errors import UsageError
from study_note.text.file_names import fits_windows, folded, shortened, spelled_among
from study_note.vault.disk.walk import is_markdown

INBOX = "inbox"
_NOT_TOPICS = {"assets", "attachments", "images", "media", "templates", "node_modules", "附件"}
_NO_SUBJECT = {"none", "null", "misc", "other", "general", "archive", "backup", "其他", "收件箱"}
# With these limits, a note's path takes at most 140 of the 260 characters that Windows allows.
_MOST_CHARACTERS, _TITLE_UNITS = 64, 50
_MAX_NAME_BYTES = 255
_MOST_WORDS, _MAX_NEW_NAME_BYTES = 3, 36


def is_valid(topic: str) -> bool:
    return (
        1 <= len(topic) <= _MOST_CHARACTERS
        and len(topic.encode()) <= _MAX_NAME_BYTES
        and topic[0].isalnum()
        and all(map(_is_name_character, topic))
    )


def from_typed(typed: str, existing: list[str]) -> str:
    """Turn what a person typed into a topic: `Linear Algebra` becomes `Linear-Algebra`."""
    typed = unicodedata.normalize("NFC", typed).strip().strip("\"'“”‘’").strip()
    if option := re.search(r"(?:^|\s)((?:--?|—)[A-Za-z][\w-]*)", typed):
        raise UsageError("topic.is_an_option", option=option[1])
    topic = typed if is_valid(typed) else slug(typed)
    if re.search(r"[/\\\0]|^[.~]", typed) or not is_valid(topic):
        example = topic[:60] if is_valid(topic[:60]) else "python"
        raise UsageError("topic.invalid", example=example)
    return matching(topic, existing) or matching(portable(topic), existing) or portable(topic)


def proposed(name: str, root: Path, *, may_be_new: bool) -> str:
    """Turn a name that no person chose into a topic. Whatever is unfit goes to the inbox."""
    known, topic = existing(root), slug(unicodedata.normalize("NFKC", name)).lower()
    if found := matching(name, known):
        return found
    if re.search(r"[/\\\0]|^[.~]", name.strip()) or not is_valid(topic):
        return INBOX
    topic = portable(topic)
    if twin := next((each for each in known if _singular(each) == _singular(topic)), None):
        return twin
    is_broad = topic.count("-") < _MOST_WORDS and len(topic.encode()) <= _MAX_NEW_NAME_BYTES
    is_free = topic not in _NOT_TOPICS | _NO_SUBJECT and not os.path.lexists(root / topic)
    return topic if may_be_new and is_broad and is_free else INBOX


def path_in(root: Path, topic: str, note: str) -> VaultPath:
    """Return the path that a note has in a topic's folder, given its name or its present path.

    A folder whose name differs only by case is used, since Windows and macOS could not hold both.
    """
    folder = spelled_among(topic, os.listdir(root)) if root.is_dir() else topic
    return VaultPath(f"{folder}/{note.rpartition('/')[2]}")


def is_in(path: str, topic: str) -> bool:
    return folded(of_path(path)) == folded(topic)


def is_inbox(folder: str) -> bool:
    return folder.lower() == INBOX


def of_path(path: str) -> str:
    folder, is_in_one, _ = path.partition("/")
    return folder if is_in_one else INBOX


def was_filed_by_hand(path: str, filed_in: object) -> bool:
    """Whether a note is neither in the inbox nor in the folder that we put it in."""
    folder = path.rpartition("/")[0]
    return not folder or not (is_inbox(folder) or folder == filed_in)


def matching(topic: str, existing: list[str]) -> str | None:
    """Find a folder whatever the case, so that all systems agree."""
    return name if (name := spelled_among(topic, existing)) in existing else None


def existing(root: Path) -> list[str]:
    """List the folders that a note could go in, leaving out links and heaps of attachments."""
    folders = set(_topic_folders(root)) if root.is_dir() else set()
    return sorted({spelled_among(INBOX, folders), *folders})


def note_name(title: str, key: str, day: date) -> str:
    words = (
        shortened(slug(unicodedata.normalize("NFKC", title)), _TITLE_UNITS).rstrip("-") or "note"
    )
    return f"{day.isoformat()}-{words}{name_ending(key)}.md"


def name_ending(key: str) -> str:
    return f"-{key[:10]}"


def slug(text: str) -> str:
    text = re.sub(r"(?<=[A-Za-z])#", "sharp", re.sub(r"(?<=[A-Za-z])\+\+", "pp", text))
    dashed = "".join(c if _is_name_character(c) else "-" for c in text)
    return re.sub("-+", "-", dashed).strip("-_")


def portable(name: str) -> str:
    """Turn a slug into a name that every system can hold: `aux` becomes `aux-notes`."""
    return shortened(name, _MOST_CHARACTERS) if fits_windows(name) else f"{name}-notes"


def _topic_folders(root: Path) -> Iterator[str]:
    with os.scandir(root) as entries:
        for entry in entries:
            if (
                native.is_plain_folder(entry)
                and is_valid(entry.name)
                and entry.name.lower() not in _NOT_TOPICS
                and os.access(entry.path, os.R_OK | os.X_OK)
                and _could_hold_notes(entry.path)
            ):
                yield entry.name


def _could_hold_notes(folder: str) -> bool:
    others = 0
    with os.scandir(folder) as entries:
        for entry in entries:
            if is_markdown(entry.name) or entry.is_dir():
                return True
            others += not entry.name.startswith(".")
            if others > 200:
                break
    return others == 0


def _is_name_character(character: str) -> bool:
    return character in "_-" or unicodedata.category(character)[0] in "LMN"


def _singular(name: str) -> str:
    """Reduce a topic's name so that `Data_Structures` and `data-structure` compare equal."""
    return re.sub(r"(?<=\w{3})s\b|-", "", folded(name).replace("_", "-"))
