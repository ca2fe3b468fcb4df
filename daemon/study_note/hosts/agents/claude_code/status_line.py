"""Our `statusLine` in Claude Code's `settings.json`. A plugin cannot bring one."""

from __future__ import annotations

from pathlib import Path

from study_note.config.installation import Installation, runs_us
from study_note.hosts.running.json_file import JsonFile
from study_note.system.edits import Edit, SetupError

_KEY = "statusLine"
_WORDS = ("status-line", "claude-code")
_LEFT_OF_AN_EARLIER_RELEASES_FILE = "{\n}\n\n"
_REFRESH_SECONDS = 10  # a note is saved after the last event that would refresh the line


def command(installation: Installation) -> str:
    return installation.shell_line(*_WORDS)


def is_taken(home: Path) -> bool:
    """Say whether the person has a status line of their own."""
    try:
        settings = JsonFile(home / "settings.json").get([], dict)
    except SetupError:
        return False
    return _KEY in settings and not _is_ours(settings[_KEY])


def edits(home: Path, installation: Installation | None) -> list[Edit]:
    """Plan the edit that sets our status line, or with no installation, removes it.

    An unreadable file, or a status line of the person's own, is left alone.
    """
    try:
        file = JsonFile(home / "settings.json")
        old = file.get([_KEY], dict)
    except SetupError:
        return []
    wanted = command(installation) if installation else None
    if is_taken(home) or old.get("command") == wanted:
        return []
    if not wanted:
        file.remove([_KEY])
        file.text = None if file.text == _LEFT_OF_AN_EARLIER_RELEASES_FILE else file.text
    elif old:
        file.put([_KEY, "command"], wanted)
    else:
        entry = {"type": "command", "command": wanted, "refreshInterval": _REFRESH_SECONDS}
        file.put([_KEY], entry)
    return [file.edit]


def _is_ours(entry: object) -> bool:
    return isinstance(entry, dict) and runs_us(entry.get("command"), *_WORDS)
