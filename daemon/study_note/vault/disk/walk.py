"""Finding the Markdown files of a vault, without following a link or entering a dot folder."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from study_note.system import native
from study_note.text.file_names import spelled_among

# Up to this many files, looking at each one is cheap enough to do whenever it might help.
SMALL_VAULT = 1000
EVICTED = "evicted"  # the stamp of a file that iCloud or OneDrive has taken off this computer
STUDY = "_study"  # the top-level folder of study history, whose Markdown files are no notes
CONCEPTS, EXAMS = f"{STUDY}/concepts", f"{STUDY}/exams"
INDEX = "README.md"
_PACKAGES = "node_modules"


class Listing(NamedTuple):
    folder: str  # relative to the root, which is ""
    stamp: str
    files: dict[str, str] | None  # name to stamp; None if the folder is as it was


def walk(root: str, unchanged: Mapping[str, str] | None = None) -> Iterator[Listing]:
    """Yield every folder. One whose stamp is still the one in `unchanged` is not listed again."""
    children: dict[str, list[str]] = {}
    for known in filter(None, unchanged or ()):
        children.setdefault(known.rpartition("/")[0], []).append(known)
    pending = [""]
    while pending:
        folder = pending.pop()
        try:
            # Taken before the listing, so that a change during it shows the next time.
            stamp = native.change_stamp(
                os.stat(os.path.join(root, folder), follow_symlinks=not folder)
            )
            if unchanged and unchanged.get(folder) == stamp:
                files, subfolders = None, children.get(folder, [])
            else:
                files, subfolders = _list(root, folder)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            continue
        pending += subfolders
        yield Listing(folder, stamp, files)


def stamp_of(entry: os.DirEntry[str]) -> str:
    status = entry.stat(follow_symlinks=False)
    return EVICTED if native.is_placeholder(status) else native.change_stamp(status)


def is_markdown(name: str) -> bool:
    return name[-3:].lower() == ".md"


def placeholder_of(name: str) -> str:
    """Return the name of the placeholder that iCloud leaves when it evicts a file."""
    return f".{name}.icloud"


def evicted_name(name: str) -> str:
    """Return the name of the file that a placeholder stands for. For any other name, nothing."""
    original = name[1:].removesuffix(".icloud")
    return original if name == placeholder_of(original) else ""


def _is_entered(folder: str, name: str) -> bool:
    """Whether to walk a subfolder. `node_modules` is walked only as a topic, and not below."""
    return name != STUDY if not folder else _PACKAGES not in (folder, name)


def _list(root: str, folder: str) -> tuple[dict[str, str], list[str]]:
    files: dict[str, str] = {}
    subfolders = []
    with native.entries_unless_link(os.path.join(root, folder)) as entries:
        for entry in entries:
            name = entry.name
            if not (name.isascii() or _is_text(name)):
                continue
            if name[0] == ".":
                if is_markdown(evicted := evicted_name(name)):
                    files.setdefault(evicted, EVICTED)
            elif is_markdown(name) and entry.is_file(follow_symlinks=False):
                try:
                    files[name] = stamp_of(entry)
                except FileNotFoundError:
                    continue
            elif native.is_plain_folder(entry) and _is_entered(folder, name):
                subfolders.append(f"{folder}/{name}" if folder else name)
    if not folder:
        files.pop(spelled_among(INDEX, files), None)
    return files, subfolders


def _is_text(name: str) -> bool:
    """Whether a file name is valid UTF-8. Any other could be neither stored nor linked to."""
    return name.encode(errors="replace").decode() == name
