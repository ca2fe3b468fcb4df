"""The optional prompt hook, in `hooks.json`. `!study-note on` needs nothing installed."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from study_note.config.installation import Installation
from study_note.system.edits import Edit, SetupError, read

_EVENT = "UserPromptSubmit"
_OUR_COMMAND = re.compile(r"study[-_]note'? hook codex$")


def edits(home: Path, installation: Installation | None) -> list[Edit]:
    """With no installation, the hook is removed."""
    path = home / "hooks.json"
    before = read(path)
    try:
        after = _with_hook(before, installation) if installation else _without_hook(before)
    except (ValueError, AttributeError, TypeError):
        if not installation and "hook codex" not in (before or ""):
            return []
        raise SetupError("codex.bad_hooks", path=path) from None
    return [Edit(path, before, after)]


def _with_hook(text: str | None, installation: Installation) -> str:
    """Splice our entry in last: the file keeps its bytes, and other hooks keep their trust."""
    command = installation.shell_line("hook", "codex")
    entry = {"hooks": [{"type": "command", "command": command, "timeout": 10}]}
    if text and _our_entries(text) == [entry]:
        return text
    if (text := _without_hook(text)) is None:
        return json.dumps({"hooks": {_EVENT: [entry]}}, indent=2) + "\n"
    start, fragments = text.index("{"), _fragments(entry)
    for key in ("hooks", _EVENT):
        if (inner := _member(text, start, key)) is None:
            break
        start, fragments = inner, fragments[1:]
    container, end = json.JSONDecoder().raw_decode(text, start)
    at = len(text[: end - 1].rstrip())
    return text[:at] + (", " if container else "") + fragments[0] + text[at:]


def _without_hook(text: str | None) -> str | None:
    if text is None or not (ours := _our_entries(text)):
        return text
    if text == json.dumps({"hooks": {_EVENT: ours}}, indent=2) + "\n":
        return None
    spliced = (comma + fragment for fragment in _fragments(ours[0]) for comma in (", ", ""))
    without = text.replace(next((piece for piece in spliced if piece in text), ""), "")
    try:
        if not _our_entries(without):
            return without
    except ValueError:
        pass
    content = _parsed(text)  # it was reformatted since, so there are no bytes to keep
    content["hooks"][_EVENT] = [e for e in content["hooks"][_EVENT] if e not in ours]
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def _fragments(entry: object) -> list[str]:
    """Say what to add, by whether the file has no hooks, none for our event, or some."""
    alone = json.dumps(entry)
    return [f'"hooks": {{"{_EVENT}": [{alone}]}}', f'"{_EVENT}": [{alone}]', alone]


def _our_entries(text: str) -> list[Any]:
    def is_ours(hooks: list[Any]) -> bool:
        return len(hooks) == 1 and bool(_OUR_COMMAND.search(hooks[0].get("command", "")))

    entries = _parsed(text).get("hooks", {}).get(_EVENT, [])
    if not isinstance(entries, list):
        raise TypeError
    return [entry for entry in entries if is_ours(entry.get("hooks", []))]


def _parsed(text: str) -> Any:
    return json.loads(text.removeprefix("\ufeff"))


def _member(text: str, start: int, wanted: str) -> int | None:
    """Find where a member's value begins, in the object that begins at `start`."""
    decode = json.JSONDecoder().raw_decode

    def skip_punctuation(at: int) -> int:
        return len(text) - len(text[at:].lstrip(" \t\r\n:,"))

    at = start + 1
    while text[at := skip_punctuation(at)] == '"':
        key, at = decode(text, at)
        at = skip_punctuation(at)
        if key == wanted:
            return at
        _, at = decode(text, at)
    return None
