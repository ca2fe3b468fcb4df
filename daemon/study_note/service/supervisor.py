"""Keeping the daemon up on Windows, which starts a program at login but does not watch over it."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from study_note.service.restarts import RestartPauses
from study_note.system import locks, native, windows_login
from study_note.system.files import make_private_folder, read_text

_LOCK_SECONDS = 1.0  # `service status` takes the lock for a moment


class Definition(NamedTuple):
    command: list[str]
    variables: dict[str, str]  # its PATH goes before the one that we inherit
    log: str


def read(path: Path) -> Definition:
    return Definition(**json.loads(read_text(path)))


def lock_beside(definition: Path) -> Path:
    return definition.with_suffix(".lock")


def supervise(definition: Path) -> None:
    """Run the daemon, and again after each failure. If another process does so already, return."""
    windows_login.go_to_the_background()
    with suppress(locks.Locked), locks.holding_with_pid(lock_beside(definition), _LOCK_SECONDS):
        pauses = RestartPauses()
        while True:
            began_at = time.monotonic()
            with suppress(OSError):  # an upgrade may be replacing the program
                if not _run(read(definition)):
                    return
            time.sleep(pauses.after_a_run_of(time.monotonic() - began_at))


def _run(service: Definition) -> int:
    folders = (service.variables.get("PATH"), os.environ.get("PATH"))
    environment = os.environ | service.variables | {"PATH": os.pathsep.join(filter(None, folders))}
    make_private_folder(os.path.dirname(service.log))
    with open(service.log, "ab", opener=native.private_opener) as log:
        daemon = subprocess.Popen(
            service.command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            **native.OWN_PROCESS_GROUP,
        )
    with native.process_group(daemon.pid):
        return daemon.wait()


if __name__ == "__main__":
    supervise(Path(sys.argv[1]))
