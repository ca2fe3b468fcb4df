"""The secrets in OpenCode 1's global settings, which `opencode debug config` hides."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from study_note.domain.provider import Unreachable
from study_note.hosts.running.jsonc import settings_in
from study_note.system.files import read_text

HIDDEN = "***"
_NAMES = ("opencode.json", "opencode.jsonc")


def with_secrets(shown: Any, keys: list[str], environment: Mapping[str, str]) -> Any:
    """Replace each `***` in the value at `keys` with the secret from the settings files.

    A secret that none of the files has stays hidden.
    """
    if isinstance(shown, dict):
        return {key: with_secrets(shown[key], [*keys, key], environment) for key in shown}
    if shown != HIDDEN:
        return shown
    for path in reversed(_files(environment)):
        try:
            value: Any = settings_in(path)
            for key in keys:
                value = value.get(key) if isinstance(value, dict) else None
            if value is not None:
                return _expanded(value, path.parent, environment)
        except (OSError, ValueError):
            raise Unreachable("program.unreadable_settings", path=path) from None
    return HIDDEN


def without_hidden(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: without_hidden(each) for key, each in value.items() if each != HIDDEN}


def settings_folder(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")


def _files(environment: Mapping[str, str]) -> list[Path]:
    """List the files that OpenCode reads outside a project. A later one wins."""
    files = [settings_folder(environment) / name for name in ("config.json", *_NAMES)]
    files += [Path(named)] if (named := environment.get("OPENCODE_CONFIG")) else []
    return files + [Path.home() / ".opencode" / name for name in _NAMES]


def _expanded(value: Any, folder: Path, environment: Mapping[str, str]) -> Any:
    def content(reference: re.Match[str]) -> str:
        return read_text(folder / Path(reference[1]).expanduser()).strip()

    if not isinstance(value, str):
        return value
    text = re.sub(r"\{env:([^}]+)\}", lambda name: environment.get(name[1], ""), value)
    return re.sub(r"\{file:([^}]+)\}", content, text)
