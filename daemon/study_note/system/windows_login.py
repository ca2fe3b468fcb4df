"""Starting Python at a person's login to Windows, with no window.

This is to the Startup folder what `systemctl` is to systemd, and so no part of `native`.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_HOME_VARIABLES = ("USERPROFILE", "APPDATA", "LOCALAPPDATA")


def startup_folder() -> Path:
    roaming = os.environ.get("APPDATA") or Path.home() / "AppData/Roaming"
    return Path(roaming, "Microsoft/Windows/Start Menu/Programs/Startup")


def home_variables() -> dict[str, str]:
    return {name: os.environ[name] for name in _HOME_VARIABLES if name in os.environ}


def add_shortcut(path: Path, words: list[str]) -> None:
    import pythoncom
    from win32com.shell import shell

    shortcut = pythoncom.CoCreateInstance(
        shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink
    )
    shortcut.SetPath(_python_without_a_window())
    shortcut.SetArguments(subprocess.list2cmdline(words))
    shortcut.SetWorkingDirectory(str(Path.home()))
    shortcut.QueryInterface(pythoncom.IID_IPersistFile).Save(str(path), 0)


def start_as_at_login(words: list[str]) -> None:
    """Start it with none of this terminal's variables, and so that it outlives the terminal."""
    import win32process
    import win32profile

    def start(flags: int) -> None:
        subprocess.Popen(
            [_python_without_a_window(), *words],
            env=win32profile.CreateEnvironmentBlock(_own_token(), False),
            cwd=Path.home(),
            creationflags=win32process.DETACHED_PROCESS | flags,
        )

    try:
        start(win32process.CREATE_BREAKAWAY_FROM_JOB)
    except PermissionError:  # whoever started us lets no process leave its job
        start(0)


def is_administrator() -> bool:
    """Whether this process was given an administrator's rights, which a login does not give."""
    import win32security

    kind = win32security.GetTokenInformation(_own_token(), win32security.TokenElevationType)
    return bool(kind == win32security.TokenElevationTypeFull)


def go_to_the_background() -> None:
    """Let this process, and those that it starts, give way to the person's own programs."""
    import win32console
    import win32process

    with suppress(win32console.error):
        win32console.FreeConsole()  # the `pythonw` of some versions of uv has one
    below_normal = win32process.BELOW_NORMAL_PRIORITY_CLASS
    win32process.SetPriorityClass(win32process.GetCurrentProcess(), below_normal)


def end_process(pid: int) -> None:
    with suppress(OSError):  # it has ended meanwhile, or has more rights than we do
        os.kill(pid, signal.SIGTERM)  # on Windows, that ends it at once


def _own_token() -> object:
    import win32process
    import win32security

    rights = win32security.TOKEN_READ | win32security.TOKEN_DUPLICATE
    return win32security.OpenProcessToken(win32process.GetCurrentProcess(), rights)


def _python_without_a_window() -> str:
    return str(Path(sys.executable).with_name("pythonw.exe"))
