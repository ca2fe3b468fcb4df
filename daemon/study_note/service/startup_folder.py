"""The daemon on Windows: a shortcut in the Startup folder, which needs no administrator."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from pathlib import Path

from study_note.config.installation import Installation, this_program
from study_note.config.places import Places
from study_note.service import client, supervisor
from study_note.service.manager import ServiceManager, variables_for
from study_note.system import locks, native, windows_login
from study_note.system.edits import Edit, SetupError
from study_note.system.files import remove
from study_note.text.messages import Message

_DEFINITION, _SHORTCUT = "service.json", "study-note.lnk"
_START_SECONDS, _STOP_SECONDS = 30, 10


class StartupFolder(ServiceManager):
    """The shortcut starts `supervisor`, which reads the definition and keeps the daemon up."""

    name = "Windows Startup"
    how_to_set = "setx {0} $env:{0}"

    def __init__(self) -> None:
        # Like a systemd unit, these have one place whatever `STUDY_NOTE_HOME` is.
        self._definition = Path(native.own_folder("STATE"), _DEFINITION)
        self._lock = supervisor.lock_beside(self._definition)
        self._shortcut = windows_login.startup_folder() / _SHORTCUT

    def definition(self, installation: Installation) -> str:
        service = supervisor.Definition(
            command=[*this_program(), "run"],
            variables=variables_for(installation, usual_path=()) | windows_login.home_variables(),
            log=str(installation.places.log),
        )
        return json.dumps(service._asdict(), indent=2, ensure_ascii=False) + "\n"

    def edits(self, installation: Installation | None) -> list[Edit]:
        text = self.definition(installation) if installation else None
        return [Edit.of_own_file(self._definition.parent, _DEFINITION, text)]

    def runs_this_copy(self) -> bool:
        return supervisor.read(self._definition).command == [*this_program(), "run"]

    def is_running(self) -> bool:
        return self._shortcut.parent.is_dir()

    def is_active(self) -> bool:
        return self._shortcut.exists() and self._is_supervised()

    def bring_up(self, places: Places, *, changed: bool) -> list[Message]:
        said = super().bring_up(places, changed=changed or not self.is_active())
        is_elevated = said[0].code == "service.started" and windows_login.is_administrator()
        return [*said, Message("service.as_administrator")] if is_elevated else said

    def start(self, places: Places) -> None:
        self.stop()
        words = ["-P", "-m", supervisor.__name__, str(self._definition)]
        windows_login.add_shortcut(self._shortcut, words)
        log = places.log
        before = _size_of(log)
        windows_login.start_as_at_login(words)
        _comes_true(lambda: _size_of(log) != before, _START_SECONDS)  # it is ready, or says why not
        if not client.about(places):
            raise SetupError("service.did_not_start", log=log)

    def stop(self) -> None:
        if self._is_supervised() and (pid := locks.pid_in(self._lock)):
            windows_login.end_process(pid)  # the daemon ends with it, and is safe to end so
            if not _comes_true(lambda: not self._is_supervised(), _STOP_SECONDS):
                raise SetupError("service.did_not_stop", pid=pid)
        remove(self._shortcut)

    def _is_supervised(self) -> bool:
        return self._lock.exists() and locks.is_held(self._lock)


def _size_of(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _comes_true(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (is_true := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return is_true
