"""What the dsh-study-note plugin left in a vault, besides its notes."""

from __future__ import annotations

import json

from study_note.values import Conversation
from study_note.vault import topics
from study_note.vault.errors import VaultError
from study_note.vault.folder import PRIVATE, Vault

STATE = f"{PRIVATE}/state.json"


def remembered(vault: Vault, conversation: Conversation) -> tuple[str, str]:
    """Return the topic that was pinned and the note's last path. The file is only ever read."""
    text = vault.read(STATE) if conversation.host == "dsh" else None
    if text is None:
        return "", ""
    try:
        session = json.loads(text.removeprefix("\ufeff"))["sessions"].get(conversation.id, {})
        topic, path = str(session.get("topic") or ""), str(session.get("notePath") or "")
    except (ValueError, KeyError, TypeError, AttributeError):
        raise VaultError(
            f"{vault.root / STATE}, the old plugin's state, is not valid. Repair it, or remove it "
            "to lose only the topics that were pinned.",
            f"旧插件的状态文件 {vault.root / STATE} 无效。请修复；删除它只会丢失已固定的主题。",
        ) from None
    return topic if topics.is_valid(topic) else "", path
