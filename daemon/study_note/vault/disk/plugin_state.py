"""What the dsh-study-note plugin left in a vault, besides its notes."""

from __future__ import annotations

import json

from study_note.domain.values import Conversation
from study_note.vault.disk import topics
from study_note.vault.disk.folder import PRIVATE, Vault
from study_note.vault.errors import VaultError
from study_note.vault.format import markers

STATE = f"{PRIVATE}/state.json"


def remembered(vault: Vault, conversation: Conversation) -> tuple[str, str]:
    """Return the topic that was pinned and the note's last path. The file is only ever read."""
    text = vault.read(STATE) if conversation.host == markers.PLUGIN_HOST else None
    if text is None:
        return "", ""
    try:
        session = json.loads(text.removeprefix("\ufeff"))["sessions"].get(conversation.id, {})
        topic, path = str(session.get("topic") or ""), str(session.get("notePath") or "")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise VaultError("vault.bad_plugin_state", path=vault.root / STATE) from None
    return topic if topics.is_valid(topic) else "", path
