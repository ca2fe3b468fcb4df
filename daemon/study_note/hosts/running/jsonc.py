"""Reading a host's settings that are JSON with comments and trailing commas."""

from __future__ import annotations

import json
import os
import re

from study_note.system.files import read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_STRING = r'("(?:\\.|[^"\\])*")'


def settings_in(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Return a file's object, which is empty if there is no file. Raises `ValueError`."""
    try:
        text = re.sub(rf"(?s){_STRING}|//[^\n]*|/\*.*?\*/", r"\1", read_text(os.fspath(path)))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    settings = json.loads(re.sub(rf"{_STRING}|,(?=\s*[\]}}])", r"\1", text).strip() or "{}")
    if not isinstance(settings, dict):
        raise ValueError("not an object")
    return settings
