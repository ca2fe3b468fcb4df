"""Writing one TOML value on one line, as Codex's settings and flags take it."""

from __future__ import annotations

import json


def inline_toml(value: object) -> str:
    if isinstance(value, dict):
        pairs = (f"{inline_toml(key)} = {inline_toml(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    return json.dumps(value, ensure_ascii=False)
