"""Which language a page is in."""

from __future__ import annotations

from starlette.requests import Request

from study_note.config import language
from study_note.text.messages import LANGUAGES


def language_for(request: Request, setting: str = "auto") -> str:
    """Return the language from the setting, or else the browser, or else the locale."""
    if setting in LANGUAGES:
        return setting
    accepted = (
        each.strip()[:2].lower() for each in request.headers.get("accept-language", "").split(",")
    )
    return next((each for each in accepted if each in LANGUAGES), None) or language.chosen()
