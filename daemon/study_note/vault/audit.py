"""`.study-note/requests/`: what was sent, written before it is sent."""

from __future__ import annotations

import json
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from study_note.domain.values import Conversation, Request, Turn, Usage, digest
from study_note.vault.folder import PRIVATE, Vault, Writer
from study_note.vault.markers import PLUGIN_HOST

FOLDER = f"{PRIVATE}/requests"


class AuditFile:
    """One attempt at one request."""

    def __init__(
        self, conversation: Conversation, turn: Turn, route: Mapping[str, object], request: Request
    ) -> None:
        now = datetime.now(UTC)
        self._path = (
            f"{FOLDER}/{conversation.key}-{now:%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex[:6]}.json"
        )
        self._content: dict[str, object] = {
            "version": 1,
            "recorded_at": now.isoformat(timespec="milliseconds"),
            "conversation": str(conversation),
            "turn": turn.id,
            "source_events": turn.events,
            "route": route,
            "system": request.system,
            "messages": [{"role": "user", "content": request.user}],
            "max_tokens": request.max_tokens,
            "outcome": None,
        }

    def write(self, writer: Writer) -> None:
        writer.put(self._path, json.dumps(self._content, ensure_ascii=False, indent=2) + "\n")

    def conclude(self, writer: Writer, outcome: str, usage: Usage) -> None:
        tokens = {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
        self._content |= {"outcome": outcome, "usage": tokens}
        self.write(writer)

    def withdraw(self, writer: Writer) -> None:
        """Remove the file of a request that was never sent, so that they do not pile up."""
        writer.remove(self._path)


def files(vault: Vault, conversation: Conversation) -> list[str]:
    prefixes = [conversation.key]
    if conversation.host == PLUGIN_HOST:
        prefixes.append(digest(conversation.id, 16))  # the plugin's files
    folder = vault.path(FOLDER)
    return sorted(f"{FOLDER}/{p.name}" for start in prefixes for p in folder.glob(f"{start}-*"))


def usage_of(vault: Vault, conversation: Conversation, turn: Turn) -> list[Usage]:
    """Return the tokens of each attempt at a turn."""
    contents = (json.loads(vault.read(path) or "") for path in files(vault, conversation))
    return [Usage(**content.get("usage", {})) for content in contents if content["turn"] == turn.id]


def read(vault: Vault, path: str) -> dict[str, Any]:
    """Return nothing for a file that is gone, or no longer JSON."""
    try:
        content = json.loads(vault.read(path) or "")
    except ValueError:
        return {}
    return content if isinstance(content, dict) else {}


def older_than(vault: Vault, cutoff: float) -> list[str]:
    paths = vault.path(FOLDER).glob("*.json")
    return [f"{FOLDER}/{path.name}" for path in paths if path.lstat().st_mtime < cutoff]
