"""The question in a message of the user's role: without injected text, or a stand-in for it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import PureWindowsPath

from study_note.domain.values import well_formed
from study_note.text.prose import remove_from_prose

# People type tags too, such as <context> or <my-button>, so only known names are taken out.
# One list serves every host, because a plugin or a desktop app often drives several.
_INJECTED_TAGS = (
    # Context that is put beside a prompt.
    r"ide_\w+|system[-_](?:reminder|instructions?|notification)|browser_instruction|uploaded_files",
    r"[\w-]+-hook|hook_(?:context|prompt)|(?:session|environment|goal)_context",
    r"(?:user|apps|skills|plugins)_instructions|recommended_plugins|collaboration_mode",
    r"(?:app|in-app-browser|\w+-mem|supermemory)-context|relevant[-_]memories",
    # Messages from other agents, timers and the host itself.
    r"(?:teammate|agent|cross-session)-message|(?:task|bash|agent)-notification|ci-monitor-event",
    r"subagent_notification|turn_aborted|user_shell_command|user-memory-input",
    r"channel(?= source=)|scheduled-task|heartbeat(?=>\s*<automation_id)|tick(?=>\d)",
)
_TAG = "|".join(_INJECTED_TAGS)
# A block ends before the next one of its name, so that unclosed tags cost one pass in all.
_INJECTED = re.compile(rf"<({_TAG})(?: [^<>]*)?>(?:(?!<\1[ >]).)*?</\1>\s*", re.S)


def without_injected(text: str) -> str:
    """Remove the tagged blocks that a host or a plugin added. One quoted as code stays."""
    return remove_from_prose(_INJECTED, text)


def stand_in(kind: str = "attachment", paths: Iterable[object] = ()) -> str:
    """Name what was sent with no typed word, as `[attachment: a.pdf]`. Folders are left out."""
    names = dict.fromkeys(PureWindowsPath(p).name for p in paths if p and isinstance(p, str))
    return well_formed(f"[{kind}: {', '.join(names)}]" if names else f"[{kind}]")
