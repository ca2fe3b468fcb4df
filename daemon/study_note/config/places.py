"""Where study-note keeps its own files."""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from study_note.config import folders
from study_note.system import native


class Places:
    """The paths of our files, in the system's folders or `STUDY_NOTE_HOME`. Nothing is created."""

    def __init__(self, home: Path | None = None) -> None:
        self.config = home or Path(folders.own("CONFIG"))
        self.state = home or Path(folders.own("STATE"))
        self.data = home or Path(folders.own("DATA"))
        self.config_file = self.config / "config.toml"
        self.database = self.state / "recorder.db"
        self.daemon_lock = self.state / "daemon.lock"
        self.log = self.state / "daemon.log"  # the daemon's, where the system keeps none
        self.socket = self.state / folders.SOCKET
        self.study = self.data / "study.db"
        self.removed = self.data / "removed"  # copies of the skills and servers that were removed
        self.consent = self.state / folders.CONSENT
        self.uploads = self.state / "uploads"  # what was given to the web app, while that runs
        self.web_port = self.state / "web.port"  # the one that the web app had last
        self.web_path = self.state / "web.path"  # the secret path of the computer's pages
        self.devices = self.state / "devices"  # the paired phones, and the links that pair them
        self.anki_lock = self.state / "anki.lock"
        self.anki_package = self.state / "study-note-sync.apkg"  # on its way to or from Anki
        self.rules = self.state / folders.RULES

    def catalogue(self, vault: Path, version: int, include: Sequence[str] = ()) -> Path:
        """Return the catalogue's path, which is separate for each vault, version and `include`."""
        patterns = f"-{zlib.crc32(repr(sorted(include)).encode()):08x}" if include else ""
        name = f"catalogue-{version}-{zlib.crc32(os.fsencode(vault)):08x}{patterns}.db"
        return self.state / name

    def model(self, name: str) -> Path:
        """Return the folder of an embedding model. An absolute path is returned as it is."""
        return self.data / "models" / name

    def key_file(self, provider: str) -> Path:
        """Return the file for a key that was typed in. The settings' folder is often shared."""
        return self.data / "keys" / quote(provider, safe="")

    def caches(self) -> list[Path]:
        """List every catalogue, and the caches that the first release kept instead."""
        patterns = ("catalogue-*.db", "search.db", "cards.db")
        return [path for pattern in patterns for path in self.state.glob(pattern)]

    @property
    def variables(self) -> dict[str, str]:
        """The environment in which another process finds these same places."""
        if self.config == self.state == self.data:
            return {"STUDY_NOTE_HOME": str(self.state)}
        ours = {"CONFIG": self.config, "STATE": self.state, "DATA": self.data}
        named = {name: str(ours[kind].parent) for kind, name in native.FOLDER_VARIABLES.items()}
        return {name: folder for name, folder in named.items() if os.environ.get(name)}
