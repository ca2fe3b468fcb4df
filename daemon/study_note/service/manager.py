"""What runs the daemon at login, and what every such manager is given."""

from __future__ import annotations

import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterable

from study_note.config.installation import Installation, this_program
from study_note.config.places import Places
from study_note.hosts import every_host
from study_note.service import SERVICE_MARK, client
from study_note.system import native
from study_note.system.edits import Edit, SetupError
from study_note.text.messages import Message

_HELPERS = ("node", "notify-send")
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
_NETWORK = (
    *_PROXIES,
    *map(str.lower, _PROXIES),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
    *("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE"),
)
_USUAL_PATH = ("/usr/local/bin", "/usr/bin", "/bin")


class ServiceManager(ABC):
    name: str
    how_to_set: str  # a command that gives services a variable

    @abstractmethod
    def definition(self, installation: Installation) -> str:
        """Return the text of the file that tells the manager what to run."""

    @abstractmethod
    def edits(self, installation: Installation | None) -> list[Edit]:
        """Plan the files that install the service, or with no installation, their removal."""

    @abstractmethod
    def is_running(self) -> bool:
        """Whether the service manager itself is available."""

    @abstractmethod
    def is_active(self) -> bool: ...

    @abstractmethod
    def start(self, places: Places) -> None:
        """Enable the service, and start it afresh."""

    @abstractmethod
    def stop(self) -> None:
        """Stop and disable the service, if it is there."""

    def reload(self) -> None:  # noqa: B027
        """Tell the manager that the service's files have changed."""

    def is_installed(self) -> bool:
        return any(edit.is_needed for edit in self.edits(None))

    def runs_this_copy(self) -> bool:
        return this_program()[0] in (self.edits(None)[-1].before or "")

    def bring_up(self, places: Places, *, changed: bool) -> list[Message]:
        """Start the service unless an up-to-date daemon is running, and report what was done."""
        daemon = client.about(places)
        if daemon and not daemon["service"]:
            raise SetupError("service.daemon_in_the_way", pid=daemon["pid"])
        if daemon and not daemon["stale"] and not changed:
            done = Message("service.running", manager=self.name)
        else:
            self.start(places)
            done = Message("service.started", manager=self.name)
        withheld = [
            Message("service.password_withheld", name=name, command=self.how_to_set.format(name))
            for name in filter(_holds_password, _NETWORK)
        ]
        return [done, *withheld]


def variables_for(
    installation: Installation, usual_path: Iterable[str] = _USUAL_PATH
) -> dict[str, str]:
    """Return the variables for the service, which inherits almost none. Keys are never copied."""
    started_by_us = (host for host in every_host() if host.writes_unattended)
    programs = [*(host.program for host in started_by_us), *_HELPERS]
    of_hosts = [name for host in every_host() for name in host.variables]
    folders = [_lasting_folder(found) for name in programs if (found := native.find_program(name))]
    path = dict.fromkeys([*filter(os.path.isabs, folders), *usual_path])
    names = [name for name in (*of_hosts, "LANG", *_NETWORK) if not _holds_password(name)]
    passed_on = {name: os.environ[name] for name in names if os.environ.get(name)}
    return {
        SERVICE_MARK: "1",
        "PATH": os.pathsep.join(path),
        **installation.places.variables,
        **passed_on,
    }


def _lasting_folder(program: str) -> str:
    """Return a program's folder, resolving the temporary link that fnm makes for each shell."""
    folder = os.path.dirname(program)
    return os.path.realpath(folder) if "fnm_multishells" in folder else folder


def _holds_password(variable: str) -> bool:
    return variable.upper() in _PROXIES and "@" in os.environ.get(variable, "")


def succeeds(*command: str, check: bool = True) -> bool:
    """Run a command of the manager's. With `check`, its failure is a `SetupError`."""
    try:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except FileNotFoundError:
        return False
    if check and result.returncode:
        raise SetupError(
            "service.command_failed", command=" ".join(command), stderr=result.stderr.strip()
        )
    return result.returncode == 0
