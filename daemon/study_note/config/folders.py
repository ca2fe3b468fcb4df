"""The XDG folders, as plain strings, since pathlib is too slow to import in a hook."""

import os

# In the state folder.
SOCKET, CONSENT, RULES, CLEARED = "control.sock", "consent", "always", "cleared"
_DEFAULTS = {"CONFIG": ".config", "STATE": ".local/state", "DATA": ".local/share"}


def own(kind: str) -> str:
    """Our CONFIG, STATE or DATA folder."""
    if chosen := os.environ.get("STUDY_NOTE_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    return os.path.join(xdg(kind), "study-note")


def xdg(kind: str) -> str:
    # The XDG specification says to ignore a relative value.
    value = os.environ.get(f"XDG_{kind}_HOME", "")
    return value if os.path.isabs(value) else os.path.expanduser(f"~/{_DEFAULTS[kind]}")
