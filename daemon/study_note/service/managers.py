"""The service managers, by name."""

from __future__ import annotations

from study_note.service.launchd import Launchd
from study_note.service.manager import ServiceManager
from study_note.service.startup_folder import StartupFolder
from study_note.service.systemd import Systemd
from study_note.system import native

_MANAGERS: dict[str, type[ServiceManager]] = {
    manager.name: manager for manager in (Systemd, Launchd, StartupFolder)
}


def manager_named(name: str) -> ServiceManager:
    return _MANAGERS[name]()


def this_systems_manager() -> ServiceManager:
    return manager_named(native.SERVICE_MANAGER)


def running_manager() -> ServiceManager | None:
    manager = this_systems_manager()
    return manager if manager.is_running() else None
