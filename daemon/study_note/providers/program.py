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
from study_note.values import Answerer, Request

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
        self, settings: HostSettings, environment: Mapping[str, str], answerer: Answerer
    ) -> None:
        self.provider, self.credential = answerer.provider, answerer.credential
        self.model, endpoint = answerer.model, answerer.endpoint
        self._consented = json.loads(endpoint) if endpoint.startswith("{") else {}
        self.environment = {k: v for k, v in environment.items() if k not in _NOT_INHERITED}
        self.program = shutil.which(settings.program or self.command, path=environment.get("PATH"))
        variable = endpoints.HOME_VARIABLES[self.host]
        ambient = self.environment.pop(variable, "")
        if home := self._consented.get("home", self._spelling_of_home(settings.home, ambient)):
            self.environment[variable] = home
        self.home = Path(home or self.default_home).expanduser()
        # A key that only the daemon has would take the request to another account.
        for key in endpoints.KEYS[self.host]:
            if "account" in self._consented and key not in self._consented["account"]:
                self.environment.pop(key, None)

    def _spelling_of_home(self, configured: Path | None, ambient: str) -> str:
        """On macOS the variable's text names a Keychain item, so it is set only if it must be."""
        is_usual = configured in (None, Path(ambient or self.default_home).expanduser())
        return ambient if is_usual else str(configured)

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

    @abstractmethod
    def account_variables(self) -> tuple[str, ...]:
        """The variables that will decide whose account is billed."""

    async def prepare(self) -> None:
        if not self.program:
            raise Unreachable(
                f"The daemon cannot find `{self.command}`. Run study-note setup again, "
                f"or set program under [hosts.{self.host}].",
                f"守护进程找不到 `{self.command}`。请重新运行 study-note setup，"
                f"或在 [hosts.{self.host}] 下设置 program。",
            )
        self._require_same("routing", endpoints.ROUTING[self.host])
        self._require_same("account", (*endpoints.CLOUDS[self.host], *self.account_variables()))
        usage = (await self.remembered(*self.help_words)).output
        if missing := [flag for flag in self.isolation_flags if flag not in usage]:
            raise self.cannot_isolate(missing[0])

    def _require_same(self, part: str, names: tuple[str, ...]) -> None:
        ours = endpoints.checksums(names, self.routing_environment())
        theirs = self._consented.get(part, ours)
        for name in names:
            if ours.get(name) != theirs.get(name):
                raise self.other_endpoint(name)

    def other_endpoint(self, setting: str) -> Unreachable:
        return Unreachable(
            f"This conversation's {setting} is not the daemon's, so its text would go to another "
            f"endpoint or account. Set it in {self.title}'s own settings (and repeat /note on if "
            "it has changed), or set provider and model.",
            f"本对话的 {setting} 与守护进程的不同，文字会被发往别的端点或账户。请把它写进 "
            f"{self.title} 自己的设置（若已更改，再次输入 /note on），或设置 provider 和 model。",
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
        """Run the program to its end, or until it writes a line at which we give up on it."""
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
                    limit=limit,
                )
            except OSError as error:
                raise Unreachable(f"{self.program} does not start: {error.strerror}.") from None
            assert child.stdout
            try:
                output = await self._output(child.stdout, limit)
                code = await child.wait() if child.stdout.at_eof() else 1
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)  # the whole group: launchers fork
                await child.communicate()
            complaints.seek(0)
            return Ended(
                code, *(b.decode(errors="replace") for b in (output, complaints.read(4096)))
            )

    def is_reason_to_stop(self, line: bytes) -> bool:
        return False

    async def _output(self, stream: asyncio.StreamReader, limit: int) -> bytes:
        output = bytearray()
        with suppress(ValueError):  # one line is over the limit
            while len(output) < limit:
                output += (line := await stream.readline())
                if not line or self.is_reason_to_stop(line):
                    return bytes(output)
        raise Rejected(
            f"{self.title} wrote more than max_output_bytes allows. Raise it.",
            f"{self.title} 的输出超过了 max_output_bytes。请调高该设置。",
        )


def envelope_limit(request: Request) -> int:
    """Room for the reply, escaped as JSON, and for the host's own report around it."""
    return 6 * request.max_bytes + (1 << 20)
