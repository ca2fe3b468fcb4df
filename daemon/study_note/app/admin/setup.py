"""Giving agents the note command, and taking it away again. All is planned before any change."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from study_note.app.admin import companions
from study_note.app.resources import load_settings
from study_note.config.installation import MANAGE, TUTOR, Installation
from study_note.config.places import Places
from study_note.config.settings import Settings, SettingsError
from study_note.hosts import every_host, host_named
from study_note.hosts.contracts.installer import Installer
from study_note.hosts.host import Host
from study_note.hosts.registry import Hosts
from study_note.service import client
from study_note.service.manager import ServiceManager
from study_note.service.managers import running_manager, this_systems_manager
from study_note.system.edits import Edit, SetupError, read
from study_note.text.display import tilde
from study_note.text.errors import explain
from study_note.text.messages import Message

_DECLINED = "declined/{}"  # in the settings folder, by host


@dataclass
class SetupPlan:
    """The edits that `setup` or `uninstall` would make.

    A host that cannot be changed is listed in `problems`, and does not hold up the others.
    """

    hosts: list[Host]
    manager: ServiceManager | None  # None: the service is left alone
    ready: list[Host] = field(default_factory=list)
    host_edits: list[Edit] = field(default_factory=list)
    service_edits: list[Edit] = field(default_factory=list)
    side_effects: list[Message] = field(default_factory=list)
    problems: list[Message] = field(default_factory=list)
    earlier_vault: list[Message] = field(default_factory=list)  # of a tool that we replace
    adoption: Edit | None = None  # makes that vault ours, if the person agrees

    @property
    def needed(self) -> list[Edit]:
        return [edit for edit in (*self.host_edits, *self.service_edits) if edit.is_needed]


def plan_setup(places: Places, names: list[str], wishes: dict[str, bool]) -> SetupPlan:
    """Plan the setup of the named hosts, or with none, of every host found and the service.

    `wishes` says which optional parts are wanted. The others stay as they were chosen before.
    """
    settings = load_settings(places)
    hosts = Hosts(settings.homes)
    chosen = [host_named(name) for name in names] or hosts.installed()
    for host in chosen:
        hosts.live(host.name)  # refuses one that can only be imported
    plan, has_tutor = SetupPlan(chosen, None if names else running_manager()), False
    for host in chosen:
        if not (installer := installer_of(hosts, host)):
            plan.ready.append(host)
            continue
        remembered = (read(places.config / _DECLINED.format(host.name)) or "").split()
        declined = [p for p in optional_parts(host) if not wishes.get(p, p not in remembered)]
        asked_for = companions.chosen_for(places, host.name, wishes)
        installation = Installation(places, frozenset(declined), asked_for)
        if _add_host(plan, places, host, [partial(installer.edits, installation)], declined):
            plan.host_edits.append(companions.remember(places, host.name, asked_for))
            plan.side_effects += [_power_of(name) for name in asked_for if wishes.get(name)]
            plan.side_effects += installer.side_effects(installation)
            has_tutor |= installation.wants(TUTOR)
            _offer_earlier_vault(plan, installer, places, settings)
    plan.side_effects = list(dict.fromkeys(plan.side_effects))
    if has_tutor:
        plan.side_effects.append(Message("setup.tutor_reads_notes"))
    if plan.manager:
        plan.service_edits = plan.manager.edits(Installation(places))
    return plan


def set_up(places: Places, plan: SetupPlan, *, named: bool) -> tuple[list[Message], list[Message]]:
    """Make the changes. Return what became of the service, and what the person should do next."""
    service_changes = any(edit.is_needed for edit in plan.service_edits)
    for edit in plan.needed:
        edit.make()
    steps = [host.first_step for host in plan.ready if host.first_step]
    if plan.manager:
        return plan.manager.bring_up(places, changed=service_changes), steps
    if not (daemon := client.about(places)):
        start = Message("setup.start_daemon")
        steps.insert(0, start if named else Message("setup.no_manager") + start)
    elif daemon["stale"]:
        steps.insert(0, Message("setup.restart_daemon", pid=daemon["pid"]))
    return [], steps


def plan_removal(places: Places, names: list[str]) -> SetupPlan:
    hosts = Hosts()
    with suppress(SettingsError):  # uninstalling must work with broken settings
        hosts = Hosts(load_settings(places).homes)
    chosen = [host_named(name) for name in names] or every_host()
    plan = SetupPlan(chosen, None if names else this_systems_manager())
    for host in chosen:
        installer = installer_of(hosts, host)
        _add_host(plan, places, host, installer.removals() if installer else [], declined=[])
        plan.host_edits.append(companions.remember(places, host.name, {}))
    if plan.manager:
        plan.service_edits = [edit for edit in plan.manager.edits(None) if edit.is_needed]
    return plan


def remove(plan: SetupPlan) -> None:
    manager = plan.manager if plan.service_edits else None
    if manager:
        manager.stop()
    for edit in plan.needed:
        edit.make()
    if manager:
        manager.reload()


def installer_of(hosts: Hosts, host: Host) -> Installer | None:
    return host.load("installer")(hosts.home_of(host)) if host.offers("installer") else None


def hosts_flags() -> dict[str, str]:
    """Return the flags that the hosts add to `setup`, each with its help."""
    flags = {part: text for host in every_host() for part, text in host.optional_parts.items()}
    for host in every_host(offering="companion"):
        flags[host.name] = f"Give agents {host.label}'s tools. A yes is remembered."
    return flags


def optional_parts(host: Host) -> list[str]:
    return [*host.optional_parts, TUTOR]


def _power_of(tools: str) -> Message:
    if tools == MANAGE:
        return Message("setup.manage_can")
    return Message("setup.companion_can", label=host_named(tools).label)


def _add_host(
    plan: SetupPlan,
    places: Places,
    host: Host,
    steps: list[Callable[[], list[Edit]]],
    declined: list[str],
) -> bool:
    problems = []
    for step in steps:
        try:
            plan.host_edits += step()
        except (SetupError, OSError) as error:
            problems.append(Message("labelled", label=host.label, text=explain(error)))
    plan.problems += problems
    if not problems:
        memo = "".join(f"{part}\n" for part in declined) or None
        plan.host_edits.append(Edit.of_own_file(places.config, _DECLINED.format(host.name), memo))
        plan.ready.append(host)
    return not problems


def _offer_earlier_vault(
    plan: SetupPlan, installer: Installer, places: Places, settings: Settings
) -> None:
    vault = installer.earlier_vault()
    if not vault or vault == settings.notes_dir:
        return
    plan.earlier_vault.append(Message("setup.earlier_vault", vault=vault))
    if "notes_dir" in settings.model_fields_set or settings.notes_dir.exists():
        plan.earlier_vault.append(Message("setup.set_notes_dir", file=places.config_file))
        return
    before = read(places.config_file)
    line = f"notes_dir = {json.dumps(tilde(str(vault)), ensure_ascii=False)}\n"
    plan.adoption = Edit(places.config_file, before, line + (before or "").removeprefix("\ufeff"))
