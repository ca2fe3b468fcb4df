"""Every check, and a fix for each failure. It changes nothing, and makes no paid request."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any

from study_note.app.admin import companions
from study_note.app.admin.health import Finding
from study_note.app.admin.setup import installer_of, optional_parts
from study_note.app.phone import way_in
from study_note.app.resources import load_settings
from study_note.catalogue.search.encoder import Encoder
from study_note.config.installation import Installation
from study_note.config.places import Places
from study_note.config.settings import Settings
from study_note.drafting.redaction import Redactor
from study_note.hosts import every_host
from study_note.hosts.contracts.companion import Call
from study_note.hosts.host import Host
from study_note.hosts.registry import Hosts
from study_note.service import client
from study_note.service.managers import this_systems_manager
from study_note.state.consent import Consent
from study_note.system import native
from study_note.text.errors import FORESEEN, StudyNoteError, explain
from study_note.text.messages import Message
from study_note.vault.disk import index
from study_note.vault.disk.folder import PRIVATE, Vault

# How a front gets a command answered: by the daemon, or without one in this process.
Deliver = Callable[[str, str, Places], dict[str, Any]]


def examine(places: Places, deliver: Deliver) -> list[Finding]:
    """Run every check. People paste the result into bug reports, so secrets are masked in it."""
    mask = Redactor()
    return [
        finding._replace(message=finding.message.with_texts(lambda _, text: mask(text)))
        for finding in _findings(places, deliver)
    ]


def _findings(places: Places, deliver: Deliver) -> Iterator[Finding]:
    try:
        settings = load_settings(places)
    except FORESEEN as error:
        yield Finding("settings", False, explain(error))
        return
    file = places.config_file
    yield Finding(
        "settings", True, _fact(file) if file.exists() else Message("doctor.defaults", file=file)
    )
    hosts = Hosts(settings.homes)
    installed = hosts.installed()
    labels = ", ".join(host.label for host in installed)
    yield Finding("agents", True, _fact(labels) if labels else Message("setup.none_found"))
    consent = Consent(places.consent)
    recorded = consent.hosts_with_consent()
    in_use = [host for host in installed if host.name in recorded or _is_set_up(hosts, host)]
    # With no login of its own, a host needs a provider only once the person records in it.
    routed = [
        host.name
        for host in in_use
        if host.offers("login") or host.name in recorded or settings.provider
    ]
    needs_daemon = bool(in_use or recorded or consent.rules.all())
    checks = {
        "daemon": _daemon(places, settings, is_needed=needs_daemon),
        "service": _service(places, is_needed=needs_daemon),
        "vault": _vault(settings),
        "phone": way_in.findings(settings),
        "embedding_model": _embedding_model(places, settings),
        **{h.name: _bridge(hosts, h, places) if h in in_use else _unused(h) for h in installed},
        **{
            f"{h.name} tools": _tools(places, h, installed)
            for h in every_host(offering="companion")
        },
        "recording": _recording(places, routed, deliver),
    }
    for name, findings in checks.items():
        try:
            yield from findings
        except FORESEEN as error:
            yield Finding(name, False, explain(error))


def _embedding_model(places: Places, settings: Settings) -> Iterator[Finding]:
    if name := settings.embedding_model:
        Encoder(places.model(name))
        yield Finding("embedding_model", True, _fact(name))


def _is_set_up(hosts: Hosts, host: Host) -> bool:
    """Whether any of our parts is in a host. One whose settings cannot be read may have some."""
    installer = installer_of(hosts, host)
    try:
        return bool(installer and any(edit.is_needed for edit in installer.edits(None)))
    except FORESEEN:
        return True


def _unused(host: Host) -> Iterator[Finding]:
    if host.offers("installer"):
        yield Finding(host.name, True, Message("doctor.not_set_up", host=host.name))
    else:
        yield Finding(host.name, True, Message("doctor.not_used"))


def _daemon(places: Places, settings: Settings, *, is_needed: bool) -> Iterator[Finding]:
    try:
        client.send(client.request("help"), places)
    except client.NoDaemon:
        if is_needed:
            raise
        yield Finding("daemon", True, Message("doctor.no_daemon_needed"))
        return
    except client.NoAnswer:
        raise StudyNoteError("doctor.no_answer") from None
    daemon = client.about(places) or {}
    if daemon.get("stale"):
        raise StudyNoteError("doctor.old_code")
    if daemon.get("vault") != str(settings.notes_dir):
        raise StudyNoteError("doctor.other_vault", vault=daemon.get("vault"))
    yield Finding("daemon", True, Message("doctor.running", pid=daemon["pid"]))
    if native.is_private(places.socket):
        yield Finding("socket", True, _fact(places.socket))
    else:
        yield Finding("socket", False, Message("doctor.open_socket", socket=places.socket))


def _service(places: Places, *, is_needed: bool) -> Iterator[Finding]:
    manager = this_systems_manager()
    if not manager.is_running():
        yield Finding("service", True, Message("doctor.no_manager"))
    elif not manager.is_installed():
        # The person may run the daemon without the service.
        if is_needed and not client.about(places):
            raise StudyNoteError("doctor.service_not_installed")
        yield Finding("service", True, Message("doctor.no_service"))
    elif not manager.runs_this_copy():
        raise StudyNoteError("doctor.service_runs_other_copy")
    elif not manager.is_active():
        raise StudyNoteError("doctor.service_not_active")
    else:
        yield Finding("service", True, Message("doctor.service_active", manager=manager.name))


def _vault(settings: Settings) -> Iterator[Finding]:
    vault = Vault(settings.notes_dir)
    private = vault.path(PRIVATE)
    nearest = next(folder for folder in (private, *private.parents) if os.path.lexists(folder))
    for folder in (nearest, vault.root) if vault.root.exists() else (nearest,):
        if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
            raise StudyNoteError("doctor.not_writable", folder=folder)
    readme = index.path_in(vault)
    index.surroundings(vault.read_utf8(readme, limit=index.MAX_BYTES), vault.root / readme)
    yield Finding("vault", True, _fact(vault.root))


def _bridge(hosts: Hosts, host: Host, places: Places) -> Iterator[Finding]:
    """Check that our parts in a host are up to date, for any choice of the optional ones."""
    if installer := installer_of(hosts, host):
        parts = optional_parts(host)
        choices = [some for size in range(len(parts) + 1) for some in combinations(parts, size)]
        asked_for = companions.chosen_for(places, host.name)
        plans = (installer.edits(Installation(places, frozenset(s), asked_for)) for s in choices)
        needed = min(([edit for edit in plan if edit.is_needed] for plan in plans), key=len)
        if needed:
            raise StudyNoteError("doctor.outdated", path=needed[0].path, host=host.name)
    yield Finding(host.name, True, Message("doctor.set_up"))


def _tools(places: Places, companion: Host, agents: list[Host]) -> Iterator[Finding]:
    """Check a companion's tools with their server's variables, if any agent has them."""
    chosen = (companions.chosen_for(places, agent.name) for agent in agents)
    if settings := [each[companion.name] for each in chosen if companion.name in each]:
        found = companions.of(places, companion.name, Call(), settings[0]).check()
        yield Finding(f"{companion.name} tools", True, found)


def _recording(places: Places, hosts: list[str], deliver: Deliver) -> Iterator[Finding]:
    reply = deliver("_health", " ".join(hosts), places)
    if reply["data"].get("error") == "usage":
        raise StudyNoteError("doctor.old_code")
    if not reply["ok"]:
        yield Finding("recording", False, _fact(reply["text"]))
    for check, ok, message in reply["data"].get("findings", ()):
        yield Finding(check, ok, Message.from_json(message))


def _fact(value: object) -> Message:
    return Message("verbatim", en=value, zh=value)
