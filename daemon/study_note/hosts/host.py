"""What a host says about itself, and the way to its abilities."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from study_note.text.messages import Message


class Host:
    """A host offers only the abilities that it has. Each is loaded when it is first used.

    `abilities` maps an ability to its class, which is in the module of that name in `package`.
    The module of the same name in `hosts/` has the contract: `source`, `export`, `installer`,
    `hook`, `login`, `archive`, `extensions`, `companion` or `demo`.
    """

    def __init__(
        self,
        name: str,
        package: str,
        *,
        label: str,
        abilities: dict[str, str],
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
        self.variables = [*filter(None, [home_variable]), *more_variables]  # the service gets these
        self.first_step = first_step  # what to type once it is set up
        self.optional_parts = optional_parts or {}  # more flags of `setup`, with their help
        self.session_variable = session_variable  # names the conversation in the host's own shell
        self.spellings = spellings or {}  # how `/note` is typed, by the `via` of a command
        self.private_vias = private_vias  # replies by these reach no model and no vendor
        self.relays = relays  # its bridge lends us its providers, each known by an id
        self.resume = resume  # the command that reopens a conversation, when its id is added
        self.link = link  # where a browser shows a conversation, with `{id}` for its id
        self._package, self._abilities = package, abilities

    def home_for(self, value: str | None) -> str:
        """Return the home that a value of `home_variable` means."""
        home = os.path.join(value, self.home_below) if value else self.default_home
        return os.path.expanduser(home)

    def offers(self, ability: str) -> bool:
        return ability in self._abilities

    @property
    def writes_unattended(self) -> bool:
        """Whether we can start its program for a note. One that relays must be running already."""
        return self.offers("login") and not self.relays

    def load(self, ability: str) -> Any:
        """Return the class that gives an ability."""
        return getattr(module_named(f"{self._package}.{ability}"), self._abilities[ability])


def module_named(name: str) -> Any:
    __import__(name)  # importlib is slower to load
    return sys.modules[name]
