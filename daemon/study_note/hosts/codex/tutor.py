"""The tutor in Codex: a skill, and one table in `config.toml`."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path
from typing import Any

from study_note.inline_toml import inline_toml
from study_note.system.edits import Edit, Installation, SetupError, read, tutor_skill

# Codex adds tables of its own anywhere, so ours is found by name and not between markers.
_OUR_TABLE = re.compile(
    r"""(\r?\n)?^\[mcp_servers\.["']?study-note["']?(?:\.[\w.-]+)?\].*\n?"""
    r"(?:[ \t]*[^\s\[#].*\n?)*",
    re.M,
)


def skill(home: Path, installation: Installation | None) -> Edit:
    return Edit.of_own_file(home, "skills/study-note-quiz/SKILL.md", tutor_skill(installation))


def edits(home: Path, installation: Installation | None) -> list[Edit]:
    path, server = (
        home / "config.toml",
        installation.mcp_server if installation and installation.tutor else None,
    )
    before = read(path)
    if not server and "study-note" not in (before or ""):
        return []
    try:
        if _launch_of(before) == server:
            return []
        after = _with(_without(before or ""), server)
        if _launch_of(after) == server:
            return [Edit(path, before, after or None)]
    except (ValueError, AttributeError):
        pass
    raise SetupError("codex.bad_config", path=path)


def _launch_of(text: str | None) -> dict[str, Any] | None:
    ours = (
        tomllib.loads((text or "").removeprefix("\ufeff")).get("mcp_servers", {}).get("study-note")
    )
    return {key: ours.get(key, {}) for key in ("command", "args", "env")} if ours else None


def _without(text: str) -> str:
    def gap(table: re.Match[str]) -> str:
        joins_two_lines = (
            table.end() < len(text) and text[table.start() - 1 : table.start()] != "\n"
        )
        return (table[1] or "") if joins_two_lines else ""

    return _OUR_TABLE.sub(gap, text)


def _with(text: str, server: dict[str, object] | None) -> str:
    if not server:
        return text
    lines = [
        "[mcp_servers.study-note]",
        *(f"{k} = {inline_toml(v)}" for k, v in server.items()),
        "",
    ]
    return ("\r\n" if "\r\n" in text else "\n").join([text, *lines] if text else lines)
