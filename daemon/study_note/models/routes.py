"""Choosing who writes a turn's note. Text goes there or waits; it never falls back elsewhere."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from study_note.config.settings import HostSettings, Profile, Settings
from study_note.domain.provider import Provider, ProviderError, Relays, Unreachable
from study_note.domain.values import Answerer
from study_note.hosts import every_host, host_named
from study_note.hosts.host import Host
from study_note.providers.offline import Offline
from study_note.text.messages import Message

_NOT_YET_KNOWN = Answerer()


@dataclass(frozen=True, slots=True)
class Route:
    name: str  # routes with one name share a key or a login, and are suspended together
    provider: Provider
    max_input_bytes: int


class Routes:
    def __init__(self, settings: Settings, relays: Relays, environment: Mapping[str, str]) -> None:
        self._settings, self.relays = settings, relays
        # A copy, since loading an SDK removes its variables from the real one.
        self._environment = dict(environment)
        self._apis: dict[tuple[str, str], Provider] = {}
        self._lender: Host | None = None
        self._lenders_model = ""

    def borrow_login(self, host: Host, model: str) -> None:
        """Use this host's login and model for the hosts that have no login of their own."""
        self._lender, self._lenders_model = host, model

    def label_for(self, host_name: str) -> Message:
        """Say, for a person, who writes this host's notes, or why nobody can."""
        try:
            return self.choose(host_name).provider.label
        except ProviderError as error:
            return Message("route.none") + error.message

    def is_offline(self, host_name: str) -> bool:
        is_chosen = self._settings.choice_for(host_name).provider == "offline"
        return is_chosen and not self._lender_for(host_name)

    def choose(self, host_name: str, answerer: Answerer = _NOT_YET_KNOWN) -> Route:
        choice, limit = self._settings.choice_for(host_name), self._settings.max_input_bytes
        if lender := self._lender_for(host_name):
            return self._login(lender, Answerer(model=self._lenders_model))
        name, model = choice.provider or "host", choice.model or answerer.model
        if name == "offline":
            return Route(name, Offline(), Offline.MAX_INPUT_BYTES)
        if profile := self._settings.providers.get(name):
            return Route(name, self._api(name, profile, model), profile.max_input_bytes or limit)

        host = host_named(host_name)
        if name != "host" and not host.relays:
            raise Unreachable("route.undefined_provider", host=host_name, name=name)
        if not host.offers("login"):
            raise Unreachable("route.needs_provider", host=host_name)
        provider = answerer.provider if name == "host" else name
        return self._login(host, replace(answerer, provider=provider, model=model))

    def _lender_for(self, host_name: str) -> Host | None:
        return self._lender if self._lender and not host_named(host_name).offers("login") else None

    def _login(self, host: Host, wanted: Answerer) -> Route:
        own = self._settings.hosts.get(host.name, HostSettings())
        login = host.load("login")(host, wanted, own, self._environment, self.relays)
        name = f"{host.name} {wanted.endpoint} {wanted.provider} {wanted.credential}"
        return Route(name, login, self._settings.max_input_bytes)

    def _api(self, name: str, profile: Profile, model: str) -> Provider:
        """Return the provider for a model, cached because it learns which options are refused."""
        from study_note.providers.anthropic_api import AnthropicApi
        from study_note.providers.openai_api import OpenAiApi

        if (name, model) not in self._apis:
            api = AnthropicApi if profile.api == "anthropic" else OpenAiApi
            deadline = self._settings.timeout_ms / 1000
            self._apis[name, model] = api(name, profile, model, self._environment, deadline)
        return self._apis[name, model]


def host_for_any_provider() -> str:
    """Name a host for which every `provider` has a route, for when no conversation is at hand."""
    return next(host.name for host in every_host() if host.relays)
