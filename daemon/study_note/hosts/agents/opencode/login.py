"""Choosing the version of OpenCode that writes a note. Each keeps its logins in its own place."""

from __future__ import annotations

from collections.abc import Mapping

from study_note.domain.provider import Unreachable
from study_note.domain.values import Reply, Request
from study_note.hosts.agents.opencode.common_login import CommonLogin
from study_note.hosts.agents.opencode.login_v1 import LoginV1
from study_note.hosts.agents.opencode.login_v2 import LoginV2
from study_note.hosts.agents.opencode.turns import IN_DATABASE
from study_note.hosts.contracts.login import Login
from study_note.system import native


class OpenCodeLogin(Login):
    def set_up(self) -> None:
        self._chosen = self._login(LoginV1)

    def describe(self, request: Request) -> Mapping[str, object]:
        return self._chosen.describe(request)

    async def prepare(self) -> None:
        program = self._chosen.program
        # The help text shows the version and is needed anyway. Each run takes seconds.
        usage = (await self._chosen.remembered(*CommonLogin.help_words)).output if program else ""
        if all(flag in usage for flag in LoginV2.isolation_flags):
            self._chosen = self._login(LoginV2)
            self._chosen.program = program
        elif self.answerer.credential == IN_DATABASE or not program:
            # Beside version 1, version 2 goes by this name.
            if second := native.find_program("opencode2", self.environment.get("PATH")):
                self._chosen = self._login(LoginV2)
                self._chosen.program = second
            elif program:
                raise Unreachable("opencode.older_program", program=program)
        await self._chosen.prepare()

    async def complete(self, request: Request) -> Reply:
        return await self._chosen.complete(request)

    def _login(self, version: type[CommonLogin]) -> CommonLogin:
        return version(self.host, self.answerer, self.settings, self.environment, self.relays)
