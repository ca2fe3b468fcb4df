"""What a request through either version of OpenCode has in common."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from study_note.domain.provider import Unreachable
from study_note.hosts.agents.opencode.settings_v1 import HIDDEN
from study_note.hosts.agents.opencode.variables import VARIABLES, route_of
from study_note.hosts.running.program import ProgramLogin
from study_note.hosts.running.variables import OF_A_MODEL, WITHOUT_MODELS, account_of, checksums

_IN_BOTH_VERSIONS = ("baseURL", "apiKey")


class CommonLogin(ProgramLogin):
    version: ClassVar[int]
    variables = VARIABLES
    help_words = ("run", "--help")
    not_inherited = ("OPENCODE", "OPENCODE_PID", "OPENCODE_CONFIG_CONTENT", "OPENCODE_SESSION_ID")
    has_many_providers = True

    def account_variables(self) -> Sequence[str]:
        return account_of(self.provider)

    def variables_in(self, folder: str) -> Mapping[str, str]:
        switches = ("PROJECT_CONFIG", "CLAUDE_CODE", "AUTOUPDATE", "MODELS_FETCH")
        return {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches}

    def require_same_provider(self, provider: Mapping[str, Any]) -> None:
        """Raise unless the provider's settings match those noted with the consent.

        They can differ because our request runs without the project's settings and the plugins.
        """
        route = route_of(provider)
        ours, theirs = checksums(route, route), self.consented.get("providers", {})
        if self.consented_urls is not None:
            url = self.consented_urls.get(self.provider)
            if url != ours.get("baseURL") and (url or self.version == 1):
                raise self.other_endpoint("baseURL")
        if (theirs := theirs.get(self.provider)) is None:
            return
        names = {name for name in (*ours, *theirs) if not name.startswith(OF_A_MODEL)}
        if WITHOUT_MODELS not in theirs:
            names.add(OF_A_MODEL + self.model)
        if self.consented["version"] != self.version:
            names = {name for name in _IN_BOTH_VERSIONS if name in theirs}
        for name in sorted(names):
            if HIDDEN not in route.get(name, "") and ours.get(name) != theirs.get(name):
                raise self.other_endpoint(name)

    def unknown_model(self) -> Unreachable:
        return Unreachable("program.unknown_model", title=self.title, model=self.full_model)

    @property
    def full_model(self) -> str:
        return f"{self.provider}/{self.model}" if self.provider else self.model
