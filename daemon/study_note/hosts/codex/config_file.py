"""The servers in Codex's `config.toml`. A table is spliced in or out, so other bytes stay."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from study_note.hosts.codex.toml_values import inline
from study_note.hosts.installer import OWN_NAME, Launches, server_names
from study_note.hosts.json_file import Keys
from study_note.system.edits import Edit, EditedFile, SetupError

SERVERS = "mcp_servers"
_NAME = "config.toml"
_BOM = "\ufeff"
_KEY = r"""(?:[\w.\- \t]|"(?:\\.|[^"\\\n])*"|'[^'\n]*')+"""
_HEADER = rf"[ \t]*\[\[?{_KEY}\]\]?[ \t]*(?:\#.*)?\r?$"
# The lines of a table up to its last value. Comments after that belong to what follows.
_BODY = rf"(?:(?:[ \t]*(?:\#.*)?\r?\n)*+(?!{_HEADER}).+\n?)*"


def edits(home: Path, wanted: Launches) -> list[Edit]:
    """Plan our own tables. Those that are not wanted are removed."""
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
    """Raises `SetupError` for a file that is not valid, or that a change would make so."""

    def __init__(self, home: Path) -> None:
        super().__init__(home / _NAME)

    def servers(self) -> dict[str, Any]:
        servers = self._parsed(self.text).get(SERVERS, {})
        if not isinstance(servers, dict) or not all(isinstance(s, dict) for s in servers.values()):
            raise SetupError("codex.bad_config", path=self.path)
        return servers

    def add_server(self, name: str, fields: Mapping[str, object]) -> None:
        values = (f"{key} = {inline(value)}" for key, value in fields.items())
        lines, text = [f"[{SERVERS}.{name}]", *values, ""], self.text or ""
        newline = "\r\n" if "\r\n" in text else "\n"
        self.text = newline.join([text, *lines] if text else lines)
        self.servers()

    def remove_server(self, name: str) -> None:
        """Codex adds tables of its own anywhere, so one is found by name and not by markers."""
        text, expected = self.text or "", self._parsed(self.text)
        del expected[SERVERS][name]
        header = rf"""\[{SERVERS}\.["']?{re.escape(name)}["']?(?:\.[\w.-]+)?\].*\n?"""

        def gap(table: re.Match[str]) -> str:
            is_last = table.end() == len(text)
            joins_two_lines = not is_last and text[table.start() - 1 : table.start()] != "\n"
            return (table[1] or "") if joins_two_lines else ""

        spliced = re.sub(rf"(?m)(\r?\n)?(?:^|(?<={_BOM}))[ \t]*{header}{_BODY}", gap, text)
        if spliced == text:  # it is written as keys of another table
            self.remove([SERVERS, name])
        elif {SERVERS: {}} | self._parsed(spliced) == expected:
            self.text = spliced or None
        else:
            raise SetupError("servers.by_hand", path=self.path)

    def put(self, keys: Keys, value: object) -> None:
        self._change(keys, tomlkit.value(inline(value)))

    def remove(self, keys: Keys) -> None:
        self._change(keys, None)

    def _change(self, keys: Keys, value: object) -> None:
        text = self.text or ""
        table: Any = (document := tomlkit.parse(text.removeprefix(_BOM)))
        for key in keys[:-1]:
            table = table[key]
        if value is None:
            del table[keys[-1]]
        else:
            table[keys[-1]] = value
        changed = _BOM * text.startswith(_BOM) + tomlkit.dumps(document)
        is_all_crlf = text.count("\r\n") == text.count("\n") > 0
        self.text = re.sub(r"(?<!\r)\n", "\r\n", changed) if is_all_crlf else changed
        self.servers()

    def _parsed(self, text: str | None) -> dict[str, Any]:
        try:
            return tomllib.loads((text or "").removeprefix(_BOM))
        except ValueError:
            raise SetupError("codex.bad_config", path=self.path) from None
