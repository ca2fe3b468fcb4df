"""What the tests themselves must do differently on Windows."""

import ctypes
import os
import sys
from pathlib import Path

import pytest

IS_WINDOWS = sys.platform == "win32"
IS_WINE = IS_WINDOWS and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")

only_posix = pytest.mark.skipif(IS_WINDOWS, reason="for Linux and macOS")
only_windows = pytest.mark.skipif(not IS_WINDOWS, reason="for Windows")

_OF_WINDOWS = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "COMPUTERNAME", "WINE")
_NEEDED = {name: value for name, value in os.environ.items() if name.startswith(_OF_WINDOWS)}


def bare_variables(home):
    """Return the least with which programs run here, with `home` as the person's own."""
    if not IS_WINDOWS:
        return {"PATH": f"{home}/bin:/usr/bin:/bin"}
    (temporary := Path(f"{home}.tmp")).mkdir(exist_ok=True)
    # conda's Python keeps its libraries in a folder of their own.
    folders = (
        home / "bin",
        Path(_NEEDED["SYSTEMROOT"], "System32"),
        Path(sys.prefix, "Library/bin"),
    )
    return _NEEDED | {
        "PATH": os.pathsep.join(map(str, folders)),
        "USERPROFILE": str(home),
        "APPDATA": str(home / "AppData/Roaming"),
        "LOCALAPPDATA": str(home / "AppData/Local"),
        "TEMP": str(temporary),
        "TMP": str(temporary),
    }


def link(path, target):
    """Make a link to a file or folder. On Windows a folder gets a junction, as anyone may."""
    if IS_WINE:
        pytest.skip("Wine has no links")
    if IS_WINDOWS and Path(target).is_dir():
        import _winapi

        _winapi.CreateJunction(str(target), str(path))
    else:
        Path(path).symlink_to(target)


def held_open(path):
    """Open a file as an editor or a virus scanner may. On Windows nobody else can then use it."""
    if not IS_WINDOWS:
        return open(path, "rb")
    import _winapi
    import msvcrt

    handle = _winapi.CreateFile(str(path), _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    return open(msvcrt.open_osfhandle(handle, os.O_NOINHERIT), "rb")
