"""`study-note setup` and `uninstall`: gather the edits, show them, ask once, make them."""

from __future__ import annotations

import difflib
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial

from study_note.cli.terminal import agrees, require_agreement
from study_note.config import settings as config
from study_note.config.places import Places, tilde
from study_note.config.settings import Settings
from study_note.hosts import Hosts
from study_note.hosts.contract import Host
from study_note.hosts.dsh.install import plugin_vault
from study_note.service import client
from study_note.service.managers import running_manager, this_systems_manager
from study_note.system.edits import OPTIONAL_PARTS, Edit, Installation, SetupError, read
from study_note.text.errors import explain

_DECLINED = "declined/{}"  # in the settings folder, by host
_TUTOR = (
    "The tutor (an MCP server and a skill) lets the agent read your notes, and so send them to its "
    "model.\nTo go without it, pass --no-tutor."
)


def install(names: list[str], said: dict[str, bool], *, yes: bool, dry_run: bool) -> int:
    """With hosts named, only they are touched. Otherwise every host found, and the service."""
    places = Places()
    settings = config.load(places.config_file)
    hosts, manager = Hosts(settings.homes), None if names else running_manager()
    chosen = [hosts[name] for name in names] or [host for host in hosts if host.is_installed()]
    print(f"Agents: {', '.join(host.label for host in chosen) or 'none found'}")
    installations = {host: _kit_for(host, places, said) for host in chosen}
    edits, ready = _plan(places, installations)
    if names and not ready:
        return 1
    if hosts["dsh"] in ready:
        edits += _keep_plugin_vault(hosts["dsh"], places, settings, yes=yes or dry_run)
    units = manager.edits(Installation(places)) if manager else []
    remarks = [remark for host in ready for remark in host.remarks(installations[host])]
    if any(host.has_tutor and installations[host].tutor for host in ready):
        remarks.append(_TUTOR)
    if _make(edits + units, remarks, yes=yes, dry_run=dry_run):
        steps = [host.first_step for host in ready]
        if manager:
            print(manager.bring_up(places, changed=any(edit.is_needed for edit in units)))
        elif not (daemon := client.about(places)):
            reason = "" if names else "No service manager was found. "
            steps.insert(0, f"{reason}Start the daemon, and leave it running: study-note run")
        elif daemon["stale"]:
            steps.insert(0, f"Restart the daemon (pid {daemon['pid']}): it runs older code.")
        print("\n  ".join(["\nNext:", *steps, "To check it all: study-note doctor"]))
    return 0 if ready == chosen else 1


def uninstall(names: list[str], *, yes: bool, dry_run: bool) -> int:
    homes = None
    with suppress(config.SettingsError):  # broken settings must not trap anyone
        homes = config.load(Places().config_file).homes
    hosts, manager = Hosts(homes), this_systems_manager()
    chosen = [hosts[name] for name in names] or list(hosts)
    edits, ready = _plan(Places(), dict.fromkeys(chosen))
    units = [] if names else [edit for edit in manager.edits(None) if edit.is_needed]
    if _make(edits + units, [], yes=yes, dry_run=dry_run, first=manager.stop if units else None):
        if units:
            manager.reload()
        print("Your notes, settings and state were kept.")
    return 0 if ready == chosen else 1


def _kit_for(host: Host, places: Places, said: dict[str, bool]) -> Installation:
    """An upgrade must not bring back what was declined."""
    declined = (read(places.config / _DECLINED.format(host.name)) or "").split()
    return Installation(
        places, **{part: said.get(part, part not in declined) for part in OPTIONAL_PARTS}
    )


def _plan(
    places: Places, installations: Mapping[Host, Installation | None]
) -> tuple[list[Edit], list[Host]]:
    """A host that cannot be changed is reported, and does not hold up the others."""
    edits, ready = [], []
    for host, installation in installations.items():
        declined = "".join(
            f"{part}\n"
            for part in OPTIONAL_PARTS
            if installation and not getattr(installation, part)
        )
        has_failed = False
        for part in [partial(host.edits, installation)] if installation else host.removals():
            try:
                edits += part()
            except (SetupError, OSError) as error:
                print(f"{host.label}: {explain(error)!s}", file=sys.stderr)
                has_failed = True
        if not has_failed:
            memo = _DECLINED.format(host.name)
            edits.append(Edit.of_own_file(places.config, memo, declined or None))
            ready.append(host)
    return edits, ready


def _keep_plugin_vault(dsh: Host, places: Places, settings: Settings, *, yes: bool) -> list[Edit]:
    vault = plugin_vault(dsh.home)
    if not vault or vault == settings.notes_dir:
        return []
    print(tilde(f"The dsh-study-note plugin kept its notes in {vault}."))
    if "notes_dir" in settings.model_fields_set or settings.notes_dir.exists():
        print(tilde(f"To keep using them, set notes_dir to that in {places.config_file}."))
        return []
    if not agrees("Keep using that folder?", yes=yes):
        return []
    before = read(places.config_file)
    line = f"notes_dir = {json.dumps(tilde(str(vault)), ensure_ascii=False)}\n"
    return [Edit(places.config_file, before, line + (before or "").removeprefix("\ufeff"))]


def _make(
    edits: list[Edit],
    remarks: list[str],
    *,
    yes: bool,
    dry_run: bool,
    first: Callable[[], None] | None = None,
) -> bool:
    """Return whether everything is now as planned."""
    needed = [edit for edit in edits if edit.is_needed]
    shown = [line for edit in needed for line in _shown(edit)]
    print("\n".join([*shown, *remarks]) if needed else "Nothing to change.")
    if dry_run:
        return False
    if needed:
        require_agreement("Make these changes?", yes=yes)
    if first:
        first()
    for edit in needed:
        edit.make()
    return True


def _shown(edit: Edit) -> Iterator[str]:
    verb = "Create" if edit.before is None else "Remove" if edit.after is None else "Change"
    yield tilde(f"{verb} {edit.path}")
    if not edit.within:
        # No context lines: a host's settings may hold a key.
        old, new = (edit.before or "").splitlines(), (edit.after or "").splitlines()
        changes = list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:]
        yield from (f"    {line[0]} {line[1:]}" for line in changes if line[0] != "@")
