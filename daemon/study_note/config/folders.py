"""Our folders, as plain strings, since pathlib is too slow to import in a hook."""

import os

from study_note.system import native

# In the state folder.
SOCKET, CONSENT, RULES, CLEARED = "control.sock", "consent", "always", "cleared"


def own(kind: str) -> str:
    """Our CONFIG, STATE or DATA folder."""
    if chosen := os.environ.get("STUDY_NOTE_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    return native.own_folder(kind)
