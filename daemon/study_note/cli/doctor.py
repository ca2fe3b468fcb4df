"""`study-note doctor`: every check, and a fix for each failure. It changes nothing."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from study_note.cli.note import ask
from study_note.cli.terminal import print_json
from study_note.config import settings as config
from study_note.config.places import Places, shown
from study_note.config.settings import Settings
from study_note.drafting.redaction import Redactor
from study_note.hosts import Hosts
from study_note.hosts.contract import Host
from study_note.service import client
from study_note.service.managers import this_systems_manager
from study_note.system import native
from study_note.system.edits import OPTIONAL_PARTS, Installation
from study_note.text.errors import StudyNoteError, explain
from study_note.vault import index
from study_note.vault.folder import PRIVATE, Vault


class Finding(NamedTuple):
    check: str
    ok: bool
    text: str


def examine(*, as_json: bool) -> int:
    redact = Redactor()
    findings = [f._replace(text=shown(redact(f.text))) for f in _findings(Places())]
    healthy = all(finding.ok for finding in findings)
    if as_json:
        print_json({"ok": healthy, "checks": [finding._asdict() for finding in findings]})
    else:
        print("\n".join(f"{'✓' if ok else '✗'} {check}: {text}" for check, ok, text in findings))
    return 0 if healthy else 1


def _findings(places: Places) -> Iterator[Finding]:
    try:
        settings = config.load(places.config_file)
    except (StudyNoteError, OSError) as error:
        yield Finding("settings", False, str(explain(error)))
        return
    file = places.config_file
    yield Finding("settings", True, str(file) if file.exists() else f"defaults (no {file})")
    hosts = [host for host in Hosts(settings.homes) if host.is_installed()]
    yield Finding("agents", True, ", ".join(host.label for host in hosts) or "none found")
    checks = {
        "daemon": _daemon(places, settings),
        "service": _service(places),
        "vault": _vault(settings),
        **{host.name: _bridge(host, places) for host in hosts},
        "routes": _routes(hosts, settings),
        "recording": _recording(),
    }
    for name, findings in checks.items():
        try:
            yield from findings
        except (StudyNoteError, OSError) as error:
            yield Finding(name, False, str(explain(error)))


def _daemon(places: Places, settings: Settings) -> Iterator[Finding]:
    try:
        client.send(client.request("help"), places)
    except client.NoAnswer:
        fix = "It does not answer. Restart it; `study-note run` shows why it would not start."
        raise StudyNoteError(fix) from None
    daemon = client.about(places) or {}
    if daemon.get("stale"):
        raise StudyNoteError("doctor.old_code")
    if daemon.get("vault") != str(settings.notes_dir):
        raise StudyNoteError("doctor.other_vault", vault=daemon.get("vault"))
    yield Finding("daemon", True, f"running, pid {daemon['pid']}")
    private = native.is_private(places.socket)
    fix = f"Others can connect. Run: chmod 600 {places.socket}"
    yield Finding("socket", private, str(places.socket) if private else fix)


def _service(places: Places) -> Iterator[Finding]:
    manager = this_systems_manager()
    if not manager.is_running():
        yield Finding("service", True, "no service manager; start the daemon with study-note run")
    elif not manager.is_installed():
        yield Finding("service", False, "Not installed. Run: study-note service install")
    elif Installation(places).program[0] not in (manager.edits(None)[-1].before or ""):
        yield Finding("service", False, "It runs another copy. Run: study-note service install")
    elif not manager.is_active():
        yield Finding("service", False, "Not active. Run: study-note service install")
    else:
        yield Finding("service", True, f"active under {manager.name}")


def _vault(settings: Settings) -> Iterator[Finding]:
    vault = Vault(settings.notes_dir)
    private = vault.path(PRIVATE)
    nearest = next(folder for folder in (private, *private.parents) if os.path.lexists(folder))
    for folder in (nearest, vault.root) if vault.root.exists() else (nearest,):
        if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
            raise StudyNoteError("doctor.not_writable", folder=folder)
    index.surroundings(vault.read_bytes(index.PATH, limit=index.MAX_BYTES), vault.root / index.PATH)
    yield Finding("vault", True, str(vault.root))


def _bridge(host: Host, places: Places) -> Iterator[Finding]:
    """Any choice of the optional parts is a healthy one."""
    options = product((True, False), repeat=len(OPTIONAL_PARTS))
    plans = (host.edits(Installation(places, *chosen)) for chosen in options)
    needed = min(([edit for edit in plan if edit.is_needed] for plan in plans), key=len)
    if needed:
        fix = f"{needed[0].path} is missing or outdated. Run: study-note setup {host.name}"
        raise StudyNoteError(fix)
    yield Finding(host.name, True, "set up")


def _routes(hosts: list[Host], settings: Settings) -> Iterator[Finding]:
    """The daemon makes these checks if it runs, since its keys and PATH are the ones that count."""
    names = [host.name for host in hosts]
    if settings.provider and not names:
        names = ["dsh"]  # any host would get this route
    reply = ask(client.request("_routes", " ".join(names)))
    for name in names:
        route = reply["data"].get(name) or {"ok": False, "text": reply["text"]}
        resting = route["text"].startswith("No dsh is connected")  # normal while dsh is closed
        yield Finding(
            f"route for {name}" if hosts else "route", route["ok"] or resting, route["text"]
        )


def _recording() -> Iterator[Finding]:
    status = ask(client.request("status"))["data"]
    for problem in status.get("problems", ()):
        yield Finding("recording", False, problem)
    for conversation in status.get("conversations", ()):
        for problem in conversation["problems"] if conversation["on"] else ():
            yield Finding(conversation["id"], False, problem)
