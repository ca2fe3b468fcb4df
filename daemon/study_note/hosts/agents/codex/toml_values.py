"""One TOML value on one line, as Codex's settings and its `--config` flag take it."""

from __future__ import annotations

from typing import Any

import tomlkit


def inline(value: Any) -> str:
    array = tomlkit.array()  # whatever it holds is written inline, tables too
    array.append(value)
    return array.as_string()[1:-1]
