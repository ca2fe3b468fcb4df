"""The daemon as a user service of systemd, started through its socket."""

from __future__ import annotations

import re
from importlib.resources import files
from pathlib import Path

from study_note.config.installation import Installation, this_program
from study_note.config.places import Places
from study_note.service.manager import ServiceManager, succeeds, variables_for
from study_note.system import xdg
from study_note.system.edits import Edit

_UNITS = ("study-note.socket", "study-note.service")


class Systemd(ServiceManager):
    name = "systemd"
    how_to_set = "systemctl --user import-environment {0}"

    def definition(self, installation: Installation) -> str:
        command = " ".join(_quoted(word).replace("$", "$$") for word in [*this_program(), "run"])
        variables = (
            f"Environment={_quoted(f'{k}={v}')}" for k, v in variables_for(installation).items()
        )
        return _filled("study-note.service", "ExecStart", "\n".join([command, *variables]))

    def edits(self, installation: Installation | None) -> list[Edit]:
        texts: list[str | None] = [None, None]
        if installation:
            address = str(installation.places.socket).replace("%", "%%")
            texts = [
                _filled("study-note.socket", "ListenStream", address),
                self.definition(installation),
            ]
        folder = Path(xdg.folder("CONFIG"), "systemd/user")
        return [Edit.of_own_file(folder, *unit) for unit in zip(_UNITS, texts, strict=True)]

    def is_running(self) -> bool:
        return succeeds("systemctl", "--user", "show-environment", check=False)

    def is_active(self) -> bool:
        return succeeds("systemctl", "--user", "is-active", _UNITS[1], check=False)

    def start(self, places: Places) -> None:
        self.reload()
        succeeds("systemctl", "--user", "enable", *_UNITS)
        succeeds("systemctl", "--user", "stop", *_UNITS)
        succeeds("systemctl", "--user", "start", *_UNITS)

    def stop(self) -> None:
        succeeds("systemctl", "--user", "disable", "--now", *_UNITS, check=False)

    def reload(self) -> None:
        succeeds("systemctl", "--user", "daemon-reload", check=False)


def _filled(unit: str, key: str, value: str) -> str:
    template = files(__package__).joinpath(unit).read_text(encoding="utf-8")
    return re.sub(f"(?m)^{key}=.*", lambda _: f"{key}={value}", template)


def _quoted(word: str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%").replace("\n", "\\n")
    return escaped if re.fullmatch(r"[\w/.:=-]+", escaped) else f'"{escaped}"'
