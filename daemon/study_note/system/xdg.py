"""The XDG folders, which some agents use on Windows too."""

import os

_DEFAULTS = {"CONFIG": ".config", "STATE": ".local/state", "DATA": ".local/share"}


def folder(kind: str) -> str:
    # The XDG specification says to ignore a relative value.
    value = os.environ.get(f"XDG_{kind}_HOME", "")
    return value if os.path.isabs(value) else os.path.expanduser(f"~/{_DEFAULTS[kind]}")
