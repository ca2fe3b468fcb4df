"""Running the daemon at login."""

from __future__ import annotations

from typing import NamedTuple

from study_note.app.admin import setup
from study_note.config.installation import Installation
from study_note.config.places import Places
from study_note.service import client, managers
from study_note.system import native
from study_note.system.edits import SetupError
from study_note.text.messages import Message


class ServiceStatus(NamedTuple):
    manager: str
    has_manager: bool
    installed: bool
    active: bool
    running: bool  # any daemon answers, even one that the service did not start


def install(places: Places) -> list[Message]:
    if not (manager := managers.running_manager()):
        raise SetupError("service.no_manager")
    plan = setup.SetupPlan([], manager, service_edits=manager.edits(Installation(places)))
    return setup.set_up(places, plan, named=False)[0]


def uninstall() -> bool:
    """Stop and remove the service, and return whether it was installed."""
    manager = managers.this_systems_manager()
    edits = [edit for edit in manager.edits(None) if edit.is_needed]
    setup.remove(setup.SetupPlan([], manager, service_edits=edits))
    return bool(edits)


def status(places: Places) -> ServiceStatus:
    manager = managers.this_systems_manager()
    running = bool(client.about(places))  # asked first, since connecting may start the service
    return ServiceStatus(
        manager.name, manager.is_running(), manager.is_installed(), manager.is_active(), running
    )


def definition(places: Places, manager_name: str) -> str:
    """Return what a manager is told to run. With no manager named, it is this system's."""
    manager = managers.manager_named(manager_name or native.SERVICE_MANAGER)
    return manager.definition(Installation(places))
