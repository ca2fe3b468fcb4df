"""Choosing who writes a turn's note. Text goes there or waits; it never falls back elsewhere."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace

from study_note.config.settings import HostSettings, Settings
from study_note.domain.provider import Provider, ProviderError, Unreachable
from study_note.domain.values import Answerer
from study_note.providers.anthropic_api import AnthropicApi
from study_note.providers.claude_program import ClaudeProgram
from study_note.providers.codex_program import CodexProgram
from study_note.providers.http_api import HttpApi
from study_note.providers.offline import Offline
from study_note.providers.openai_api import OpenAiApi
from study_note.providers.program import HostProgram
from study_note.providers.relay import Relay, Relays

APIS: dict[str, type[HttpApi]] = {"anthropic": AnthropicApi, "openai": OpenAiApi}
PROGRAMS: dict[str, type[HostProgram]] = {"claude-code": ClaudeProgram, "codex": CodexProgram}
_NOT_YET_KNOWN = Answerer()


@dataclass(frozen=True, slots=True)
class Route:
    name: str  # routes with one name share a key or a login, and are suspended together
    provider: Provider
    max_input_bytes: int


class Routes:
    def __init__(self, settings: Settings, relays: Relays, environment: Mapping[str, str]) -> None:
        self._settings = settings
        self._relays = relays
        self._environment = environment
        self._apis: dict[tuple[str, str], HttpApi] = {}

    def choose(self, host: str, answerer: Answerer = _NOT_YET_KNOWN) -> Route:
        choice, limit = self._settings.choice_for(host), self._settings.max_input_bytes
        name, model = choice.provider or "host", choice.model or answerer.model
        if name == "offline":
            return Route(name, Offline(), limit)
        if profile := self._settings.providers.get(name):
            if (name, model) not in self._apis:
                deadline = self._settings.timeout_ms / 1000
                api = APIS[profile.api](name, profile, model, self._environment, deadline)
                self._apis[name, model] = api
            return Route(name, self._apis[name, model], profile.max_input_bytes or limit)
        if host == "dsh":
            provider = answerer.provider if name == "host" else name
            relay = Relay(self._relays, answerer.endpoint, provider, model)
            return Route(f"dsh {answerer.endpoint} {provider}", relay, limit)
        if host in PROGRAMS and name == "host":
            own = self._settings.hosts.get(host, HostSettings())
            program = PROGRAMS[host](own, self._environment, replace(answerer, model=model))
            account = f"{answerer.endpoint} {answerer.provider} {answerer.credential}"
            return Route(f"{host} {account}", program, limit)
        if name == "host":
            raise Unreachable("route.needs_provider", host=host)
        raise Unreachable("route.undefined_provider", host=host, name=name)

    async def check(self, host: str, seconds: float) -> dict[str, object]:
        """Try a host's route as far as it goes with no request, in this process's environment."""
        try:
            provider = self.choose(host).provider
            await asyncio.wait_for(provider.check(), seconds)
        except ProviderError as error:
            return {"ok": False, "text": str(error.message)}
        except TimeoutError:
            return {"ok": False, "text": "It did not answer in time. Check the network."}
        return {"ok": True, "text": str(provider.label)}
