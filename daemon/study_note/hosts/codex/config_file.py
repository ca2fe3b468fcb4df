"""The tutor's table in Codex's `config.toml`."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path
from typing import Any

from study_note.hosts.codex.toml_values import inline
from study_note.system.edits import Edit, SetupError, read

# Codex adds tables of its own anywhere, so ours is found by name and not between markers.
_OUR_TABLE = re.compile(
    r"""(\r?\n)?^\[mcp_servers\.["']?study-note["']?(?:\.[\w.-]+)?\].*\n?"""
    r"(?:[ \t]*[^\s\[#].*\n?)*",
    re.M,
)


def edits(home: Path, server: dict[str, object] | None) -> list[Edit]:
    """With no server, our table is removed."""
    path = home / "config.toml"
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
        *(f"{k} = {inline(v)}" for k, v in server.items()),
        "",
    ]
    newline = "\r\n" if "\r\n" in text else "\n"
    return newline.join([text, *lines] if text else lines)
