"""Requests carried by a host's own program: its login, no tools, no trace, no child left over."""

from __future__ import annotations

import asyncio
import json
import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, NamedTuple

from study_note.domain.provider import Rejected, Suspended, Unreachable
from study_note.domain.values import Request
from study_note.hosts.login import Login
from study_note.hosts.variables import RouteVariables, checksums
from study_note.system import native
from study_note.text.messages import Message

_QUERY_SECONDS = 30
_QUERY_BYTES = 16 << 20
_OF_THE_SERVICE = ("NOTIFY_SOCKET", "LISTEN_FDS", "LISTEN_PID")


class Ended(NamedTuple):
    code: int
    output: str
    complaint: str


class ProgramLogin(Login):
    variables: ClassVar[RouteVariables]
    not_inherited: ClassVar[Sequence[str]]  # these would tell the program that it runs in itself
    help_words: ClassVar[Sequence[str]]
    isolation_flags: ClassVar[Sequence[str]]
    _answers: ClassVar[dict[object, Ended]] = {}

    def set_up(self) -> None:
        self.provider, self.credential = self.answerer.provider, self.answerer.credential
        self.model, endpoint = self.answerer.model, self.answerer.endpoint
        self._consented = json.loads(endpoint) if endpoint.startswith("{") else {}
        program = self.settings.program or self.host.program
        self.program = shutil.which(program, path=self.environment.get("PATH"))

        unwanted = [*_OF_THE_SERVICE, *self.not_inherited]
        if "account" in self._consented:
            # A key that only the daemon has would take the request to another account.
            unwanted += [
                key for key in self.variables.keys if key not in self._consented["account"]
            ]
        for variable in unwanted:
            self.environment.pop(variable, None)

        ambient = self.environment.pop(self.host.home_variable, "")
        if home := self._consented.get("home", self._spelling_of_home(self.settings.home, ambient)):
            self.environment[self.host.home_variable] = home
        self.home = Path(home or self.host.default_home).expanduser()

    def _spelling_of_home(self, configured: Path | None, ambient: str) -> str:
        """On macOS the variable's text names a Keychain item, so it is set only if it must be."""
        is_usual = configured in (None, Path(ambient or self.host.default_home).expanduser())
        return ambient if is_usual else str(configured)

    def describe(self, request: Request) -> Mapping[str, object]:
        return {"through": self.host.name, "provider": self.provider, "model": self.model}

    @abstractmethod
    def routing_environment(self) -> Mapping[str, str]:
        """The variables that will decide where the program sends a request."""

    @abstractmethod
    def account_variables(self) -> Sequence[str]:
        """The variables that will decide whose account is billed."""

    async def prepare(self) -> None:
        if not self.program:
            raise Unreachable("program.not_found", command=self.host.program, host=self.host.name)
        self._require_same("routing", self.variables.routing)
        self._require_same("account", (*self.variables.clouds, *self.account_variables()))
        usage = (await self.remembered(*self.help_words)).output
        if missing := [flag for flag in self.isolation_flags if flag not in usage]:
            raise self.cannot_isolate(missing[0])

    def _require_same(self, part: str, names: Sequence[str]) -> None:
        ours = checksums(names, self.routing_environment())
        theirs = self._consented.get(part, ours)
        for name in names:
            if ours.get(name) != theirs.get(name):
                raise self.other_endpoint(name)

    def other_endpoint(self, setting: str) -> Unreachable:
        return Unreachable("program.other_endpoint", setting=setting, title=self.title)

    def cannot_isolate(self, lacking: str) -> Unreachable:
        return Unreachable("program.cannot_isolate", title=self.title, lacking=lacking)

    @property
    def sign_in(self) -> Message:
        return Message("program.sign_in", title=self.title)

    def signed_out(self) -> Exception:
        return Suspended(Message("program.signed_out") + self.sign_in)

    async def query(self, *words: str) -> Ended:
        """Run a command of the host's that asks no model."""
        with tempfile.TemporaryDirectory(prefix="study-note-") as folder:
            try:
                async with asyncio.timeout(_QUERY_SECONDS):
                    return await self.run(words, "", folder, _QUERY_BYTES)
            except TimeoutError:
                raise Unreachable(
                    "program.hangs", command=self.host.program, words=" ".join(words)
                ) from None

    async def remembered(self, *words: str) -> Ended:
        """Like `query`, for an answer that changes only when the program does."""
        key = (self.program, native.stamp(self.program or ""), words)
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
                    limit=limit,
                    **native.OWN_PROCESS_GROUP,
                )
            except OSError as error:
                raise Unreachable(
                    "program.does_not_start", program=self.program, strerror=error.strerror
                ) from None
            assert child.stdout
            try:
                output = await self._output(child.stdout, limit)
                code = await child.wait() if child.stdout.at_eof() else 1
            finally:
                native.end_process_group(child.pid)  # launchers fork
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
        raise Rejected("program.too_much_output", title=self.title)


def envelope_limit(request: Request) -> int:
    """Allow room for the reply, escaped as JSON, and for the host's own report around it."""
    return 6 * request.max_bytes + (1 << 20)
