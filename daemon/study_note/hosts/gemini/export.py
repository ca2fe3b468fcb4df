"""Gemini: Takeout's `MyActivity.json`, a flat list of prompts with their answers in HTML.

It does not say which prompts belong together, so each is a conversation. Grouping by time would
let a private prompt be sent with the lesson that the person picked.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from study_note.domain.values import Conversation
from study_note.hosts.export import Chat, ExportSource, Said, seconds
from study_note.hosts.export_files import JsonFile, names_in
from study_note.hosts.source import Transcript
from study_note.text.messages import Message

_PRODUCT = re.compile("Gemini|Bard")
_FROM_TAKEOUT = re.compile(r"(?i)(?:^|/)takeout\b|My ?Activity\.\w+$")
_BEFORE_THE_QUESTION = re.compile(r"^Prompted\s")


class GeminiExport(ExportSource):
    # The other names in the path are in the account's language.
    file_names = re.compile(r"(?:^|/)[^/]*Gemini[^/]*/[^/]+\.json$|^My ?Activity\.json$")

    def owns(self, item: dict[str, Any]) -> bool:
        return "products" in item and bool(_PRODUCT.search(str(item.get("header"))))

    def conversations_in(self, file: JsonFile) -> Iterator[tuple[Conversation, Transcript]]:
        """The file has the newest first."""
        return reversed(list(super().conversations_in(file)))

    def chat(self, item: dict[str, Any]) -> Chat:
        if not (self.owns(item) and item.get("safeHtmlItem")):  # some other activity
            return Chat("", "", [])
        time, at = item["time"], seconds(item["time"])
        question = _BEFORE_THE_QUESTION.sub("", item["title"]).strip()
        answer = _markdown(item["safeHtmlItem"][0]["html"])  # nothing says which draft was chosen
        return Chat(time, "", [Said(time, True, question, at), Said(time, False, answer, at)])

    def advice(self, path: Path) -> Message | None:
        names = [path.name, *names_in(path)] if path.is_file() else [path.name, *_children(path)]
        if any(_FROM_TAKEOUT.search(name) for name in names):
            return Message("gemini.takeout", path=path)
        return None


def _children(folder: Path) -> list[str]:
    return [child.name for child in folder.iterdir()]


def _markdown(html: str) -> str:
    from markdownify import markdownify

    # The formulas are raw LaTeX, which escaping would break.
    options: dict[str, Any] = {"escape_asterisks": False, "escape_underscores": False}
    return markdownify(html, heading_style="ATX", bullets="-", **options).strip()
