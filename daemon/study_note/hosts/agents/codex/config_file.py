"""The servers in Codex's `config.toml`.

tomlkit is given only the tables of the server that changes. Given the whole file, it would move
the person's arrays of tables together.
"""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from study_note.hosts.agents.codex.toml_values import inline
from study_note.hosts.contracts.installer import OWN_NAME, Launches, server_names
from study_note.hosts.running.json_file import Keys
from study_note.system.edits import Edit, EditedFile, SetupError

SERVERS = "mcp_servers"
_NAME = "config.toml"
_BOM = "\ufeff"


def edits(home: Path, wanted: Launches) -> list[Edit]:
    """Plan the edit that adds our wanted servers to `config.toml` and removes our others."""
    file = ConfigFile(home)
    if not wanted and OWN_NAME not in (file.text or ""):
        return []
    for name in reversed(server_names()):
        present = file.servers().get(name)
        launch = wanted.get(name, {})
        if present and not (launch and all(present.get(k, {}) == v for k, v in launch.items())):
            file.remove_server(name)
    for name, launch in wanted.items():
        if name not in file.servers():
            file.add_server(name, launch)
    return [file.edit]


class ConfigFile(EditedFile):
    """An edit of `config.toml`. Raises `SetupError` if the file is or would become invalid."""

    def __init__(self, home: Path) -> None:
        super().__init__(home / _NAME)

    def servers(self) -> dict[str, Any]:
        servers = self._parsed(self.text).get(SERVERS, {})
        if not isinstance(servers, dict) or not all(isinstance(s, dict) for s in servers.values()):
            raise SetupError("codex.bad_config", path=self.path)
        return servers

    def add_server(self, name: str, fields: Mapping[str, object]) -> None:
        values = {key: tomlkit.value(inline(value)) for key, value in fields.items()}
        text, table = self.text or "", tomlkit.dumps({SERVERS: {name: values}})
        added = f"\n{table}" if text else table
        self.text = text + (added.replace("\n", "\r\n") if "\r\n" in text else added)
        self.servers()

    def remove_server(self, name: str) -> None:
        """Remove a server's tables. They are found by name, since Codex adds tables anywhere."""
        expected = self.servers()
        del expected[name]
        mark, text = self._mark_and_text()
        kept = ""
        for table in _tables_in(text):
            if not _describes(table, name):
                kept += table
            elif _describes(table.partition("\n")[0], name) and table.lstrip().startswith("["):
                rest = _comments_after(table)
                kept = _without_gap(kept, is_last=not rest and text.endswith(table)) + rest
            else:  # it is written as keys of another table
                kept += _changed(table, [SERVERS, name], None)
        self.text = mark + kept or None
        if self.servers() != expected:
            raise SetupError("servers.by_hand", path=self.path)

    def put(self, keys: Keys, value: object) -> None:
        self._change(keys, tomlkit.value(inline(value)))

    def remove(self, keys: Keys) -> None:
        self._change(keys, None)

    def _change(self, keys: Keys, value: object) -> None:
        mark, text = self._mark_and_text()
        tables = _tables_in(text)
        own = [index for index, table in enumerate(tables) if _describes(table, str(keys[1]))]
        span = "".join(tables[own[0] : own[-1] + 1])
        if tomlkit.dumps(tomlkit.parse(span)) != span:
            raise SetupError("servers.by_hand", path=self.path)
        tables[own[0] : own[-1] + 1] = [_changed(span, keys, value)]
        self.text = mark + "".join(tables)
        self.servers()

    def _mark_and_text(self) -> tuple[str, str]:
        text = self.text or ""
        return _BOM * text.startswith(_BOM), text.removeprefix(_BOM)

    def _parsed(self, text: str | None) -> dict[str, Any]:
        try:
            return tomllib.loads((text or "").removeprefix(_BOM))
        except ValueError:
            raise SetupError("codex.bad_config", path=self.path) from None


def _tables_in(text: str) -> list[str]:
    """Split TOML text before each table header.

    A `[` at the start of a line is a header only if the text before it parses.
    """
    tables = [""]
    for piece in re.split(r"(?m)^(?=[ \t]*\[)", text):
        if _content(tables[-1]) is None:
            tables[-1] += piece
        else:
            tables.append(piece)
    return tables


def _content(text: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(text)
    except ValueError:
        return None


def _describes(table: str, server: str) -> bool:
    return server in (_content(table.rstrip("\r")) or {}).get(SERVERS, {})


def _comments_after(table: str) -> str:
    """Return the lines after a table's last value. They belong to what follows."""
    lines, content = table.split("\n"), _content(table)
    end = len(lines)
    while end > 1 and _content("\n".join(lines[: end - 1]) + "\n") == content:
        end -= 1
    return "\n".join(lines[end:])


def _without_gap(text: str, *, is_last: bool) -> str:
    """Take off the line end that `add_server` put before a table."""
    shorter = re.sub(r"\r?\n\Z", "", text)
    return shorter if is_last or not shorter or shorter.endswith("\n") else text


def _changed(text: str, keys: Keys, value: object) -> str:
    table: Any = (document := tomlkit.parse(text))
    for key in keys[:-1]:
        table = table[key]
    if value is None:
        del table[keys[-1]]
    else:
        table[keys[-1]] = value
    is_all_crlf = text.count("\r\n") == text.count("\n") > 0
    changed = tomlkit.dumps(document)
    return re.sub(r"(?<!\r)\n", "\r\n", changed) if is_all_crlf else changed
