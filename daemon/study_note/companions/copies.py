"""Keeping a copy of what is about to be removed."""

from __future__ import annotations

import os
import shutil
import tempfile
from datetime import datetime
from pathlib import Path

from study_note.system import native
from study_note.system.files import make_private_folder


def keep_copy(original: Path, within: Path, *, follow_link: bool) -> Path:
    """Copy a file or folder into a new folder, and return the copy's path.

    The folder is owner-only, since settings hold keys.
    """
    make_private_folder(within)
    folder = tempfile.mkdtemp(prefix=f"{datetime.now():%Y-%m-%d-%H%M%S}-", dir=within)
    copy = Path(folder, original.name)
    if native.is_link(original) and not follow_link:
        native.make_link(copy, original.resolve())
    elif original.is_dir():
        shutil.copytree(original, copy, symlinks=True, copy_function=_copy_file)
    else:
        _copy_file(str(original), str(copy))
    return copy


def _copy_file(original: str, copy: str) -> None:
    if not os.path.isfile(original):  # a pipe or a socket has nothing to keep
        return
    with native.open_to_read(original) as old, open(copy, "xb") as new:
        shutil.copyfileobj(old, new)
    shutil.copystat(original, copy)
