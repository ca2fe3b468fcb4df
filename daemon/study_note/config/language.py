"""Which language to speak in a terminal."""

from __future__ import annotations

import os

from study_note.config import folders
from study_note.system import native
from study_note.text.messages import LANGUAGES


def locale() -> str:
    named = filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG")))
    return next(named, "") or native.system_locale()


def of_locale(name: str) -> str:
    return "zh" if name.lower().startswith("zh") else "en"


def chosen() -> str:
    """Return the language from the setting, or else the locale. Other settings may be invalid."""
    import tomllib

    from study_note.system.files import read_text

    setting = os.environ.get("STUDY_NOTE_LANGUAGE")
    if not setting:
        try:
            text = read_text(os.path.join(folders.own("CONFIG"), "config.toml"))
            setting = tomllib.loads(text).get("language")
        except (OSError, ValueError):
            pass  # loading the settings reports this
    return of_setting(setting or "")


def of_setting(setting: str) -> str:
    return setting if setting in LANGUAGES else of_locale(locale())
