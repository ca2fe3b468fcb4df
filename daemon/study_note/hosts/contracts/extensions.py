"""The ability to say where a host keeps its skills and MCP servers, and to change those servers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

from study_note.hosts.running.json_file import Keys
from study_note.system.edits import Edit, SetupError
from study_note.text.errors import StudyNoteError


class SkillRoot(NamedTuple):
    path: Path
    kind: Literal["project", "user", "shared", "custom", "bundled"]  # a bundled one is only read


@dataclass(frozen=True, slots=True)
class Launch:
    """How a server is reached: by a command, or at a URL."""

    command: str = ""
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Server:
    name: str
    path: Path
    keys: Keys  # where `entry` is in the file
    entry: dict[str, Any]
    enabled: bool = True
    of_project: bool = False  # anyone could have put it there, so we never start it


class SettingsFile(Protocol):
    path: Path

    @property
    def edit(self) -> Edit: ...

    def put(self, keys: Keys, value: object) -> None: ...

    def remove(self, keys: Keys) -> None: ...


class Extensions(ABC):
    """Finds a host's skills and servers, and plans edits to the servers without applying them.

    The methods raise `SetupError` for a file that they cannot change safely.
    """

    headers_key: ClassVar[str] = "headers"
    has_loose_skills: ClassVar[bool] = False  # a Markdown file in a root is a skill too

    def __init__(self, home: Path, folder: Path) -> None:
        """Use the host's `home`, and the project that contains the working `folder`."""
        self.home, self.folder = home, folder

    @property
    def project(self) -> Path:
        above = (self.folder, *self.folder.parents)
        return next((folder for folder in above if (folder / ".git").exists()), self.folder)

    @abstractmethod
    def skill_roots(self) -> list[SkillRoot]:
        """List the folders of skills, in the host's order of precedence."""

    @abstractmethod
    def servers(self) -> list[Server]: ...

    @abstractmethod
    def open(self, path: Path) -> SettingsFile: ...

    @abstractmethod
    def add_server(self, name: str, launch: Launch) -> Edit: ...

    def remove_server(self, server: Server) -> Edit:
        file = self.open(server.path)
        file.remove(server.keys)
        return file.edit

    def change_server(self, server: Server, launch: Launch) -> Edit:
        """Plan the edit that gives a server a new launch, touching only the values that differ."""
        file, old = self.open(server.path), self.fields_of(self.launch_of(server))
        new = self.fields_of(launch)
        for key in [*new, *old.keys() - new.keys()]:
            stored = server.entry.get(key)
            if stored and isinstance(new.get(key), dict | list) and isinstance(stored, str):
                raise SetupError("servers.by_hand", path=server.path)
            _set(file, [*server.keys, key], old.get(key), new.get(key))
        return file.edit

    def reload(self, server: Server) -> None:
        raise StudyNoteError("servers.cannot_reload")

    def launch_of(self, server: Server) -> Launch:
        entry = server.entry
        words = entry.get("args") or []
        return Launch(
            command=str(entry.get("command") or ""),
            args=list(map(str, words)) if isinstance(words, list) else [str(words)],
            env=_texts(entry.get("env")),
            url=str(entry.get("url") or ""),
            headers=_texts(entry.get(self.headers_key)),
        )

    def as_started(self, server: Server) -> Launch | None:
        """Return the launch with variables expanded as the host would. None if we cannot."""
        return self.launch_of(server)

    def start_seconds(self, server: Server) -> float | None:
        """Return the host's configured timeout for starting a server, or None if it has none."""
        return None

    def fields_of(self, launch: Launch) -> dict[str, Any]:
        fields = {"command": launch.command, "args": launch.args, "env": launch.env}
        fields |= {"url": launch.url, self.headers_key: launch.headers}
        return {key: value for key, value in fields.items() if value}


def _set(file: SettingsFile, keys: Keys, before: Any, after: Any) -> None:
    """Change the value at `keys`, item by item where possible, so that comments are kept."""
    if isinstance(before, dict):
        after = after or {}
        for name in [*after, *before.keys() - after.keys()]:
            _set(file, [*keys, name], before.get(name), after.get(name))
    elif isinstance(before, list) and len(before) == len(after or []):
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            _set(file, [*keys, index], old, new)
    elif after is None:
        file.remove(keys)
    elif after != before:
        file.put(keys, after)


def _texts(table: object) -> dict[str, str]:
    return {str(k): str(v) for k, v in table.items()} if isinstance(table, Mapping) else {}
