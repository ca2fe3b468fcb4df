"""The optional prompt hook, in `hooks.json`. `!study-note on` needs nothing installed."""

from __future__ import annotations

import json
from pathlib import Path

from study_note.config.installation import Installation, runs_us
from study_note.hosts.running.json_file import JsonFile
from study_note.system.edits import Edit

_EVENT = ("hooks", "UserPromptSubmit")


def edits(home: Path, installation: Installation | None) -> list[Edit]:
    """Plan the edit that adds our hook, or with no installation, removes it.

    A new hook is appended, because Codex remembers trusted hooks by their index.
    """
    file = JsonFile(home / "hooks.json")
    if not installation and not file.mentions("hook codex"):
        return []
    entries = file.get(_EVENT, list)
    ours = [index for index, entry in enumerate(entries) if _is_ours(entry)]
    if installation:
        command = installation.shell_line("hook", "codex")
        entry = {"hooks": [{"type": "command", "command": command, "timeout": 10}]}
        index = ours.pop(0) if ours else len(entries)
        if entries[index : index + 1] != [entry]:
            file.put([*_EVENT, index], entry)
    elif len(ours) == len(entries) and file.text == _as_earlier_releases_made_it(entries):
        return [file.edit._replace(after=None)]
    for index in reversed(ours):
        file.remove([*_EVENT, index])
    return [file.edit]


def _is_ours(entry: object) -> bool:
    match entry:
        case {"hooks": [{"command": str(command)}]}:
            return runs_us(command, "hook", "codex")
    return False


def _as_earlier_releases_made_it(entries: object) -> str:
    return json.dumps({"hooks": {_EVENT[1]: entries}}, indent=2) + "\n"
