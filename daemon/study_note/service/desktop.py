"""A desktop notification, where there is a desktop."""

from __future__ import annotations

import html
import subprocess
import sys
from contextlib import suppress

_APPLESCRIPT = (
    "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
)


def notify(title: str, body: str) -> None:
    if sys.platform == "darwin":
        command = ["osascript", "-e", _APPLESCRIPT, title, body]
    else:
        command = ["notify-send", "--app-name=study-note", "--", title, html.escape(body, False)]
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
