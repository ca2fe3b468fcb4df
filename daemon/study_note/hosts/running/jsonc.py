"""Reading a host's settings that are JSON with comments and trailing commas."""

from __future__ import annotations

import json
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from os import PathLike
    from typing import Any

_STRING = r'("(?:\\.|[^"\\])*")'


def settings_in(path: str | PathLike[str]) -> dict[str, Any]:
    """Return a file's object, which is empty if there is no file. Raises `ValueError`."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = re.sub(rf"(?s){_STRING}|//[^\n]*|/\*.*?\*/", r"\1", file.read())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    settings = json.loads(re.sub(rf"{_STRING}|,(?=\s*[\]}}])", r"\1", text).strip() or "{}")
    if not isinstance(settings, dict):
        raise ValueError("not an object")
    return settings
