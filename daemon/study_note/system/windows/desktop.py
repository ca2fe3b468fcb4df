"""The person's folders, language and desktop on Windows."""

from __future__ import annotations

import sys

assert sys.platform == "win32"

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

_PRIMARY_LANGUAGE, _CHINESE = 0x3FF, 0x04
# Only a registered program may show a notification, so this speaks in PowerShell's name.
_NOTIFY = (
    "$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, "
    "ContentType = WindowsRuntime]; "
    "$content = $manager::GetTemplateContent('ToastText02'); "
    "$lines = $content.GetElementsByTagName('text'); "
    "$lines.Item(0).InnerText = $env:NOTICE_TITLE; "
    "$lines.Item(1).InnerText = $env:NOTICE_BODY; "
    r"$name = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'; "
    "$manager::CreateToastNotifier($name).Show($content)"
)


def own_folder(kind: str) -> str:
    """Settings roam with the person's profile. Databases and keys stay on this computer."""
    variable, usual = ("APPDATA", "Roaming") if kind == "CONFIG" else ("LOCALAPPDATA", "Local")
    base = os.environ.get(variable) or os.path.expanduser(rf"~\AppData\{usual}")
    return os.path.join(base, "study-note")


def system_locale() -> str:
    import ctypes

    language = ctypes.WinDLL("kernel32").GetUserDefaultUILanguage()
    return "zh" if language & _PRIMARY_LANGUAGE == _CHINESE else ""


def open_on_desktop(path: Path) -> bool:
    os.startfile(path)
    return True


def notify_desktop(title: str, body: str) -> None:
    import subprocess
    from contextlib import suppress

    folder = os.path.expandvars(r"%SystemRoot%\System32\WindowsPowerShell\v1.0")
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(
            [os.path.join(folder, "powershell.exe"), "-NoProfile", "-Command", _NOTIFY],
            env=os.environ | {"NOTICE_TITLE": title, "NOTICE_BODY": body},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=10,
            creationflags=subprocess.CREATE_NO_WINDOW,
        )
