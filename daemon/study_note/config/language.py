"""Which language to speak in a terminal."""

from __future__ import annotations

import os

from study_note.config import folders
from study_note.text.messages import LANGUAGES


def locale() -> str:
    return next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")


def of_locale(name: str) -> str:
    return "zh" if name.lower().startswith("zh") else "en"


def chosen() -> str:
    """Return the language from the setting, or else the locale. Other settings may be invalid."""
    import tomllib

    setting = os.environ.get("STUDY_NOTE_LANGUAGE")
    if not setting:
        try:
            with open(
                os.path.join(folders.own("CONFIG"), "config.toml"), encoding="utf-8-sig"
            ) as file:
                setting = tomllib.loads(file.read()).get("language")
        except (OSError, ValueError):
            pass  # loading the settings reports this
    return of_setting(setting or "")


def of_setting(setting: str) -> str:
    return setting if setting in LANGUAGES else of_locale(locale())
