"""Managing the agents' skills and MCP servers. No result of these holds a secret of a server."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from study_note.app.resources import load_settings, open_catalogue
from study_note.companions import from_notes, secrets, servers, skills
from study_note.companions.servers import Health, ServerChange
from study_note.companions.skills import Skill
from study_note.config.places import Places
from study_note.drafting.redaction import Redactor
from study_note.hosts import every_host
from study_note.hosts.contracts.extensions import Extensions, Launch, Server
from study_note.hosts.registry import Hosts
from study_note.system.edits import Edit
from study_note.text.errors import FORESEEN, StudyNoteError, UsageError, explain
from study_note.text.messages import Message
from study_note.vault.page import read_page

__all__ = ["ServerChange"]

MAX_SKILL_BYTES = skills.MAX_BYTES
Facts = dict[str, Any]
Thing = TypeVar("Thing", Skill, Server)


class ExtensionListing(NamedTuple):
    items: list[Facts]
    problems: list[Message]  # one host's broken file does not hide the others'


class Done(NamedTuple):
    message: Message

    @property
    def facts(self) -> Facts:
        return self.message.parameters


def removal_question(thing: Facts) -> Message:
    return Message("manage.remove_question", name=thing["name"], path=thing["path"])


class ExtensionManager:
    """Lists and changes the skills and servers of one host, or with no `host`, of all installed.

    A change is refused if it is unclear which host is meant.
    """

    def __init__(self, places: Places, host: str, folder: Path) -> None:
        self._places, self._settings = places, load_settings(places)
        hosts, able = Hosts(self._settings.homes), every_host(offering="extensions")
        self._known = ", ".join(each.name for each in able)
        chosen = [each for each in able if each.name == host]
        if host and not chosen:
            raise UsageError("manage.which_host", names=self._known)
        chosen = chosen or [each for each in hosts.installed() if each in able]
        self._extensions: dict[str, Extensions] = {
            each.name: each.load("extensions")(hosts.home_of(each), folder) for each in chosen
        }

    def skills(self) -> ExtensionListing:
        return self._listing(lambda host, of: (_of_skill(host, s) for s in skills.skills_of(of)))

    def skill_roots(self) -> ExtensionListing:
        return self._listing(
            lambda host, extensions: (
                {
                    "host": host,
                    "path": str(r.path),
                    "kind": r.kind,
                    "writable": skills.is_writable(r),
                }
                for r in skills.roots_of(extensions)
            )
        )

    def skill(self, name: str) -> Facts:
        host, skill = self._find(name, skills.skills_of)
        text = skills.text_of(skill.path)
        return _of_skill(host, skill) | {"text": text, "body": skills.body_of(text)}

    def plan_skill(self, name: str, description: str, body: str, root: str = "") -> Edit:
        return skills.plan_adding(
            self._extensions[self._only_host()], name, description, body, root
        )

    def plan_skill_from_notes(
        self, topic: str, name: str, description: str, root: str
    ) -> tuple[Edit, int]:
        """Plan a skill from a topic's notes, masked. Also return how many sections did not fit."""
        with open_catalogue(self._places, self._settings) as catalogue:
            catalogue.refresh(thorough=True)
            topic = catalogue.topic_named(topic)
            pages = [read_page(catalogue.vault, path) for path in catalogue.paths(topic)]
        draft = from_notes.draft(topic, list(filter(None, pages)))
        if not draft.body:
            raise StudyNoteError("export.no_note", folder=self._settings.notes_dir / topic)
        body = Redactor(self._settings.secret_patterns)(draft.body)
        edit = self.plan_skill(name or draft.name, description or draft.description, body, root)
        return edit, draft.left_out

    def add_skill(self, planned: Edit) -> Done:
        planned.make()
        return _added(planned.path.parent.name, self._only_host(), planned.path)

    def edit_skill(self, name: str, description: str | None, body: str | None) -> Done:
        host, skill = self._find(name, skills.skills_of)
        skills.plan_changing(skill, description, body).make()
        return _changed(name, host, skill.path)

    def remove_skill(self, name: str) -> Done:
        host, skill = self._find(name, skills.skills_of)
        return _removed(name, host, skills.remove(skill, self._places.removed))

    def servers(self, *, check: bool = False) -> ExtensionListing:
        """List the servers. `check` also starts each, and counts its tools."""
        found: list[tuple[Extensions, Server]] = []

        def of_host(host: str, extensions: Extensions) -> list[Facts]:
            own = extensions.servers()
            found.extend((extensions, server) for server in own)
            return [_of_server(host, extensions, server) for server in own]

        listing = self._listing(of_host)
        healths: list[Health] = asyncio.run(servers.health_of(found)) if check else []
        for item, health in zip(listing.items, healths, strict=False):
            item.update(health._asdict())
        return listing

    def server(self, name: str) -> Facts:
        host, server = self._find_server(name)
        return _of_server(host, self._extensions[host], server)

    def after(self, name: str | None, change: ServerChange) -> Launch:
        """Show how a server, or with None a new one, would be started after a change."""
        old = Launch()
        if name:
            host, server = self._find_server(name)
            old = self._extensions[host].launch_of(server)
        return secrets.hidden(change.applied_to(old))

    def add_server(self, name: str, change: ServerChange) -> Done:
        host = self._only_host()
        (edit := servers.plan_adding(self._extensions[host], name, change)).make()
        return _added(name, host, edit.path)

    def edit_server(self, name: str, change: ServerChange) -> Done:
        host, server = self._find_server(name)
        servers.plan_changing(self._extensions[host], server, change).make()
        return _changed(name, host, server.path)

    def reload_server(self, name: str) -> Done:
        host, server = self._find_server(name)
        self._extensions[host].reload(server)
        return Done(Message("servers.reloaded", name=name, host=host))

    def remove_server(self, name: str) -> Done:
        host, server = self._find_server(name)
        return _removed(
            name, host, servers.remove(self._extensions[host], server, self._places.removed)
        )

    def _listing(self, of_host: Callable[[str, Extensions], Iterable[Facts]]) -> ExtensionListing:
        listing = ExtensionListing([], [])
        for host, extensions in self._extensions.items():
            try:
                listing.items.extend(list(of_host(host, extensions)))
            except FORESEEN as error:
                if len(self._extensions) == 1:
                    raise
                listing.problems.append(explain(error))
        return listing

    def _find_server(self, name: str) -> tuple[str, Server]:
        return self._find(name, lambda extensions: extensions.servers())

    def _find(self, name: str, of: Callable[[Extensions], list[Thing]]) -> tuple[str, Thing]:
        """Find a skill or server by name, with its host. Within a host, the first listed wins."""
        found: dict[str, Thing] = {}
        for host, extensions in self._extensions.items():
            try:
                if named := [thing for thing in of(extensions) if thing.name == name]:
                    found[host] = named[0]
            except FORESEEN as error:
                if len(self._extensions) == 1:
                    raise
                others = Message("manage.which_host", names=", ".join(self._extensions))
                raise StudyNoteError(explain(error) + others) from None
        if not found:
            raise UsageError("manage.not_found", name=name[:70])
        if len({thing.path for thing in found.values()}) > 1:
            raise UsageError("manage.which_host", names=", ".join(found))
        return next(iter(found.items()))

    def _only_host(self) -> str:
        if len(self._extensions) != 1:
            raise UsageError("manage.which_host", names=", ".join(self._extensions) or self._known)
        return next(iter(self._extensions))


def _of_skill(host: str, skill: Skill) -> Facts:
    return {
        "name": skill.name,
        "host": host,
        "description": skill.description,
        "path": str(skill.path),
        "writable": skills.is_writable(skill.root),
    }


def _of_server(host: str, extensions: Extensions, server: Server) -> Facts:
    launch = asdict(secrets.hidden(extensions.launch_of(server)))
    place = {"name": server.name, "host": host, "path": str(server.path)}
    return place | {"enabled": server.enabled, **launch}


def _added(name: str, host: str, path: Path) -> Done:
    return Done(Message("manage.added", name=name, host=host, path=path))


def _changed(name: str, host: str, path: Path) -> Done:
    return Done(Message("manage.changed", name=name, host=host, path=path))


def _removed(name: str, host: str, copy: Path) -> Done:
    return Done(Message("manage.removed", name=name, host=host, copy=copy))
