"""Codex runs this for every prompt, so "note on the other hand, ..." must pass through."""

from __future__ import annotations

from study_note.hosts.codex.variables import VARIABLES
from study_note.hosts.hook import Hook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_COMMAND = r"""(?x)
    [/#$](?i:note(?:\ +(?P<marked>(?:on|off|status|sync|topic|last|turns|keep|undo|new|reindex|help
                          |search)\b.*))?)
  | note(?:\ +(?P<bare>(?:on|topic)\ +[\w+#-]+ | (?:last|keep)\ +\d+ | search(?:\ +\S+){1,8}
                    | on|off|status|sync|last|turns|undo|new|reindex))?
"""


class CodexHook(Hook):
    via = "codex-hook"

    def typed(self, event: dict[str, Any]) -> str | None:
        prompt = event["prompt"].strip()
        if "note" not in prompt[:5].lower():
            return None
        import re

        if not (command := re.fullmatch(_COMMAND, prompt)):
            return None
        return command["marked"] or command["bare"] or ""

    def endpoint(self, environment: Mapping[str, str]) -> str:
        return VARIABLES.describe(environment)
