"""A file's YAML front matter. We write it once, and from then on it is the person's."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property

from study_note.domain.values import WayBack
from study_note.text.dates import seconds_of
from study_note.text.line_ends import newline_of, with_lf
from study_note.vault.format import escaping, tags
from study_note.vault.format.markdown import code_span
from study_note.vault.format.metadata import NoteMeta

BLOCK = re.compile(r"\ufeff?---[ \t]*\r?\n.*?^(?P<close>---|\.\.\.)[ \t]*\r?$", re.M | re.S)
_MOST_CHARS = 64 << 10


class FrontMatter:
    """The properties at the start of a text. Invalid YAML has none, as in Obsidian."""

    def __init__(self, text: str) -> None:
        found = BLOCK.match(with_lf(text[:_MOST_CHARS]))
        self._yaml = "\n".join(found[0].split("\n")[1:-1]) if found else ""

    @property
    def tags(self) -> tuple[str, ...]:
        typed = _items(self._value("tags", "tag"), r"[,，\s]+")
        return tuple(filter(None, map(tags.as_typed, typed)))

    @property
    def aliases(self) -> tuple[str, ...]:
        return self.items("aliases", "alias")

    @property
    def created_at(self) -> float:
        with suppress(ValueError, OverflowError):
            return seconds_of(datetime.fromisoformat(self.text("date", "created")))
        return 0

    @property
    def identity(self) -> NoteMeta:
        """What the note is of, for when its document marker is lost."""
        if re.fullmatch(r"[\w-]+:.+", conversation := self.text("conversation")):
            return {"kind": "conversation", "conversation": conversation}
        if (guide := self.text("guide")).startswith("guide:"):
            return {"kind": "guide", "id": guide}
        question_set = self.text("question_set")
        return {"kind": "questions", "id": question_set} if question_set else {}

    @property
    def origin(self) -> str:
        """One line of Markdown that says when and where the note was made."""
        source, link = self.text("source"), self.text("link")
        if not source:
            return ""
        if re.fullmatch(r"https?://[^\s()<>]+", link):
            source = f"[{source}]({link})"
        in_code = map(code_span, filter(None, map(self.text, ("project", "resume"))))
        return escaping.line(" · ".join(filter(None, [self.text("date"), source, *in_code])))

    @cached_property
    def fields(self) -> dict[str, object]:
        import yaml  # imported late, to save an idle daemon's memory

        try:
            # This loader leaves every value as the text that was typed.
            fields = yaml.load(self._yaml, yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError):
            return {}
        return {str(k).lower(): v for k, v in fields.items()} if isinstance(fields, dict) else {}

    def _value(self, *names: str) -> object:
        # Every note has front matter, and parsing it all would slow the first reading of a vault.
        mentioned = (name for name in names if name in self._yaml.lower())
        return next(filter(None, (self.fields.get(name) for name in mentioned)), None)

    def items(self, *names: str) -> tuple[str, ...]:
        return _items(self._value(*names), "[,，]")

    def text(self, *names: str) -> str:
        value = self._value(*names)
        return " ".join(value.split()) if isinstance(value, str) else ""


def properties_of(meta: NoteMeta, way_back: WayBack, project: str = "") -> dict[str, object]:
    """Choose the properties that a note begins with."""
    properties: dict[str, object] = {}
    with suppress(ValueError):
        properties["date"] = date.fromisoformat(str(meta.get("created")))
    properties |= {"source": way_back.host, "project": escaping.line(project)}
    properties |= {"link": way_back.link, "resume": way_back.command}
    properties["conversation"] = meta.get("conversation")
    properties["guide" if meta.get("kind") == "guide" else "question_set"] = meta.get("id")
    return {name: value for name, value in properties.items() if value}


def added_to(text: str, properties: Mapping[str, object]) -> str:
    """Give a text the properties that it lacks, unless they would upset those that it has."""
    import yaml  # imported late, to save an idle daemon's memory

    before, newline = FrontMatter(text).fields, newline_of(text)
    if not (lacking := {name: value for name, value in properties.items() if name not in before}):
        return text
    lines = yaml.safe_dump(lacking, allow_unicode=True, sort_keys=False, width=_MOST_CHARS)
    if found := BLOCK.match(text):
        at = found.start("close")
    else:
        at, lines = int(text.startswith("\ufeff")), f"---\n{lines}---\n\n"
    new = text[:at] + lines.replace("\n", newline) + text[at:]
    after = FrontMatter(new).fields
    is_sound = lacking.keys() <= after.keys() and all(after.get(k) == v for k, v in before.items())
    return new if is_sound else text


def _items(value: object, separator: str) -> tuple[str, ...]:
    listed = re.split(separator, value) if isinstance(value, str) else value
    if not isinstance(listed, list):
        return ()
    return tuple(item.strip() for item in listed if isinstance(item, str) and item.strip())
