"""Paths as people type them. The shells of Windows pass on what other shells would expand."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path


def typed_path(typed: str | Path) -> Path:
    """Return the path that a person means, with the home folder for a leading `~`."""
    path = os.path.expanduser(typed) if Path(typed).parts[:1] == ("~",) else os.fspath(typed)
    return Path(without_stray_quote(path))


def without_stray_quote(typed: str) -> str:
    """Drop the quote that Windows PowerShell puts in the place of a folder's last backslash.

    It does so when the name has a space, and Tab always completes a folder with a backslash.
    """
    return typed[:-1] if typed.endswith('"') and os.path.isdir(typed[:-1]) else typed


def with_wildcards_expanded(paths: list[Path]) -> Iterator[Path]:
    """Put its matches in the place of each path that has `*` or `?` and names no file itself."""
    for path in paths:
        is_a_pattern = re.search(r"[*?]", str(path)) and not os.path.lexists(path)
        found = sorted(glob.glob(str(path).replace("[", "[[]"))) if is_a_pattern else []
        yield from map(Path, found) if found else [path]
