"""Our `statusLine` in Claude Code's `settings.json`. A plugin cannot bring one."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from study_note.config.installation import Installation
from study_note.system.edits import Edit, SetupError, read

_KEY = "statusLine"
_OUR_COMMAND = re.compile(r"study[-_]note'? status-line claude-code$")
_REFRESH_SECONDS = 10  # a note is saved after the last event that would refresh the line


def command(installation: Installation) -> str:
    return installation.shell_line("status-line", "claude-code")


def is_taken(home: Path) -> bool:
    """Say whether the person has a status line of their own."""
    settings = _settings(home) or {}
    return _KEY in settings and not _is_ours(settings[_KEY])


def edits(home: Path, installation: Installation | None) -> list[Edit]:
    """With no installation, ours is removed. A file that we cannot read is left alone."""
    if (settings := _settings(home)) is None or is_taken(home):
        return []
    path, wanted = home / "settings.json", None
    if installation:
        wanted = {"type": "command", "command": command(installation)}
    old = settings.get(_KEY)
    if (old and old["command"]) == (wanted and wanted["command"]):
        return []
    before = read(path)
    text = _without(before, settings) if before and old else before
    if wanted:
        text = _with(text, wanted | {"refreshInterval": _REFRESH_SECONDS})
    return [Edit(path, before, text)]


def _with(text: str | None, entry: object) -> str:
    """Splice the entry in first, so that the file keeps its bytes."""
    if text is None:
        return f"{{{_member(entry)}\n}}\n\n"
    start, rest = text.index("{") + 1, text[text.index("{") + 1 :]
    comma = "" if rest.lstrip().startswith("}") else ","
    return text[:start] + _member(entry) + comma + rest


def _without(text: str, settings: dict[str, Any]) -> str | None:
    entry = settings[_KEY]
    if text == _with(None, entry):
        return None
    for piece in (_member(entry) + ",", _member(entry)):
        if piece in text:
            return text.replace(piece, "", 1)
    others = {key: value for key, value in settings.items() if key != _KEY}
    return json.dumps(others, indent=2, ensure_ascii=False) + "\n"  # as Claude Code rewrote it


def _member(entry: object) -> str:
    return f'\n  "{_KEY}": {json.dumps(entry, ensure_ascii=False)}'


def _is_ours(entry: object) -> bool:
    return isinstance(entry, dict) and bool(_OUR_COMMAND.search(str(entry.get("command"))))


def _settings(home: Path) -> dict[str, Any] | None:
    try:
        text = read(home / "settings.json")
        settings = {} if text is None else json.loads(text.removeprefix("\ufeff"))
    except (SetupError, ValueError):
        return None
    return settings if isinstance(settings, dict) else None
