"""`study-note hook HOST`: answers a note command in Claude Code or Codex, with no model call."""

from __future__ import annotations

import json
import os
import re
import sys

from study_note.text.errors import explain
from study_note.text.language import of_locale

# Codex shows its hook every prompt, so "note on the other hand, ..." must pass through.
_CODEX_COMMAND = r"""(?x)
    [/#$](?i:note(?:\ +(?P<marked>(?:on|off|status|sync|topic|last|undo|new|reindex|help)\b.*))?)
  | note(?:\ +(?P<bare>(?:on|topic)\ +[\w+#-]+ | last\ +\d+
                    | on|off|status|sync|last|undo|new|reindex))?
"""


def answer(host: str) -> int:
    try:
        event = json.loads(sys.stdin.buffer.read())
        typed = _typed(host, event)
    except (ValueError, KeyError, TypeError, AttributeError):
        print(f"study-note hook reads {host}'s hook event, as JSON, from stdin.", file=sys.stderr)
        return 1
    if typed is None:
        return 0
    try:
        reason = _obey(host, event, typed)
    except Exception as error:  # an unanswered command would go to the model
        from study_note.config.places import shown

        reason = shown(explain(error).words(of_locale(os.environ.get("LANG", ""))))
    output: dict[str, object] = {"decision": "block", "reason": reason}
    if host == "claude-code":
        event_name = "UserPromptExpansion"
        output["hookSpecificOutput"] = {"hookEventName": event_name, "suppressOriginalPrompt": True}
    print(json.dumps(output))
    return 0


def _typed(host: str, event: dict[str, str]) -> str | None:
    """Return the words after `note`, or None if the prompt is not a note command."""
    if host == "claude-code":
        return event.get("command_args") or ""
    prompt = event["prompt"].strip()
    match = "note" in prompt[:5].lower() and re.fullmatch(_CODEX_COMMAND, prompt)
    return match["marked"] or match["bare"] or "" if match else None


def _obey(host: str, event: dict[str, str], typed: str) -> str:
    from study_note import endpoints
    from study_note.cli.note import ask
    from study_note.service import client

    word, argument = [*typed.split(maxsplit=1), "", ""][:2]
    request = client.request(
        *(word.lower() or "status", argument),
        host=host,
        session=event["session_id"],
        log=event.get("transcript_path") or "",
        subagent=bool(event.get("agent_id")),
        via="codex-hook" if host == "codex" else host,
        endpoint=endpoints.describe(host, os.environ),
    )
    return str(ask(request)["text"])
