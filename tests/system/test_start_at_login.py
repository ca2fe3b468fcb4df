"""The service on Windows. systemd's and launchd's are tested with `setup`."""

import json
import os

import pytest

from kit.systems import only_windows
from kit.world import cli, until
from study_note.service import client
from study_note.service.startup_folder import StartupFolder
from study_note.system import locks, windows_login

pytestmark = only_windows


@pytest.fixture
def shortcut(idle):
    (folder := windows_login.startup_folder()).mkdir(parents=True)
    yield folder / "study-note.lnk"
    StartupFolder().stop()


def status():
    facts = json.loads(cli("service", "status", "--json").stdout)
    return [facts[name] for name in ("manager", "installed", "active", "running")]


def test_it_starts_at_once_after_a_crash_and_at_login_and_is_removed_whole(idle, shortcut):
    os.environ["SOME_API_KEY"] = "secret"
    assert cli("service", "install").returncode == 0
    assert status() == ["Windows Startup", True, True, True]
    assert "secret" not in cli("service", "print").stdout
    assert "is running" in cli("service", "install").stdout
    log = idle.places.state / "daemon.log"

    windows_login.end_process(client.about(idle.places)["pid"])
    until(lambda: log.read_text().count("event=ready") == 2)

    own = idle.home / "AppData/Local/study-note"
    windows_login.end_process(locks.pid_in(own / "service.lock"))  # as logging out does
    until(lambda: not idle.is_up())
    assert status() == ["Windows Startup", True, False, False]
    os.startfile(shortcut)  # as logging in does
    until(idle.is_up)
    assert client.about(idle.places)["service"]

    assert cli("service", "uninstall").returncode == 0
    assert status() == ["Windows Startup", False, False, False]
    assert not shortcut.exists() and not (own / "service.json").exists()


def test_a_daemon_that_cannot_start_is_reported_with_its_log(idle, shortcut):
    idle.configure(debounce_ms="soon")
    refused = cli("service", "install")
    assert (refused.returncode, "daemon.log" in refused.stderr) == (1, True)
    assert "debounce_ms" in (idle.places.state / "daemon.log").read_text()
