"""What a host says about itself, and the way to its abilities."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal, overload

    from study_note.hosts.contracts.archive import Archive
    from study_note.hosts.contracts.companion import Companion
    from study_note.hosts.contracts.demo import DemoLog
    from study_note.hosts.contracts.export import ExportSource
    from study_note.hosts.contracts.extensions import Extensions
    from study_note.hosts.contracts.hook import Hook
    from study_note.hosts.contracts.installer import Installer
    from study_note.hosts.contracts.login import Login
    from study_note.hosts.contracts.source import Source
    from study_note.text.messages import Message

    Ability = Literal[
        "source",
        "export",
        "installer",
        "hook",
        "login",
        "archive",
        "extensions",
        "companion",
        "demo",
    ]


class Host:
    """A host offers only the abilities that it has. Each is loaded when it is first used.

    `abilities` maps an ability to its class, which is in the module of that name in `package`.
    The module of the same name in `hosts/contracts/` says what that class must do.
    """

    def __init__(
        self,
        name: str,
        package: str,
        *,
        label: str,
        abilities: dict[Ability, str],
        program: str = "",
        home_variable: str = "",
        default_home: str = "",
        home_below: str = "",
        more_variables: tuple[str, ...] = (),
        first_step: Message | None = None,
        optional_parts: dict[str, str] | None = None,
        session_variable: str = "",
        spellings: dict[str, str] | None = None,
        private_vias: tuple[str, ...] = (),
        relays: bool = False,
        resume: str = "",
        link: str = "",
    ) -> None:
        self.name, self.label, self.program = name, label, program
        self.home_variable, self.default_home = home_variable, default_home
        self.home_below = home_below  # the home's name, if the variable names the folder above it
        self.variables = [*filter(None, [home_variable]), *more_variables]  # passed to the service
        self.first_step = first_step  # what to type once it is set up
        self.optional_parts = optional_parts or {}  # more flags of `setup`, with their help
        self.session_variable = session_variable  # names the conversation in the host's own shell
        self.spellings = spellings or {}  # how `/note` is typed, by the `via` of a command
        self.private_vias = private_vias  # their replies reach no model or vendor
        self.relays = relays  # its bridge sends requests for us, to providers known by id
        self.resume = resume  # the command that reopens a conversation, when its id is added
        self.link = link  # where a browser shows a conversation, with `{id}` for its id
        self._package, self._abilities = package, abilities

    def home_for(self, value: str | None) -> str:
        """Return the home that a value of `home_variable` means."""
        home = os.path.join(value, self.home_below) if value else self.default_home
        return os.path.expanduser(home)

    def offers(self, ability: Ability) -> bool:
        return ability in self._abilities

    @property
    def writes_unattended(self) -> bool:
        """Whether we can start the host's program to write a note. A relaying host must be open."""
        return self.offers("login") and not self.relays

    if TYPE_CHECKING:

        @overload
        def load(self, ability: Literal["source"]) -> type[Source]: ...
        @overload
        def load(self, ability: Literal["export"]) -> type[ExportSource]: ...
        @overload
        def load(self, ability: Literal["installer"]) -> type[Installer]: ...
        @overload
        def load(self, ability: Literal["hook"]) -> type[Hook]: ...
        @overload
        def load(self, ability: Literal["login"]) -> type[Login]: ...
        @overload
        def load(self, ability: Literal["archive"]) -> type[Archive]: ...
        @overload
        def load(self, ability: Literal["extensions"]) -> type[Extensions]: ...
        @overload
        def load(self, ability: Literal["companion"]) -> type[Companion]: ...
        @overload
        def load(self, ability: Literal["demo"]) -> type[DemoLog]: ...

    def load(self, ability: Ability) -> Any:
        """Return the class that gives an ability."""
        return getattr(module_named(f"{self._package}.{ability}"), self._abilities[ability])


def module_named(name: str) -> Any:
    __import__(name)  # importlib is slower to load
    return sys.modules[name]
