"""The ability to have a note written with the host's own login, so that no key is needed."""

from __future__ import annotations

from collections.abc import Mapping

from study_note.config.settings import HostSettings
from study_note.domain.provider import Provider, Relays
from study_note.domain.values import Answerer
from study_note.hosts.host import Host
from study_note.text.messages import Message


class Login(Provider):
    """A provider that sends requests with a host's login.

    It must give the model no tools, and leave nothing in the host's history.
    """

    def __init__(
        self,
        host: Host,
        answerer: Answerer,
        settings: HostSettings,
        environment: Mapping[str, str],
        relays: Relays,
    ) -> None:
        self.host, self.answerer, self.settings = host, answerer, settings
        self.environment, self.relays = dict(environment), relays
        self.set_up()

    def set_up(self) -> None:
        """Finish initialising. This must not need the host to be running."""

    @property
    def title(self) -> str:
        return self.host.label

    @property
    def label(self) -> Message:
        if not self.answerer.model:
            return Message("route.own_model", title=self.title)
        return Message("route.through_host", model=self.answerer.model, title=self.title)
