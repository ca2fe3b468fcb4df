"""The tags, aliases and date in a file's YAML front matter."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from study_note.vault.disk.head import FRONT_MATTER, HEAD_BYTES
from study_note.vault.format import tags
from study_note.vault.format.note import with_lf


class FrontMatter(NamedTuple):
    tags: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    created_at: float = 0


def of(text: str) -> FrontMatter:
    """Read a text's front matter. Invalid YAML gives an empty result, as in Obsidian."""
    if not (found := FRONT_MATTER.match(with_lf(text[:HEAD_BYTES]))):
        return FrontMatter()
    import yaml

    try:
        # This loader leaves every value as the text that was typed.
        fields = yaml.load("\n".join(found[0].split("\n")[1:-1]), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return FrontMatter()
    if not isinstance(fields, dict):
        return FrontMatter()
    fields = {str(name).lower(): value for name, value in fields.items()}
    typed_tags = _items(fields.get("tags") or fields.get("tag"), r"[,，\s]+")
    aliases = _items(fields.get("aliases") or fields.get("alias"), "[,，]")
    created_at = 0.0
    with suppress(ValueError, TypeError, OverflowError):
        created_at = datetime.fromisoformat(
            fields.get("date") or fields.get("created", "")
        ).timestamp()
    return FrontMatter(tuple(filter(None, map(tags.as_typed, typed_tags))), aliases, created_at)


def _items(value: object, separator: str) -> tuple[str, ...]:
    listed = re.split(separator, value) if isinstance(value, str) else value
    if not isinstance(listed, list):
        return ()
    return tuple(item.strip() for item in listed if isinstance(item, str) and item.strip())
