"""`study-note _manage`: one call of a managing tool, for a form in a host's own page.

It comes on stdin, because anyone can read a command line. This exchange is not public.
"""

from __future__ import annotations

import json
import sys

from pydantic import ValidationError, validate_call

from study_note.cli.output import failure_as_json
from study_note.config.places import Places
from study_note.mcp.manage import TOOLS, ManageTools
from study_note.text.errors import FORESEEN, UsageError


def answer() -> None:
    tools = ManageTools(Places(), lambda _, confirm: confirm)  # the form has asked the person
    try:
        try:
            call = json.loads(sys.stdin.buffer.read())
            tool = {name: getattr(tools, name) for name in TOOLS}[call["tool"]]
            print(json.dumps({"ok": True, "data": validate_call(tool)(**call["arguments"])}))
        except (ValidationError, json.JSONDecodeError, KeyError):
            raise UsageError("socket.bad_fields", names="tool, arguments") from None
    except FORESEEN as error:
        print(failure_as_json(error))
