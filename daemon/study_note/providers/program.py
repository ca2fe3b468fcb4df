"""Requests carried by a host's own program: its login, no tools, no trace, no child left over."""

from __future__ import annotations

import asyncio
import json
import os
import shutil
import signal
import tempfile
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, NamedTuple

from study_note import endpoints
from study_note.files import stamp
from study_note.language import Text
from study_note.providers.contract import Provider, Rejected, Suspended, Unreachable
from study_note.settings import HostSettings
from study_note.values import Request

_QUERY_SECONDS = 30
_QUERY_BYTES = 16 << 20
_NOT_INHERITED = ("NOTIFY_SOCKET", "LISTEN_FDS", "LISTEN_PID", "CLAUDECODE", "CODEX_THREAD_ID")


class Ended(NamedTuple):
    code: int
    output: str
    complaint: str


class HostProgram(Provider):
    host: ClassVar[str]
    title: ClassVar[str]
    command: ClassVar[str]
    default_home: ClassVar[str]
    help_words: ClassVar[Sequence[str]]
    isolation_flags: ClassVar[Sequence[str]]
    _answers: ClassVar[dict[object, Ended]] = {}

    def __init__(
        self,
        settings: HostSettings,
        environment: Mapping[str, str],
        endpoint: str,
        provider: str,
        model: str,
    ) -> None:
        self.provider, self.model = provider, model
        self._consented = json.loads(endpoint) if endpoint.startswith("{") else {}
        self.environment = {k: v for k, v in environment.items() if k not in _NOT_INHERITED}
        self.program = shutil.which(settings.program or self.command, path=environment.get("PATH"))
        variable = endpoints.HOME_VARIABLES[self.host]
        ambient = self.environment.pop(variable, "")
        if home := self._consented.get("home", str(settings.home or ambient)):
            self.environment[variable] = home
        self.home = Path(home or self.default_home).expanduser()

    @property
    def label(self) -> Text:
        if not self.model:
            return Text(
                f"the model that answers, through {self.title}", f"作答的模型（经由 {self.title}）"
            )
        return Text(f"{self.model}, through {self.title}", f"{self.model}（经由 {self.title}）")

    def describe(self, request: Request) -> Mapping[str, object]:
        return {"through": self.host, "provider": self.provider, "model": self.model}

    @abstractmethod
    def routing_environment(self) -> Mapping[str, str]:
        """The variables that will decide where the program sends a request."""

    async def prepare(self) -> None:
        if not self.program:
            raise Unreachable(
                f"The daemon cannot find `{self.command}`. Run study-note setup again, "
                f"or set program under [hosts.{self.host}].",
                f"守护进程找不到 `{self.command}`。请重新运行 study-note setup，"
                f"或在 [hosts.{self.host}] 下设置 program。",
            )
        ours = endpoints.routing(self.host, self.routing_environment())
        theirs = self._consented.get("routing", ours)
        if differing := sorted({name for name, _ in ours.items() ^ theirs.items()}):
            raise self.other_endpoint(differing[0])
        usage = (await self.remembered(*self.help_words)).output
        if missing := [flag for flag in self.isolation_flags if flag not in usage]:
            raise self.cannot_isolate(missing[0])

    def other_endpoint(self, setting: str) -> Unreachable:
        return Unreachable(
            f"This conversation's {setting} is not the daemon's, so its text would go to another "
            f"endpoint. Set it in {self.title}'s own settings, or set provider and model.",
            f"本对话的 {setting} 与守护进程的不同，文字会被发往别的端点。"
            f"请把它写进 {self.title} 自己的设置，或设置 provider 和 model。",
        )

    def cannot_isolate(self, lacking: str) -> Unreachable:
        return Unreachable(
            f"This {self.title} lacks {lacking}, which a request with no tools needs. "
            "Update it or study-note, or set provider and model.",
            f"当前的 {self.title} 不支持 {lacking}，无法发出不带工具的请求。"
            "请升级它或 study-note，或设置 provider 和 model。",
        )

    @property
    def sign_in(self) -> Text:
        return Text(
            f"Sign in to {self.title}, or give the daemon its key, then sync.",
            f"请登录 {self.title}，或把它的密钥提供给守护进程，然后 sync。",
        )

    def signed_out(self) -> Exception:
        return Suspended.saying(Text("Not signed in.", "尚未登录。") + self.sign_in)

    async def query(self, *words: str) -> Ended:
        """Run a command of the host's that asks no model."""
        with tempfile.TemporaryDirectory(prefix="study-note-") as folder:
            try:
                async with asyncio.timeout(_QUERY_SECONDS):
                    return await self.run(words, "", folder, _QUERY_BYTES)
            except TimeoutError:
                raise Unreachable(f"`{self.command} {' '.join(words)}` hangs. Repair it.") from None

    async def remembered(self, *words: str) -> Ended:
        """Like `query`, for an answer that changes only when the program does."""
        key = (self.program, stamp(self.program or ""), words)
        if not (ended := self._answers.get(key) or await self.query(*words)).code:
            self._answers[key] = ended
        return ended

    async def run(self, words: Sequence[str], text: str, folder: str, limit: int) -> Ended:
        assert self.program
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as complaints:
            given.write(text.encode())
            given.seek(0)
            try:
                child = await asyncio.create_subprocess_exec(
                    *(self.program, *words),
                    stdin=given,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=complaints,
                    cwd=folder,
                    env=self.environment,
                    start_new_session=True,
                )
            except OSError as error:
                raise Unreachable(f"{self.program} does not start: {error.strerror}.") from None
            assert child.stdout
            try:
                await child.stdout.readexactly(limit)
                raise Rejected(f"{self.title} wrote more than max_output_bytes allows. Raise it.")
            except asyncio.IncompleteReadError as whole:
                output, code = whole.partial, await child.wait()
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)  # the whole group: launchers fork
                await child.communicate()
            complaints.seek(0)
            return Ended(
                code, *(b.decode(errors="replace") for b in (output, complaints.read(4096)))
            )


def envelope_limit(request: Request) -> int:
    """Room for the reply, escaped as JSON, and for the host's own report around it."""
    return 6 * request.max_bytes + (1 << 20)
