"""One host's MCP servers: what may be added or changed, and whether each starts."""

from __future__ import annotations

import asyncio
import errno
import os
import re
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TextIO

from study_note.companions import secrets
from study_note.companions.copies import keep_copy
from study_note.hosts.contracts.extensions import Extensions, Launch, Server
from study_note.hosts.contracts.installer import server_names
from study_note.system import native
from study_note.system.edits import Edit
from study_note.text.errors import StudyNoteError, UsageError
from study_note.text.messages import Message

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}")  # what every host takes
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
_START_SECONDS = 30
_WANTS_A_LOGIN = {401, 403}
_SIDE_BY_SIDE = 4


@dataclass(frozen=True, slots=True)
class ServerChange:
    """An edit of a server. An omitted field is kept, and None removes a variable or header."""

    command: str | None = None
    args: list[str] | None = None
    url: str | None = None
    env: Mapping[str, str | None] = field(default_factory=dict)
    headers: Mapping[str, str | None] = field(default_factory=dict)

    def applied_to(self, old: Launch) -> Launch:
        new = Launch(
            command=self.command or old.command,
            args=old.args if self.args is None else self.args,
            env={k: v for k, v in {**old.env, **self.env}.items() if v is not None},
            url=self.url or old.url,
            headers={k: v for k, v in {**old.headers, **self.headers}.items() if v is not None},
        )
        self._check(new)
        return secrets.restored(new, old)

    def _check(self, new: Launch) -> None:
        is_a_program, is_remote = new.command or new.args or new.env, new.url or new.headers
        if not (new.command or new.url) or (is_a_program and is_remote):
            raise UsageError("servers.command_or_url")
        if self.url and not re.match(r"https?://\S+$", self.url):
            raise UsageError("servers.bad_url")
        if not all(map(_VARIABLE.fullmatch, [*self.env, *self.headers])):
            raise UsageError("servers.bad_pair")  # not quoted, since it may be a secret
        texts = [new.command, *new.args, *new.env.values(), *new.headers.values()]
        if any("\0" in text or text.encode(errors="ignore").decode() != text for text in texts):
            raise UsageError("servers.not_text")


class Health(NamedTuple):
    starts: bool | None  # None: it was not tried, or only the agent can tell
    tools: int | None = None
    problem: Message | None = None


def plan_adding(extensions: Extensions, name: str, change: ServerChange) -> Edit:
    if not _NAME.fullmatch(name):
        raise UsageError("servers.bad_name", name=name[:60])
    _refuse_our_own(name)
    if any(server.name == name for server in extensions.servers()):
        raise UsageError("servers.exists", name=name)
    return extensions.add_server(name, change.applied_to(Launch()))


def plan_changing(extensions: Extensions, server: Server, change: ServerChange) -> Edit:
    _refuse_our_own(server.name)
    if change == ServerChange():
        raise UsageError("manage.no_change")
    old = extensions.launch_of(server)
    unset = {name for name, value in {**change.env, **change.headers}.items() if value is None}
    if unknown := unset - {*old.env, *old.headers}:
        raise UsageError("servers.nothing_to_unset", names=", ".join(sorted(unknown)))
    return extensions.change_server(server, change.applied_to(old))


def remove(extensions: Extensions, server: Server, copies: Path) -> Path:
    """Remove a server, and return the path of a backup of its settings file."""
    _refuse_our_own(server.name)
    edit = extensions.remove_server(server)
    copy = keep_copy(server.path, copies, follow_link=True)
    edit.make()
    return copy


async def health_of(servers: list[tuple[Extensions, Server]]) -> list[Health]:
    slots = asyncio.Semaphore(_SIDE_BY_SIDE)

    async def one(extensions: Extensions, server: Server) -> Health:
        launch = extensions.as_started(server)
        if not launch or not server.enabled or server.of_project:
            return Health(None, problem=Message("servers.not_tried"))
        async with slots:
            seconds = extensions.start_seconds(server) or _START_SECONDS
            return await _health(launch, server.entry.get("cwd") or None, seconds, nowhere)

    with open(os.devnull, "w") as nowhere:
        return await asyncio.gather(*(one(*pair) for pair in servers))


async def _health(launch: Launch, folder: str | None, seconds: float, complaints: TextIO) -> Health:
    statuses = set[int]()
    try:
        async with asyncio.timeout(seconds) as deadline:
            return Health(True, await _count_tools(launch, folder, complaints, statuses))
    except StudyNoteError:  # a batch file
        return Health(None, problem=Message("servers.not_tried"))
    except Exception as error:  # its message is not shown, since it may hold a secret
        if statuses & _WANTS_A_LOGIN:  # only the agent has the login
            return Health(None, problem=Message("servers.wants_login"))
        if deadline.expired():
            return Health(None, problem=Message("servers.silent", seconds=format(seconds, "g")))
        if isinstance(error, OSError):
            return Health(False, problem=Message("servers.cannot_run", cause=error.strerror))
        return Health(False, problem=Message("servers.no_answer"))


async def _count_tools(
    launch: Launch, folder: str | None, complaints: TextIO, statuses: set[int]
) -> int:
    """Connect to a server and count its tools.

    Each response's HTTP status is added to `statuses`, because the MCP client hides it.
    """
    import httpx2
    from mcp.client.streamable_http import streamable_http_client

    from mcp import Client, StdioServerParameters, stdio_client

    async def note(response: httpx2.Response) -> None:
        statuses.add(response.status_code)

    async with AsyncExitStack() as stack:
        if launch.url:
            hooks = {"response": [note]}
            http = httpx2.AsyncClient(headers=launch.headers, timeout=None, event_hooks=hooks)
            await stack.enter_async_context(http)
            transport = streamable_http_client(launch.url, http_client=http)
        else:
            command, *words = [*_command_for(launch, folder), *launch.args]
            program = StdioServerParameters(command=command, args=words, env=launch.env, cwd=folder)
            transport = stdio_client(program, complaints)
        client = await stack.enter_async_context(Client(transport))
        page = await client.list_tools()
        number = len(page.tools)
        while page.next_cursor:
            page = await client.list_tools(cursor=page.next_cursor)
            number += len(page.tools)
        return number


def _command_for(launch: Launch, folder: str | None) -> list[str]:
    """Find a server's program. The MCP client would hand its arguments to a batch file."""
    search_path = launch.env.get("PATH")
    if os.path.dirname(name := launch.command):
        name = str(Path(folder or "", name).absolute())
    if found := native.find_program(name, search_path):
        return native.command_for(found, search_path)
    cause = errno.EACCES if os.path.isabs(name) and os.path.exists(name) else errno.ENOENT
    raise OSError(cause, os.strerror(cause))


def _refuse_our_own(name: str) -> None:
    if name in server_names():
        raise UsageError("manage.our_own", name=name)
