"""Where study-note keeps its own files."""

from __future__ import annotations

import os
from pathlib import Path


class Places:
    """The XDG folders, or `STUDY_NOTE_HOME` for all of them. Naming a place creates nothing."""

    def __init__(self, home: Path | None = None) -> None:
        if home is None and (chosen := os.environ.get("STUDY_NOTE_HOME")):
            home = Path(chosen).expanduser().absolute()
        self.config = home or xdg("XDG_CONFIG_HOME", ".config") / "study-note"
        self.state = home or xdg("XDG_STATE_HOME", ".local/state") / "study-note"
        self.data = home or xdg("XDG_DATA_HOME", ".local/share") / "study-note"
        self.config_file = self.config / "config.toml"
        self.database = self.state / "recorder.db"
        self.daemon_lock = self.state / "daemon.lock"
        self.socket = self.state / "control.sock"
        self.search_cache = self.state / "search.db"
        self.card_cache = self.state / "cards.db"
        self.study = self.data / "study.db"
        self.consent = self.state / "consent"

    @property
    def variables(self) -> dict[str, str]:
        """The environment in which another process finds these same places."""
        if self.config == self.state == self.data:
            return {"STUDY_NOTE_HOME": str(self.state)}
        folders = {"CONFIG": self.config, "STATE": self.state, "DATA": self.data}
        named = {f"XDG_{kind}_HOME": str(folder.parent) for kind, folder in folders.items()}
        return {name: folder for name, folder in named.items() if os.environ.get(name)}


def xdg(variable: str, default: str) -> Path:
    # The XDG specification says to ignore a relative value.
    value = os.environ.get(variable, "")
    return Path(value) if os.path.isabs(value) else Path.home() / default


def tilde(text: str) -> str:
    """Shorten the paths in a text to start with `~`: some hosts upload our replies."""
    for home in {str(Path.home()), os.path.realpath(Path.home())} - {"/"}:
        text = text.replace(home + "/", "~/")
    return text
