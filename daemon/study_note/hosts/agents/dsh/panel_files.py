"""The package that puts our panel in dsh's web page. It is joined from `panel/`, with no build."""

from __future__ import annotations

import json
import re
from importlib.resources import files

from study_note.text.messages import LANGUAGES, catalogue

_PACKAGE = "study-note-panel"
_SCRIPTS = ("shared.js", "header.js", "cards.js", "settings.js", "plugin.js")
_MANIFEST = {
    "name": _PACKAGE,
    "version": "1.0.0",
    "private": True,
    "type": "module",
    "exports": {".": "./index.mjs", "./client": "./client.js"},
    "dsh": {"client": {"platform": "web"}},
}


def contents(*, wanted: bool) -> dict[str, object]:
    """Map the panel's file names to their contents, or to None if it is not wanted.

    The manifest is written last and removed first, since dsh needs the scripts that it names.
    """
    if not wanted:
        return dict.fromkeys(["package.json", "client.js", "index.mjs"])
    return {"index.mjs": _part("index.mjs"), "client.js": _client(), "package.json": _MANIFEST}


def _client() -> str:
    code = "\n".join(map(_part, _SCRIPTS))
    used = sorted(set(re.findall(r"\bt\('([\w.]+)'", code)))
    words = {each: {name: catalogue(each).gettext(name) for name in used} for each in LANGUAGES}
    return (
        f"window.__ModuleLoader__.load({{ id: '{_PACKAGE}', factory: (require) => {{\n"
        f"const WORDS = {json.dumps(words, indent=1, ensure_ascii=False)}\n"
        f"const STYLE = {json.dumps(_part('style.css'))}\n\n{code}}} }})\n"
    )


def _part(name: str) -> str:
    return (files(__package__) / "panel" / name).read_text(encoding="utf-8")
