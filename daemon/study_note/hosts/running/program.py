"""Requests carried by a host's own program: its login, no tools, no trace, no child left over."""

from __future__ import annotations

import asyncio
import io
import json
import re
import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from study_note.domain.provider import (
    Rejected,
    Suspended,
    Transient,
    Unreachable,
    failure_for,
    is_about_certificate,
    is_about_quota,
    untrusted,
)
from study_note.domain.values import Request
from study_note.hosts.contracts.login import Login
from study_note.hosts.contracts.source import REQUEST_FOLDER
from study_note.hosts.running.variables import RouteVariables, checksums, checksums_or_zero
from study_note.system import file_stamps, native
from study_note.system.files import read_text
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message

_QUERY_SECONDS = 30
_BEFORE_A_RETRY = 1.2  # seconds to wait for the program to exit once it warns of a retry
_QUERY_BYTES = 16 << 20
_OF_THE_SERVICE = ("NOTIFY_SOCKET", "LISTEN_FDS", "LISTEN_PID")
_NO_CONNECTION = re.compile(
    "connection ?refused|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH|FailedToOpenSocket"
    "|can.t reach the API|UND_ERR_CONNECT_TIMEOUT|connect ETIMEDOUT",
    re.I,
)


class ProcessResult(NamedTuple):
    code: int
    output: str
    complaint: str


