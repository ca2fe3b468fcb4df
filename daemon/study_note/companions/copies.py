"""Keeping a copy of what is about to be removed."""

from __future__ import annotations

import shutil
import tempfile
from datetime import datetime
from pathlib import Path

from study_note.system.files import make_private_folder


def keep_copy(original: Path, within: Path, *, follow_link: bool) -> Path:
    """Copy a file or folder into a new folder, and return the copy's path.

    The folder is owner-only, since settings hold keys.
    """
    make_private_folder(within)
    folder = tempfile.mkdtemp(prefix=f"{datetime.now():%Y-%m-%d-%H%M%S}-", dir=within)
    copy = Path(folder, original.name)
    if original.is_dir() and not original.is_symlink():
        shutil.copytree(original, copy, symlinks=True)
    elif original.is_symlink() and not follow_link:
        copy.symlink_to(original.resolve())
    else:
        shutil.copy2(original, copy)
    return copy
