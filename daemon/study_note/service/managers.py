"""systemd and launchd behind one interface."""

from __future__ import annotations

import os
import plistlib
import re
import shutil
import subprocess
import time
from abc import ABC, abstractmethod
from importlib.resources import files
from pathlib import Path

from study_note.config.folders import xdg
from study_note.config.installation import Installation, this_program
from study_note.config.places import Places
from study_note.hosts import every_host
from study_note.service import SERVICE_MARK, client
from study_note.system import native
from study_note.system.edits import Edit, SetupError
from study_note.system.files import make_private_folder
from study_note.text.messages import Message

_HELPERS = ("node", "notify-send")
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
_NETWORK = (
    *_PROXIES,
    *map(str.lower, _PROXIES),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
    *("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE"),
)
_UNLOAD_SECONDS = 30
_UNITS = ("study-note.socket", "study-note.service")
_LABEL = "study-note"


class ServiceManager(ABC):
    name: str
    how_to_set: str  # a command that gives services a variable

    @abstractmethod
    def definition(self, installation: Installation) -> str:
        """The `.service` unit or the plist."""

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


class Systemd(ServiceManager):
    name = "systemd"
    how_to_set = "systemctl --user import-environment {0}"

    def definition(self, installation: Installation) -> str:
        command = " ".join(_quoted(word).replace("$", "$$") for word in [*this_program(), "run"])
        variables = (
            f"Environment={_quoted(f'{k}={v}')}" for k, v in _environment(installation).items()
        )
        return _filled("study-note.service", "ExecStart", "\n".join([command, *variables]))

    def edits(self, installation: Installation | None) -> list[Edit]:
        texts: list[str | None] = [None, None]
        if installation:
            address = str(installation.places.socket).replace("%", "%%")
            texts = [
                _filled("study-note.socket", "ListenStream", address),
                self.definition(installation),
            ]
        folder = Path(xdg("CONFIG"), "systemd/user")
        return [Edit.of_own_file(folder, *unit) for unit in zip(_UNITS, texts, strict=True)]

    def is_running(self) -> bool:
        return _run("systemctl", "--user", "show-environment", check=False)

    def is_active(self) -> bool:
        return _run("systemctl", "--user", "is-active", _UNITS[1], check=False)

    def start(self, places: Places) -> None:
        self.reload()
        _run("systemctl", "--user", "enable", *_UNITS)
        _run("systemctl", "--user", "stop", *_UNITS)
        _run("systemctl", "--user", "start", *_UNITS)

    def stop(self) -> None:
        _run("systemctl", "--user", "disable", "--now", *_UNITS, check=False)

    def reload(self) -> None:
        _run("systemctl", "--user", "daemon-reload", check=False)


class Launchd(ServiceManager):
    name = "launchd"
    how_to_set = 'launchctl setenv {0} "${0}"'

    def definition(self, installation: Installation) -> str:
        agent = {
            "Label": _LABEL,
            "ProgramArguments": [*this_program(), "run"],
            "EnvironmentVariables": _environment(installation),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "Nice": 10,
            "LowPriorityIO": True,
            "Umask": 0o077,
            "StandardErrorPath": str(installation.places.state / "daemon.log"),
        }
        return plistlib.dumps(agent).decode()

    def edits(self, installation: Installation | None) -> list[Edit]:
        text = self.definition(installation) if installation else None
        return [Edit.of_own_file(Path.home() / "Library/LaunchAgents", f"{_LABEL}.plist", text)]

    def is_running(self) -> bool:
        return _run("launchctl", "print", self._domain, check=False)

    def is_active(self) -> bool:
        return _run("launchctl", "print", f"{self._domain}/{_LABEL}", check=False)

    def start(self, places: Places) -> None:
        make_private_folder(places.state)  # for its log
        self.stop()
        _run("launchctl", "bootstrap", self._domain, str(self.edits(None)[0].path))

    def stop(self) -> None:
        _run("launchctl", "bootout", f"{self._domain}/{_LABEL}", check=False)
        # `bootout` returns before the job is gone, and `bootstrap` fails until it is.
        deadline = time.monotonic() + _UNLOAD_SECONDS
        while self.is_active() and time.monotonic() < deadline:
            time.sleep(0.1)

    @property
    def _domain(self) -> str:
        return f"gui/{native.user_id()}"


def this_systems_manager() -> ServiceManager:
    return Launchd() if native.IS_MACOS else Systemd()


def running_manager() -> ServiceManager | None:
    manager = this_systems_manager()
    return manager if manager.is_running() else None


def _environment(installation: Installation) -> dict[str, str]:
    """Return the variables for the service, which inherits almost none. Keys are never copied."""
    started_by_us = (host for host in every_host() if host.writes_unattended)
    programs = [*(host.program for host in started_by_us), *_HELPERS]
    of_hosts = [name for host in every_host() for name in host.variables]
    folders = [_lasting_folder(found) for name in programs if (found := shutil.which(name))]
    path = dict.fromkeys([*filter(os.path.isabs, folders), "/usr/local/bin", "/usr/bin", "/bin"])
    names = [name for name in (*of_hosts, "LANG", *_NETWORK) if not _holds_password(name)]
    passed_on = {name: os.environ[name] for name in names if os.environ.get(name)}
    return {SERVICE_MARK: "1", "PATH": ":".join(path), **installation.places.variables, **passed_on}


def _lasting_folder(program: str) -> str:
    """Return a program's folder, resolving the temporary link that fnm makes for each shell."""
    folder = os.path.dirname(program)
    return os.path.realpath(folder) if "fnm_multishells" in folder else folder


def _holds_password(variable: str) -> bool:
    return variable.upper() in _PROXIES and "@" in os.environ.get(variable, "")


def _filled(unit: str, key: str, value: str) -> str:
    template = files(__package__).joinpath(unit).read_text(encoding="utf-8")
    return re.sub(f"(?m)^{key}=.*", lambda _: f"{key}={value}", template)


def _quoted(word: str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%").replace("\n", "\\n")
    return escaped if re.fullmatch(r"[\w/.:=-]+", escaped) else f'"{escaped}"'


def _run(*command: str, check: bool = True) -> bool:
    try:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except FileNotFoundError:
        return False
    if check and result.returncode:
        raise SetupError(
            "service.command_failed", command=" ".join(command), stderr=result.stderr.strip()
        )
    return result.returncode == 0