class ProgramLogin(Login):
    variables: ClassVar[RouteVariables]
    not_inherited: ClassVar[Sequence[str]] = ()  # variables that mark a run as nested in the host
    help_words: ClassVar[Sequence[str]]
    isolation_flags: ClassVar[Sequence[str]]
    complains_in_output: ClassVar[bool] = False  # its stderr is read together with its stdout
    has_many_providers: ClassVar[bool] = False  # so `--model` may be `PROVIDER/MODEL`
    _answers: ClassVar[dict[object, ProcessResult]] = {}

    def set_up(self) -> None:
        self.provider, self.credential = self.answerer.provider, self.answerer.credential
        self.model, endpoint = self.answerer.model, self.answerer.endpoint
        if self.has_many_providers and not self.provider and "/" in self.model:
            self.provider, self.model = self.model.split("/", 1)
        self.consented = json.loads(endpoint) if endpoint.startswith("{") else {}
        program = self.settings.program or self.host.program
        self.program = native.find_program(program, self.environment.get("PATH"))

        unwanted = [*_OF_THE_SERVICE, *self.not_inherited]
        if "account" in self.consented:
            # A key that only the daemon has would take the request to another account.
            unwanted += [key for key in self.variables.keys if key not in self.consented["account"]]
        for variable in unwanted:
            self.environment.pop(variable, None)

        ambient = self.environment.pop(self.host.home_variable, "")
        if home := self.consented.get("home", self._spelling_of_home(self.settings.home, ambient)):
            self.environment[self.host.home_variable] = home
        self.home = Path(self.host.home_for(home))

    def _spelling_of_home(self, configured: Path | None, ambient: str) -> str:
        """Return the value for the host's home variable, keeping the current one if it fits.

        On macOS the exact text names a Keychain item, so a needless change would lose the login.
        """
        if configured is None or configured == Path(self.host.home_for(ambient)):
            return ambient
        return str(configured.parent if self.host.home_below else configured)

    def describe(self, request: Request) -> Mapping[str, object]:
        return {"through": self.host.name, "provider": self.provider, "model": self.model}

    def routing_environment(self) -> Mapping[str, str]:
        """The variables that will decide where the program sends a request."""
        return self.environment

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
        theirs = self.consented.get(part, ours)
        for name in names:
            if ours.get(name) != theirs.get(name):
                raise self.other_endpoint(name)

    def require_same_settings(self, values: Mapping[str, str]) -> None:
        """Compare our values with those that `more_settings` noted with the consent."""
        noted = self.consented.get("settings", {})
        for name, ours in checksums_or_zero(values).items():
            if noted.get(name, ours) != ours:
                raise self.other_endpoint(name)

    def refuse_subscription(self, vendor: str) -> None:
        """Raise for a subscription login, unless the person chose `provider = "host"`.

        Some vendors bill such a login by the token in other programs, or forbid its use there.
        """
        if not self.may_use_subscription:
            raise self.on_subscription(vendor)

    @property
    def may_use_subscription(self) -> bool:
        return self.settings.provider == "host"  # the person named this very login

    def on_subscription(self, vendor: str) -> Unreachable:
        if vendor == "google":
            return Unreachable("program.google_login", title=self.title, host=self.host.name)
        return Unreachable("program.anthropic_plan", title=self.title, host=self.host.name)

    @property
    def consented_urls(self) -> Mapping[str, int] | None:
        """The checksum of each provider's base URL when consent was given, if that is known."""
        return self.consented.get("urls")

    def other_endpoint(self, setting: str) -> Unreachable:
        return Unreachable("program.other_endpoint", setting=setting, title=self.title)

    def cannot_isolate(self, lacking: str) -> Unreachable:
        return Unreachable("program.cannot_isolate", title=self.title, lacking=lacking)

    @property
    def sign_in(self) -> Message:
        return Message("program.sign_in", title=self.title)

    def signed_out(self) -> Exception:
        return Suspended(Message("program.signed_out") + self.sign_in)

    def unreachable(self) -> Exception:
        return Unreachable("program.unreachable", title=self.title)

    def failed(self, said: str) -> Exception:
        return Transient("program.failed", title=self.title, said=said)

    def failure(self, said: str, status: int | None) -> Exception:
        """Classify what a program that runs on Node or Bun said about a failed request."""
        if is_about_quota(said):
            return failure_for(402, said, self.title, self.sign_in)
        if status:
            return failure_for(status, said, self.title, self.sign_in)
        if "logged in" in said or "/login" in said:
            return self.signed_out()
        if is_about_certificate(said):
            return untrusted(self.title, "NODE_EXTRA_CA_CERTS")
        if _NO_CONNECTION.search(said):
            return self.unreachable()
        return self.failed(said[:200])

    async def query(self, *words: str) -> ProcessResult:
        """Run a command of the host's that asks no model."""
        with request_folder() as folder:
            try:
                async with asyncio.timeout(_QUERY_SECONDS):
                    return await self.run(words, "", folder, _QUERY_BYTES)
            except TimeoutError:
                raise Unreachable(
                    "program.hangs", command=self.host.program, words=" ".join(words)
                ) from None

    async def remembered(self, *words: str) -> ProcessResult:
        """Like `query`, for an answer that changes only when the program does."""
        key = (self.program, file_stamps.stamp(self.program or ""), words)
        if not (ended := self._answers.get(key) or await self.query(*words)).code:
            self._answers[key] = ended
        return ended

    async def run(
        self,
        words: Sequence[str],
        text: str,
        folder: str,
        limit: int,
        variables: Mapping[str, str] | None = None,
    ) -> ProcessResult:
        """Run the program to its end, or until it writes a line at which we give up on it."""
        assert self.program
        try:
            command = native.command_for(self.program, self.environment.get("PATH"))
        except StudyNoteError as refusal:
            raise Unreachable(refusal.message) from None
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as complaints:
            given.write(text.encode())
            given.seek(0)
            try:
                child = await asyncio.create_subprocess_exec(
                    *(*command, *words),
                    stdin=given,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=asyncio.subprocess.STDOUT if self.complains_in_output else complaints,
                    cwd=folder,
                    env={**self.environment, **self.variables_in(folder), **(variables or {})},
                    limit=limit,
                    **native.OWN_PROCESS_GROUP,
                )
            except OSError as error:
                raise Unreachable(
                    "program.does_not_start", program=self.program, strerror=error.strerror
                ) from None
            assert child.stdout
            try:
                with native.process_group(child.pid):  # a launcher may leave children
                    output = await self._output(child.stdout, limit)
                    code = await child.wait() if child.stdout.at_eof() else 1
            finally:
                await child.communicate()
            complaints.seek(0)
            return ProcessResult(
                code, *(b.decode(errors="replace") for b in (output, complaints.read(4096)))
            )

    def variables_in(self, folder: str) -> Mapping[str, str]:
        """Return extra environment variables for one run, whose temporary folder is `folder`."""
        return {}

    def is_reason_to_stop(self, line: bytes) -> bool:
        return False

    def warns_of_a_retry(self, line: bytes) -> bool:
        """Whether a line announces a retry. The program is then stopped unless it soon exits."""
        return False

    async def _output(self, stream: asyncio.StreamReader, limit: int) -> bytes:
        output = bytearray()
        try:
            async with asyncio.timeout(None) as deadline:
                while len(output) < limit:
                    output += (line := await stream.readline())
                    if not line or self.is_reason_to_stop(line):
                        return bytes(output)
                    if self.warns_of_a_retry(line) and deadline.when() is None:
                        deadline.reschedule(asyncio.get_running_loop().time() + _BEFORE_A_RETRY)
        except TimeoutError:
            return bytes(output)
        except ValueError:  # one line is over the limit
            pass
        raise Rejected("program.too_much_output", title=self.title)


def request_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix=REQUEST_FOLDER, ignore_cleanup_errors=True)


def variables_in_file(path: Path, *, interpolate: bool) -> dict[str, str]:
    """Return what a `.env` file sets, if there is one. Raises `ValueError`."""
    from dotenv import dotenv_values

    text = read_text(path) if path.is_file() else ""
    found = dotenv_values(stream=io.StringIO(text), interpolate=interpolate)
    return {name: value for name, value in found.items() if value}


def json_lines(output: str) -> Iterator[Any]:
    """Yield the events that a program printed, among whatever else it did."""
    for line in output.split("\n"):
        with suppress(ValueError):
            yield json.loads(line)


def without_mentions(message: str) -> str:
    """Escape `@` in a JSON message, so that the host finds no `@file` to read and send."""
    return re.sub(r"(?<![A-Za-z0-9])@", r"\\u0040", message)


def envelope_limit(request: Request) -> int:
    """Return the byte limit on a program's output: the JSON-escaped reply plus its wrapping."""
    return 6 * request.max_bytes + (1 << 20)
