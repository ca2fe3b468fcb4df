"""ChatGPT: `conversations.json`, or `conversations-000.json` and on. Each item is a tree."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

from study_note.hosts.export import (
    CONVERSATIONS_FILE,
    Chat,
    ExportSource,
    Said,
    branch,
    joined,
    seconds,
    without_marks,
)
from study_note.hosts.source import MISSHAPEN

_SEEN_CONTENT = ("text", "multimodal_text")  # the rest is reasoning, tool traffic and memory
_MARKER = re.compile("\ue200([^\ue200-\ue202]*)\ue202?([^\ue200\ue201]*)\ue201")
_AROUND_CITED_TEXT = re.compile("[\ue203\ue204]")
_OLD_CITATION = re.compile(r"【[\d:]+†[^【】]*】")
_DOCUMENT = re.compile(r"^:::writing\{[^\n]*\n(.*?)(?:^:::[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)


class ChatGptExport(ExportSource):
    file_names = re.compile(CONVERSATIONS_FILE)

    def owns(self, item: dict[str, Any]) -> bool:
        return "mapping" in item and ("current_node" in item or "create_time" in item)

    def chat(self, item: dict[str, Any]) -> Chat:
        nodes, messages = item["mapping"], list[Said]()
        at = item.get("create_time") or item.get("update_time")
        last = item.get("current_node")
        if nodes and last not in nodes:
            last = _newest_leaf(nodes)
        for node in branch(nodes, last, lambda node: node.get("parent")) if nodes else ():
            if (message := node.get("message")) and _was_seen(message):
                at = message.get("create_time") or at
                messages.append(_said(message, seconds(at or 0)))
        return Chat(item.get("id") or item["conversation_id"], item.get("title") or "", messages)


def _newest_leaf(nodes: dict[str, Any]) -> str:
    parents = {node.get("parent") for node in nodes.values()}
    leaves = (key for key in nodes if key not in parents)
    return max(leaves, key=lambda key: (nodes[key].get("message") or {}).get("create_time") or 0)


def _was_seen(message: dict[str, Any]) -> bool:
    return (
        message["author"]["role"] in ("user", "assistant")
        and message["content"]["content_type"] in _SEEN_CONTENT
        and message.get("recipient") in (None, "all")
        and not (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
    )


def _said(message: dict[str, Any], at: float) -> Said:
    text = joined(map(_text_of, message["content"].get("parts") or ()))
    if message["author"]["role"] == "user":
        return Said(message["id"], True, text, at)
    model = (message.get("metadata") or {}).get("model_slug") or ""
    return Said(message["id"], False, _plain(text), at, model)


def _text_of(part: str | dict[str, Any] | None) -> str:
    if not isinstance(part, dict):
        return part or ""
    return part["text"] if part.get("content_type") == "audio_transcription" else ""


def _plain(text: str) -> str:
    if not text.isascii():
        text = _AROUND_CITED_TEXT.sub("", _MARKER.sub(_content_of_marker, text))
        text = without_marks(text, _OLD_CITATION)
    return _DOCUMENT.sub(r"\1", text).strip() if ":::writing" in text else text.strip()


def _content_of_marker(marker: re.Match[str]) -> str:
    """Most markers only cite. Two kinds hold a piece of the answer."""
    kind, payload = marker.groups()
    with suppress(*MISSHAPEN):
        if kind == "entity":
            return str(json.loads(payload)[1])
        if kind == "genui":
            ((widget, fields),) = json.loads(payload).items()
            return f"$${fields['content']}$$" if widget.startswith("math") else ""
    return ""
