"""Cursor, built from its documentation and never run. A prompt hook answers `/note`.

Its program cannot be run without tools, so its login is not used to write notes.
"""

from study_note.hosts.host import Host
from study_note.text.messages import Message

HOST = Host(
    "cursor",
    __name__,
    label="Cursor",
    abilities={"source": "CursorSource", "installer": "CursorInstaller", "hook": "CursorHook"},
    program="cursor-agent",
    default_home="~/.cursor",
    first_step=Message("cursor.first_step"),
)
